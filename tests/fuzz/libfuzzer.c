/* libfuzzer.c - libFuzzer's entry points. $FUZZ_TARGET chooses the target. */
#include "tests/fuzz/fuzz.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct fuzz_target *choose_target(void)
{
    for (const struct fuzz_target *target = fuzz_targets; target < fuzz_targets + FUZZ_TARGETS; target++)
        if (span_is(span_of(getenv("FUZZ_TARGET")), target->name))
            return target;
    puts("Set FUZZ_TARGET to the name of a folder in tests/fuzz/corpus.");
    exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct fuzz_target *target;

    if (!target)
        target = choose_target();
    target->run(span_make(data, size));
    return 0;
}
