/* customs.h - what the records of cms-trace pass on their way to the spool: a budget of bytes, and a check of
 * the job that a user's program claims. Threads: one at a time. */
#ifndef AGENT_TRACING_CUSTOMS_H
#define AGENT_TRACING_CUSTOMS_H

#include "stated/agent/spool.h"

/* The caller sets the first four members and zeroes the rest. */
struct customs {
    struct spool *spool;
    int root;                 /* a descriptor of the folder that holds proc */
    int64_t bandwidth, burst; /* bytes a second, and at once */

    int64_t spent, drained; /* spent shrinks with time, and last did at drained */
    int64_t dropped, told;
    int64_t carried; /* records that the cleared lines hold or count; the caller resets it */
    json_t *jobs;    /* the claims that have proved true, which may outlive their processes */
};

/* Appends the spool's lines for the JSON lines of records, and now and then one that says how many were
 * dropped. now is a clock_steady(). */
void customs_clear(struct customs *customs, struct span lines, int64_t now, struct buffer *cleared);
/* Appends that line now, if any were dropped since the last. */
void customs_tell_drops(struct customs *customs, int64_t now, struct buffer *cleared);
void customs_release(struct customs *customs);

#endif
