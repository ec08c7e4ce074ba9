/* lustre.c - the monitor of a Lustre file system's targets, from lfs df. */
#include "stated/agent/monitors/probes.h"

#include "common/decimal.h"
#include "common/take.h"

#include <math.h>

/* "fs-OST0000_UUID  90767651352 65387344040 24423870832  73% /scratch[OST:0]", or after the name a colon and
 * why it did not answer. One target that is full fails writes long before the file system looks full.
 * Returns whether the line is a target's. */
static bool read_target(struct sample *sample, struct span line)
{
    struct span word = probe_take_word(&line);
    double size, used, available;

    if (!word.len || (!memmem(word.data, word.len, "OST", 3) && !memmem(word.data, word.len, "MDT", 3)))
        return false;
    const char *suffix = memmem(word.data, word.len, "_UUID", 5);
    struct buffer name = { 0 };
    buffer_add_span(&name,
                    suffix ? span_make(word.data, (size_t)(suffix - word.data)) : take_until(&word, ':'));
    struct span rest = line = span_trim(line);
    if (decimal_parse(probe_take_word(&rest), &size) && decimal_parse(probe_take_word(&rest), &used) &&
        decimal_parse(probe_take_word(&rest), &available)) {
        sample_reading(sample, buffer_text(&name), "used", ceil(1000 * used / (used + available)) / 10, "%")
            ->limit.warning = limit_above(90);
    } else {
        take_text(&line, ": ");
        sample_check(sample, buffer_text(&name), CHECK_WARNING, "%.*s", (int)line.len, line.data);
    }
    buffer_release(&name);
    return true;
}

void probe_lustre(struct probe *probe)
{
    struct subprocess_result result = { 0 };
    size_t count = 0;

    if (probe_run(probe, (const char *[]){ "df", NULL }, &result)) {
        for (struct span rest = span_of(probe_text(&result.output)), line; take_line(&rest, &line);)
            count += read_target(probe->sample, line);
        if (!count && result.exit_code)
            probe_fail_with(probe, &result);
        sample_absent_if_empty(probe->sample, "no Lustre file system is mounted");
    }
    subprocess_result_release(&result);
}
