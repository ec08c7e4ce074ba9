/* index.h - builds what a host needs in order to answer, from its kernel's events in order of time.
 * It is all in memory, and the process ends if that runs out. */
#ifndef TRACE_PATH_INDEX_H
#define TRACE_PATH_INDEX_H

#include "logmgr/trace/path/host.h"

enum path_handler_type {
    PATH_IRQ,
    PATH_SOFTIRQ,
    PATH_HRTIMER,
    PATH_WHEEL_TIMER,
};

struct path_task {
    int64_t tid; /* 0 is the idle task */
    const char *name;
};

/* What the trace holds, so that a user can be told what a path from it cannot show. */
struct path_coverage {
    int64_t start, end;
    bool switches, wakeups, interrupts, timers;
};

struct path_host *path_index_create(void);
void path_index_destroy(struct path_host *host);

/* Gives the time and CPU of the event that the next call describes. */
void path_index_at(struct path_host *host, int64_t time, uint32_t cpu_id);

void path_index_switch(struct path_host *host, struct path_task prev, bool prev_runnable,
                       struct path_task next);
/* The start of a wake-up, which is always on the waker's CPU. Kernels before 4.3 have only its end. */
void path_index_waking(struct path_host *host, struct path_task woken);
void path_index_wakeup(struct path_host *host, struct path_task woken);
void path_index_fork(struct path_host *host, struct path_task parent, struct path_task child);
void path_index_exit(struct path_host *host, struct path_task task);
/* id is the interrupt's number, the softirq's vector or the timer's address. A timer has no name. */
void path_index_enter(struct path_host *host, enum path_handler_type type, uint64_t id, const char *name);
void path_index_leave(struct path_host *host, enum path_handler_type type);
void path_index_arm_timer(struct path_host *host, uint64_t timer);
void path_index_disk_done(struct path_host *host, uint64_t device);
void path_index_packet(struct path_host *host, bool sent, uint32_t seq, uint32_t ack_seq, uint32_t flags);

/* Events were lost somewhere in from..to. Comes before the events of that time. */
void path_index_loss(struct path_host *host, int64_t from, int64_t to);

/* Until this time some CPU was not yet traced, as in a snapshot, where each has overwritten its own past. */
void path_index_complete_since(struct path_host *host, int64_t time);

/* After this the host answers questions, and takes no more events. */
struct path_coverage path_index_finish(struct path_host *host, const char *name);

#endif
