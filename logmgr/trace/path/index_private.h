/* index_private.h - the index, as index.c builds it and answer.c reads it. */
#ifndef TRACE_PATH_INDEX_PRIVATE_H
#define TRACE_PATH_INDEX_PRIVATE_H

#include "common/string_table.h"
#include "logmgr/trace/path/index.h"

#define NO_NUMBER UINT32_MAX
#define NOBODY ((struct path_subject){ PATH_NOBODY, 0 })

enum {
    NESTING_MAX = PATH_WHEEL_TIMER + 1 /* one of each type */
};

/* What a thread or a CPU does from time until the next phase. */
struct phase {
    int64_t time;
    /* Of a waiting thread, its waker. Of a CPU, what it runs; nobody if it is idle. */
    struct path_subject subject;
    /* Of a thread: unknown, running, runnable or waiting. Of a CPU: unknown, running or interrupt. */
    enum path_kind kind;
    uint32_t cpu; /* where a thread runs, or next will */
};

struct timeline {
    struct phase *phases;
    size_t count, capacity;
};

struct life {
    int64_t tid, born;      /* PATH_LONG_AGO if that was before the trace */
    uint32_t name, earlier; /* the life that had this tid before */
    struct path_subject parent;
    bool exiting;
    bool woken_early; /* a wake-up began while it was still on its CPU */
    struct timeline timeline;
};

struct handler {
    enum path_kind kind;
    uint32_t detail;
    int64_t packet; /* or -1 */
    int64_t armed;  /* when a timer was set, or PATH_LONG_AGO */
    struct path_subject armed_by;
};

struct nested {
    enum path_handler_type type;
    struct handler handler;
    uint32_t number; /* among the host's handlers, once something refers to it */
};

struct cpu {
    uint32_t id;
    int64_t first_seen, last_seen;
    bool known; /* current can be trusted */
    struct path_subject current;
    struct nested stack[NESTING_MAX];
    size_t depth;
    struct timeline timeline;
};

struct timer {
    int64_t armed;
    struct path_subject armed_by;
};

struct loss {
    int64_t from, to;
};

struct path_host {
    char *name;
    struct path_coverage coverage;
    struct string_table texts;
    struct string_table tids, cpu_ids, timer_ids; /* they number latest_lives, cpus and timers */
    uint32_t *latest_lives;
    struct cpu *cpus;
    struct timer *timers;
    struct life *lives;
    struct handler *handlers;
    struct path_packet *packets;
    struct loss *losses; /* in order and apart, once finished */
    size_t life_count, handler_count, packet_count, loss_count;
    size_t tid_capacity, cpu_capacity, timer_capacity, life_capacity, handler_capacity, packet_capacity,
        loss_capacity;
    int64_t now;
    int64_t complete_since;
    int64_t blind_until; /* the end of the last loss */
    uint32_t cpu;        /* of the present event, in cpus */
};

static inline struct phase *timeline_last(const struct timeline *timeline)
{
    return timeline->count ? &timeline->phases[timeline->count - 1] : NULL;
}

void timeline_add(struct timeline *timeline, struct phase phase);

/* From index_cpu.c. Who causes the present event: the innermost handler, else the CPU's thread. */
struct path_subject index_actor(struct path_host *host);
/* The present CPU now runs this thread, or nobody, outside any handler. */
void index_occupy(struct path_host *host, struct path_subject thread);

#endif
