/* perf_rings.h - the kernel's own records of context switches, forks and new names, from every CPU. */
#ifndef TRACE_LIVE_PERF_RINGS_H
#define TRACE_LIVE_PERF_RINGS_H

#include "common/buffer.h"
#include "common/error.h"
#include "logmgr/trace/event.h"

enum perf_kind {
    PERF_NOTE_OUT,  /* tid leaves the CPU to other */
    PERF_NOTE_IN,   /* tid takes it from other */
    PERF_NOTE_FORK, /* tid is a child of other */
    PERF_NOTE_NAME,
    PERF_NOTE_LOST
};

struct perf_note {
    int64_t time; /* on CLOCK_MONOTONIC */
    uint32_t order, cpu;
    enum perf_kind kind;
    int32_t tid, other; /* -1: a thread that has been reaped */
    bool preempted;
    union {
        char name[TRACE_COMM_SIZE];
        uint64_t lost;
    };
};

struct perf_rings;

/* NULL with a reason that says what would allow it. */
struct perf_rings *perf_rings_open(struct cms_error *err);
void perf_rings_close(struct perf_rings *rings);

/* Replaces notes with an array of those up to this time, in time order. -1 without memory. */
int perf_rings_take(struct perf_rings *rings, int64_t until, struct buffer *notes);

#endif
