/* records.h - a summary's seconds as records of the log, in JSON lines and within a budget of bytes. */
#ifndef TRACE_SUMMARY_RECORDS_H
#define TRACE_SUMMARY_RECORDS_H

#include "logmgr/trace/summary/summary.h"

#include <stdio.h>

#define TRACE_SUMMARY_TYPE "trace.summary"

/* The caller zeroes it, and sets the first group. */
struct records {
    FILE *out;
    const char *host, *tracer;
    uint64_t max_rate; /* bytes a second of the trace's time; 0: any */
    bool names_trace;  /* give each record the trace's id */

    char trace_id[17]; /* from the host and the first event, once there is a record */
    uint64_t written;

    /* The rest is private. */
    double credit;
    int64_t credited;
    uint64_t dropped;
};

/* An on_second whose context is the records. These return -1, with errno, if the output fails. */
int records_add_second(const struct summary *summary, void *context);
/* A warning of type trace.dropped: count seconds or chunks (the unit) are missing, because of cause. */
int records_add_drop(struct records *records, int64_t time, const char *cause, uint64_t count,
                     const char *unit, const char *why);
/* Says what has been dropped since that was last said. */
int records_finish(struct records *records);

#endif
