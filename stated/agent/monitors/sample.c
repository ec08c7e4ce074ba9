#include "stated/agent/monitors/sample.h"

#include "common/decimal.h"
#include "common/text.h"
#include "server/memory.h"

#include <fnmatch.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    MAX_NAME_LEN = 200,
    MAX_TEXT_LEN = 500
};

const char *check_status_name(enum check_status status)
{
    static const char *const names[] = { "not present", "ok", "unknown", "warning", "critical" };

    return names[status];
}

void sample_init(struct sample *sample, const struct monitor_settings *settings)
{
    *sample = (struct sample){ .settings = settings };
    sample_check(sample, NULL, CHECK_OK, "%s", "");
}

void sample_release(struct sample *sample)
{
    for (size_t i = 0; i < sample->check_names.count; i++)
        free(sample->checks[i].text);
    for (size_t i = 0; i < sample->event_count; i++) {
        buffer_release(&sample->events[i].fields);
        buffer_release(&sample->events[i].message);
    }
    string_table_release(&sample->check_names);
    string_table_release(&sample->reading_names);
    buffer_release(&sample->saved);
    free(sample->checks);
    free(sample->readings);
    free(sample->events);
    *sample = (struct sample){ 0 };
}

bool sample_requires(const struct sample *sample, const char *subject)
{
    for (size_t i = 0; i < sample->settings->required.count; i++)
        if (strcmp(sample->settings->required.items[i], subject) == 0)
            return true;
    return false;
}

static bool matches_any(const char *const *patterns, const char *text)
{
    for (; patterns && *patterns; patterns++)
        if (fnmatch(*patterns, text, 0) == 0)
            return true;
    return false;
}

bool sample_ignores(const struct sample *sample, const char *subject, const char *const *built_in)
{
    return (matches_any(sample->settings->ignore.items, subject) || matches_any(built_in, subject)) &&
           !sample_requires(sample, subject);
}

static void add_name(struct buffer *name, const struct sample *sample, const char *subject,
                     const char *metric)
{
    const char *parts[] = { subject, metric };

    buffer_add_text(name, sample->settings->name);
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
        if (!parts[i])
            continue;
        buffer_add_char(name, ':');
        text_add_printable(name, span_of(parts[i]));
    }
    buffer_truncate(name, text_cut(buffer_span(name), MAX_NAME_LEN).len);
}

/* The name's number, or -1 if the table is full. */
static int number_name(struct string_table *names, struct span name)
{
    return names->count < SAMPLE_ITEMS_MAX ? (int)memory_intern(names, name) : string_table_find(names, name);
}

static void set_check(struct sample *sample, struct span name, enum check_status status, const char *text,
                      bool is_of_limit)
{
    size_t count = sample->check_names.count;
    int number = number_name(&sample->check_names, name);
    struct buffer clean = { 0 };

    if (number < 0 && status < CHECK_WARNING)
        return;
    number = number < 0 ? 0 : number; /* a fault for which there is no room is the monitor's */
    if ((size_t)number == count) {
        sample->checks = memory_grow(sample->checks, count, &sample->check_capacity, sizeof(*sample->checks));
        sample->checks[number] = (struct sample_check){ .is_of_limit = is_of_limit };
    }
    struct sample_check *check = &sample->checks[number];
    if (check->text && *check->text && status <= check->status)
        return;
    text_add_printable(&clean, text_cut(span_of(text), MAX_TEXT_LEN));
    free(check->text);
    check->text = memory_copy_text(buffer_text(&clean));
    check->status = status;
    buffer_release(&clean);
}

void sample_check(struct sample *sample, const char *subject, enum check_status status, const char *format,
                  ...)
{
    char text[MAX_TEXT_LEN + 8];
    struct buffer name = { 0 };
    va_list arguments;

    if (subject && sample_ignores(sample, subject, NULL))
        return;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    add_name(&name, sample, subject, NULL);
    set_check(sample, buffer_span(&name), status, text, false);
    buffer_release(&name);
}

