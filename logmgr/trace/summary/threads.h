/* threads.h - what a summary knows of each thread, in bounded memory. A zeroed struct is empty. */
#ifndef TRACE_SUMMARY_THREADS_H
#define TRACE_SUMMARY_THREADS_H

#include "logmgr/trace/event.h"
#include "logmgr/trace/summary/measure.h"

#include <uthash.h>

enum {
    THREADS_MAX = 65536
};

enum thread_wait {
    WAIT_NONE,
    WAIT_WAKING,
    WAIT_WOKEN,
    WAIT_PREEMPTED
};

struct thread {
    int32_t tid;
    char name[TRACE_COMM_SIZE];
    int64_t cpu_ns[PERIODS], seen;
    uint64_t switches, preemptions; /* times that it left a CPU, and left it unwillingly */
    int64_t wait_ns, max_wait_ns;   /* runnable, but not running */
    enum thread_wait wait;
    int syscall; /* its row, while syscall_since is not 0 */
    int64_t wait_since, syscall_since;
    UT_hash_handle hh;
};

struct threads {
    struct thread *table;
    uint64_t forgotten;
    int64_t forgotten_ns;
};

struct thread *threads_find(const struct threads *threads, int32_t tid);
/* An old or new one; NULL without memory. */
struct thread *threads_get(struct threads *threads, int32_t tid, int64_t now);
/* If there are THREADS_MAX, forgets a quarter: of the half that was seen longest ago, those that ran least.
 */
int threads_trim(struct threads *threads);
/* Those that ran in the period, the busiest first; the caller frees the array. NULL without memory. */
struct thread **threads_rank(const struct threads *threads, enum period period, size_t *count);
void threads_begin_second(struct threads *threads);
void threads_release(struct threads *threads);

/* An empty name changes nothing. */
void thread_rename(struct thread *thread, const char *name);

#endif
