/* summary.h - reduces kernel events to figures, of the whole trace and of each second. It does no I/O, and
 * its memory is bounded. doc/kernel-summaries.md defines the figures. Errors: -1 means no memory, or that
 * on_second returned -1. */
#ifndef TRACE_SUMMARY_SUMMARY_H
#define TRACE_SUMMARY_SUMMARY_H

#include "common/error.h"
#include "logmgr/trace/summary/threads.h"

enum summary_table {
    TABLE_EVENTS,
    TABLE_SYSCALLS,
    TABLE_IRQS,
    TABLE_SOFTIRQS,
    TABLE_BLOCK, /* "sda read", "8:16 write" */
    TABLE_DISKS, /* only names and numbers */
    SUMMARY_TABLES
};

struct totals {
    uint64_t events, switches, preemptions, forks, block_errors;
    uint64_t losses, lost_events, lost_packets;
    int64_t busy_ns, idle_ns;
};

/* A handler that has been entered. since is 0 outside one. */
struct handling {
    int64_t since;
    int row;
};

struct summary_cpu {
    bool is_seen;
    int32_t tid;
    int64_t switched; /* 0 before its first switch */
    int64_t credited; /* up to when its time has gone into a second */
    struct handling irq, softirq;
};

/* The caller zeroes it, and may set on_second and context. The rest is for reading. */
struct summary {
    /* Called as each second of the clock ends; it lasted from second_start to now. */
    int (*on_second)(const struct summary *summary, void *context);
    void *context;

    int64_t start, now, second_start, last_loss; /* start is 0 before the first event */
    struct totals totals[PERIODS];
    struct measure wakeups[PERIODS], preempted[PERIODS]; /* waits for a CPU, after each of the two */
    struct histogram wakeup_histogram, block_histogram;
    struct rows tables[SUMMARY_TABLES];
    struct threads threads;
    struct summary_cpu *cpus;
    uint32_t cpu_slots, cpu_count;
    struct block_request *requests;
};

/* Events come in time order. One that is a little late counts as on time. */
int summary_add(struct summary *summary, const struct trace_event *event);
/* The same as a trace_handler. */
int summary_take(const struct trace_event *event, void *summary, struct cms_error *err);
/* Says that no event will come from before this time. */
int summary_advance(struct summary *summary, int64_t time);
/* Ends the last second, where it stands. */
int summary_finish(struct summary *summary);
void summary_release(struct summary *summary);

#endif
