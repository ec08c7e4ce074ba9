/* holdback.h - puts the events of successive chunks in one order. LTTng rotates one CPU after another, so a
 * chunk may begin before the last one ends. The newest events therefore wait before they reach the summary.
 * Errors: as in summary.h. */
#ifndef TRACE_LIVE_HOLDBACK_H
#define TRACE_LIVE_HOLDBACK_H

#include "logmgr/trace/summary/summary.h"

struct held_queue {
    struct held_event *events;
    size_t first, count;
};

/* The caller zeroes it, and sets the first two. */
struct holdback {
    struct summary *summary;
    int64_t overlap; /* nanoseconds that an event waits, unless 32,768 others are behind it */

    int64_t latest;
    struct held_queue earlier, waiting; /* earlier: what the last chunk left, not yet merged into waiting */
};

int holdback_begin_chunk(struct holdback *holdback);
int holdback_add(struct holdback *holdback, const struct trace_event *event);
/* Passes everything on, and frees the memory. */
int holdback_finish(struct holdback *holdback);

#endif
