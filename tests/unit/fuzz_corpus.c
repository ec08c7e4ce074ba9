/* Every fuzz target passes on its corpus: the seeds, and each input that once found a fault. */
#include "workdir.h"

#include "tests/fuzz/fuzz.h"

#include <glob.h>

static char corpus[PATH_MAX];

static int set_up(void **unused)
{
    return realpath("tests/fuzz/corpus", corpus) && workdir_enter(unused) == 0 ? symlink(corpus, "corpus")
                                                                               : -1;
}

static void replay(void **state)
{
    const struct fuzz_target *target = *state;
    char pattern[PATH_MAX];
    glob_t inputs;

    snprintf(pattern, sizeof(pattern), "corpus/%s/*", target->name);
    assert_int_equal(glob(pattern, 0, NULL, &inputs), 0);
    for (size_t i = 0; i < inputs.gl_pathc; i++) {
        struct buffer bytes = { 0 };
        printf("# %s\n", inputs.gl_pathv[i]);
        fflush(stdout);
        fuzz_read(inputs.gl_pathv[i], &bytes);
        char *copy = fuzz_copy(buffer_span(&bytes));
        target->run(span_make(copy, buffer_len(&bytes)));
        free(copy);
        buffer_release(&bytes);
    }
    globfree(&inputs);
}

int main(void)
{
    struct CMUnitTest tests[FUZZ_TARGETS];

    for (size_t i = 0; i < FUZZ_TARGETS; i++)
        tests[i] = (struct CMUnitTest){ .name = fuzz_targets[i].name,
                                        .test_func = replay,
                                        .initial_state = (void *)&fuzz_targets[i] };
    return cmocka_run_group_tests(tests, set_up, workdir_leave);
}
