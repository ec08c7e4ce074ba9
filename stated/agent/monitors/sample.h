/* sample.h - what one run of a monitor found. Subjects, units and texts may be any bytes. */
#ifndef AGENT_MONITORS_SAMPLE_H
#define AGENT_MONITORS_SAMPLE_H

#include "common/string_table.h"
#include "stated/agent/monitors/settings.h"

enum {
    SAMPLE_ITEMS_MAX = 1000, /* checks, readings and events, each */
    SAMPLE_UNIT_SIZE = 16
};

struct sample_check {
    enum check_status status;
    bool is_of_limit;
    char *text;
};

enum reading_kind {
    READING_LEVEL,
    READING_ERRORS,  /* a counter, of which the rise within the window matters */
    READING_TRAFFIC, /* a counter, of which the rise a second matters */
};

struct sample_reading {
    double value;
    char unit[SAMPLE_UNIT_SIZE];
    enum reading_kind kind;
    double bytes_each;  /* of traffic, or 0 if it counts something else */
    struct limit limit; /* unless the settings have one; of a counter, on its rise */
};

struct sample_event {
    const char *type;
    int severity;
    struct buffer fields, message;
};

/* An item's number is that of its name, which starts with the monitor's. Check 0 is the monitor's own. */
struct sample {
    const struct monitor_settings *settings;
    struct string_table check_names, reading_names;
    struct sample_check *checks;
    struct sample_reading *readings, dropped;
    struct sample_event *events;
    size_t check_capacity, reading_capacity, event_count, event_capacity;
    bool is_partial;     /* what it lacks may still be there */
    struct buffer saved; /* if not empty, the probe's new saved state, once the events are delivered */
};

void sample_init(struct sample *sample, const struct monitor_settings *settings);
void sample_release(struct sample *sample);

/* With a NULL subject it is the monitor's own check, which starts as ok. Of two findings on one subject the
 * worse stands. What the settings ignore is dropped. */
void sample_check(struct sample *sample, const char *subject, enum check_status status, const char *format,
                  ...) __attribute__((format(printf, 4, 5)));
/* The monitor could not do its work: its own check is unknown, and the sample partial. */
void sample_fail(struct sample *sample, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Named MONITOR:SUBJECT:METRIC, without whichever is NULL. The result, never NULL, lasts until the next. */
struct sample_reading *sample_reading(struct sample *sample, const char *subject, const char *metric,
                                      double value, const char *unit);
struct sample_reading *sample_counter(struct sample *sample, const char *subject, const char *metric,
                                      double total, enum reading_kind kind);
/* NULL if there are too many. */
struct sample_event *sample_event(struct sample *sample, const char *type, int severity);

/* Adds a check for each reading that has a limit, named like the reading. */
void sample_apply_limits(struct sample *sample);

bool sample_requires(const struct sample *sample, const char *subject);
/* A required subject is never ignored. built_in, which may be NULL, has more patterns and ends with NULL. */
bool sample_ignores(const struct sample *sample, const char *subject, const char *const *built_in);
/* Fails each required subject that has no check yet. */
void sample_check_required(struct sample *sample, const char *text);
/* If it has found nothing and nothing is wrong, the monitor is not present. */
void sample_absent_if_empty(struct sample *sample, const char *text);

#endif
