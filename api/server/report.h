/* report.h - a daemon's own messages, on standard error. Thread-safe; control characters are escaped. */
#ifndef SERVER_REPORT_H
#define SERVER_REPORT_H

#include "common/record.h"

#include <stdbool.h>
#include <stdint.h>

#include <jansson.h>

void report(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* For what a remote sender can cause at will: a few lines a minute for each format. */
void report_limited(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Appends "WHAT: CAUSE" to the problems of a status, or CAUSE if what is NULL. Both may be any bytes. */
void report_add_problem(json_t *problems, const char *what, const char *cause);

/* A lasting fault, reported once when it begins and once when it ends, however often it is retried. */
struct outage {
    const char *subject; /* such as "database" */
    bool is_event;       /* the listener hears of it; the rest starts zeroed */
    int64_t since;       /* clock_now() at its start, or 0 */
    struct cms_error cause;
};

void outage_begin(struct outage *outage, const char *cause);
void outage_end(struct outage *outage);
/* Returns when it began, or 0 if all is well. Fills in cause unless that is NULL. */
int64_t outage_get(const struct outage *outage, struct cms_error *cause);

/* The listener gets a record, cms.outage or cms.recovered, on the thread that found the change. It is set
 * before those threads start. */
void outage_set_listener(void (*listen)(struct record *record, void *context), void *context);

#endif
