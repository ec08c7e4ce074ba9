/* plugin.c - any program as a monitor, by the convention of Nagios plug-ins: the exit code is the status, the
 * first line the text, and what follows a '|' there and in the later lines is performance data. */
#include "stated/agent/monitors/probes.h"

#include "common/decimal.h"
#include "common/take.h"

/* A label is bare, or in single quotes with two for each that it holds. Many plug-ins leave the quotes off a
 * label with spaces. */
static void take_label(struct span *rest, struct buffer *label)
{
    if (!take_char(rest, '\'')) {
        buffer_add_span(label, take_until(rest, '='));
        return;
    }
    buffer_add_span(label, take_until(rest, '\''));
    while (take_text(rest, "''")) {
        buffer_add_char(label, '\'');
        buffer_add_span(label, take_until(rest, '\''));
    }
    take_char(rest, '\'');
}

/* VALUE[UNIT][;WARNING;CRITICAL;MIN;MAX]. The plug-in has judged the value already, so the rest is not
 * needed. Some write a decimal comma, or a comma between items. */
static void add_value(struct sample *sample, const char *label, struct span item)
{
    struct buffer text = { 0 };
    double value;

    buffer_add_span(&text, take_until(&item, ';'));
    char *digits = probe_text(&text), *comma = strchr(digits, ',');
    if (comma)
        *comma = ascii_is_digit(comma[1]) ? '.' : '\0';
    struct span unit = span_of(digits);
    if (*label && decimal_take(&unit, &value))
        sample_reading(sample, label, NULL, value, unit.data)->kind =
            span_is(unit, "c") ? READING_TRAFFIC : READING_LEVEL;
    buffer_release(&text);
}

static void read_performance(struct sample *sample, struct span rest)
{
    struct buffer label = { 0 };

    while ((rest = span_trim(rest)).len) {
        buffer_clear(&label);
        take_label(&rest, &label);
        if (take_char(&rest, '=') && !ascii_is_space(take_peek(rest)))
            add_value(sample, buffer_text(&label), probe_take_word(&rest));
    }
    buffer_release(&label);
}

static void read_output(struct sample *sample, struct subprocess_result *result)
{
    static const enum check_status statuses[] = { CHECK_OK, CHECK_WARNING, CHECK_CRITICAL, CHECK_UNKNOWN };
    struct span rest = span_trim(span_of(probe_text(&result->output))), line = span_of("");
    struct span errors = span_trim(buffer_span(&result->errors));

    take_line(&rest, &line);
    struct span text = span_trim(take_until(&line, '|'));
    if (!text.len && !take_line(&errors, &text))
        text = span_of("no text");
    if ((size_t)result->exit_code < ARRAY_SIZE(statuses))
        sample_check(sample, NULL, statuses[result->exit_code], "%.*s", (int)text.len, text.data);
    else
        sample_fail(sample, "exit code %d: %.*s", result->exit_code, (int)text.len, text.data);
    if (take_char(&line, '|'))
        read_performance(sample, line);
    take_until(&rest, '|');
    take_char(&rest, '|');
    while (take_line(&rest, &line))
        read_performance(sample, line);
}

void probe_plugin(struct probe *probe)
{
    struct subprocess_result result = { 0 };

    if (probe_run(probe, (const char *[]){ NULL }, &result))
        read_output(probe->sample, &result);
    subprocess_result_release(&result);
}
