/* raid.c - the monitor of md arrays, from /proc/mdstat. */
#include "stated/agent/monitors/probes.h"

#include "common/decimal.h"
#include "common/take.h"

#include <math.h>

struct array {
    struct buffer name, failed;
    struct span state, level, map, action;
    size_t failed_count;
    double progress;
    bool is_container;
};

static bool is_map_char(char c)
{
    return c == 'U' || c == '_';
}

/* What follows "md0 :", such as "active (read-only) raid1 sdb2[2](F) sda2[0]". */
static void read_members(struct array *array, struct span rest)
{
    array->state = probe_take_word(&rest);
    for (struct span word; (word = probe_take_word(&rest)).len;) {
        struct span member = take_until(&word, '[');
        if (!word.len && take_peek(member) != '(') {
            array->level = member;
        } else if (word.len && memmem(word.data, word.len, "(F)", 3)) {
            buffer_add_text(&array->failed, array->failed_count++ ? " " : ", failed: ");
            buffer_add_span(&array->failed, member);
        }
    }
}

/* Such as "... super external:imsm", "... [2/1] [U_]" or "[=>...]  recovery =  8.5% (...". */
static void read_details(struct array *array, struct span rest)
{
    struct span previous = { 0 };

    for (struct span word; (word = probe_take_word(&rest)).len; previous = word) {
        struct span inside = word;
        if (take_char(&inside, '[')) {
            struct span map = take_while(&inside, is_map_char);
            array->map = map.len && span_is(inside, "]") ? map : array->map;
        } else if (take_text(&inside, "external:")) {
            array->is_container = !ascii_is_one_of(take_peek(inside), "/-");
        } else if (take_char(&inside, '=')) {
            inside = inside.len ? inside : probe_take_word(&rest);
            if (decimal_take(&inside, &array->progress))
                array->action = previous;
        }
    }
}

static void judge(struct sample *sample, struct array *array)
{
    const char *name = buffer_text(&array->name);
    bool is_active = span_is(array->state, "active");
    struct buffer text = { 0 };
    size_t missing = 0;

    for (size_t i = 0; i < array->map.len; i++)
        missing += array->map.data[i] == '_';
    buffer_add_span(&text, is_active && missing ? span_of("degraded") : array->state);
    if (array->level.len)
        buffer_printf(&text, " %.*s", (int)array->level.len, array->level.data);
    if (array->map.len)
        buffer_printf(&text, " [%.*s]", (int)array->map.len, array->map.data);
    if (array->is_container)
        buffer_add_text(&text, ", as a container of firmware RAID always is");
    buffer_add_span(&text, buffer_span(&array->failed));
    if (array->action.len)
        buffer_printf(&text, ", %.*s at %g%%", (int)array->action.len, array->action.data, array->progress);
    enum check_status status = array->failed_count ? CHECK_WARNING : CHECK_OK;
    if (missing || (!is_active && !array->is_container))
        status = CHECK_CRITICAL;
    sample_check(sample, name, status, "%s", buffer_text(&text));
    sample_reading(sample, name, "missing", array->map.len ? (double)missing : NAN, "");
    sample_reading(sample, name, "failed", (double)array->failed_count, "");
    sample_reading(sample, name, "progress", array->action.len ? array->progress : NAN, "%");
    buffer_release(&text);
}

static void read_arrays(struct sample *sample, struct span rest)
{
    for (struct span line; take_line(&rest, &line);) {
        struct span name = probe_take_word(&line);
        struct array array = { 0 };
        if (!span_starts_with(name, "md") || !span_is(probe_take_word(&line), ":"))
            continue;
        buffer_add_span(&array.name, name);
        read_members(&array, line);
        while (ascii_is_one_of(take_peek(rest), " \t") && take_line(&rest, &line))
            read_details(&array, line);
        judge(sample, &array);
        buffer_release(&array.name);
        buffer_release(&array.failed);
    }
}

void probe_raid(struct probe *probe)
{
    struct buffer text = { 0 };

    if (probe_read_proc(probe, &text, "mdstat"))
        read_arrays(probe->sample, buffer_span(&text));
    if (!probe->sample->is_partial)
        sample_check_required(probe->sample, "there is no such array");
    sample_absent_if_empty(probe->sample, "no arrays");
    buffer_release(&text);
}