void sample_fail(struct sample *sample, const char *format, ...)
{
    char text[MAX_TEXT_LEN + 8];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    sample_check(sample, NULL, CHECK_UNKNOWN, "%s", text);
    sample->is_partial = true;
}

struct sample_reading *sample_reading(struct sample *sample, const char *subject, const char *metric,
                                      double value, const char *unit)
{
    size_t count = sample->reading_names.count;
    struct buffer text = { 0 };

    add_name(&text, sample, subject, metric);
    bool is_wanted = isfinite(value) && !(subject && sample_ignores(sample, subject, NULL)) &&
                     !sample_ignores(sample, buffer_text(&text) + strlen(sample->settings->name) + 1, NULL);
    struct sample_reading *reading = &sample->dropped;
    if (is_wanted && number_name(&sample->reading_names, buffer_span(&text)) == (int)count) {
        sample->readings =
            memory_grow(sample->readings, count, &sample->reading_capacity, sizeof(*sample->readings));
        reading = &sample->readings[count];
    }
    *reading = (struct sample_reading){ .value = value };
    buffer_clear(&text);
    text_add_printable(&text, span_of(unit));
    buffer_truncate(&text, text_cut(buffer_span(&text), SAMPLE_UNIT_SIZE - 1).len);
    snprintf(reading->unit, sizeof(reading->unit), "%s", buffer_text(&text));
    buffer_release(&text);
    return reading;
}

struct sample_reading *sample_counter(struct sample *sample, const char *subject, const char *metric,
                                      double total, enum reading_kind kind)
{
    struct sample_reading *reading = sample_reading(sample, subject, metric, total, "c");

    reading->kind = kind;
    return reading;
}

struct sample_event *sample_event(struct sample *sample, const char *type, int severity)
{
    if (sample->event_count == SAMPLE_ITEMS_MAX)
        return NULL;
    sample->events =
        memory_grow(sample->events, sample->event_count, &sample->event_capacity, sizeof(*sample->events));
    sample->events[sample->event_count] = (struct sample_event){ .type = type, .severity = severity };
    return &sample->events[sample->event_count++];
}

/* A counter's total says nothing of the present, so limits pass it by. */
static const struct limit *find_limit(const struct sample *sample, size_t number)
{
    const struct monitor_settings *settings = sample->settings;
    const char *name = string_table_get(&sample->reading_names, number).data;

    if (sample->readings[number].kind != READING_LEVEL)
        return NULL;
    for (size_t i = 0; i < settings->limit_count; i++)
        if (fnmatch(settings->limits[i].reading, name, 0) == 0)
            return &settings->limits[i];
    return &sample->readings[number].limit;
}

void sample_apply_limits(struct sample *sample)
{
    struct buffer text = { 0 };

    for (size_t i = 0; i < sample->reading_names.count; i++) {
        const struct sample_reading *reading = &sample->readings[i];
        const struct limit *limit = find_limit(sample, i);
        if (!limit || (!limit->warning.is_set && !limit->critical.is_set))
            continue;
        buffer_clear(&text);
        decimal_add_measure(&text, reading->value, reading->unit);
        enum check_status status = limit_judge(limit, reading->value, &text);
        set_check(sample, string_table_get(&sample->reading_names, i), status, buffer_text(&text), true);
    }
    buffer_release(&text);
}

void sample_check_required(struct sample *sample, const char *text)
{
    struct buffer name = { 0 };

    for (const char *const *subject = sample->settings->required.items; *subject; subject++) {
        buffer_clear(&name);
        add_name(&name, sample, *subject, NULL);
        if (string_table_find(&sample->check_names, buffer_span(&name)) < 0)
            set_check(sample, buffer_span(&name), CHECK_CRITICAL, text, false);
    }
    buffer_release(&name);
}

void sample_absent_if_empty(struct sample *sample, const char *text)
{
    if (sample->check_names.count == 1 && !sample->reading_names.count && !sample->is_partial)
        sample_check(sample, NULL, CHECK_ABSENT, "%s", text);
}
