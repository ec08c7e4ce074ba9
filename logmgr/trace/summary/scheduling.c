/* scheduling.c - who ran, and who waited for a CPU. */
#include "logmgr/trace/summary/private.h"

#include <sys/param.h>

static void add_cpu_time(struct summary *summary, enum period period, int32_t tid, int64_t ns)
{
    struct thread *thread = tid ? threads_find(&summary->threads, tid) : NULL;

    if (ns <= 0)
        return;
    *(tid ? &summary->totals[period].busy_ns : &summary->totals[period].idle_ns) += ns;
    if (thread) {
        thread->cpu_ns[period] += ns;
        thread->seen = summary->now;
    }
}

void scheduling_credit(struct summary *summary, struct summary_cpu *cpu)
{
    if (cpu->switched)
        add_cpu_time(summary, SECOND, cpu->tid, summary->now - cpu->credited);
    cpu->credited = summary->now;
}

static int leave_cpu(struct summary *summary, const struct trace_event *event)
{
    struct thread *thread = threads_get(&summary->threads, event->sched.prev_tid, summary->now);

    if (!thread)
        return -1;
    thread_rename(thread, event->sched.prev_comm);
    thread->switches++;
    thread->preemptions += event->sched.preempted;
    SUMMARY_ADD(summary, preemptions, event->sched.preempted);
    thread->wait = event->sched.preempted ? WAIT_PREEMPTED : WAIT_NONE;
    thread->wait_since = summary->now;
    return 0;
}

static int enter_cpu(struct summary *summary, const struct trace_event *event)
{
    struct thread *thread = threads_get(&summary->threads, event->sched.next_tid, summary->now);

    if (!thread)
        return -1;
    thread_rename(thread, event->sched.next_comm);
    if (thread->wait != WAIT_NONE && summary_can_time(summary, thread->wait_since)) {
        int64_t ns = summary->now - thread->wait_since;
        struct measure *waits = thread->wait == WAIT_PREEMPTED ? summary->preempted : summary->wakeups;
        measure_count(waits);
        measure_time(waits, ns);
        if (thread->wait != WAIT_PREEMPTED)
            histogram_add(&summary->wakeup_histogram, ns);
        thread->wait_ns += ns;
        thread->max_wait_ns = MAX(thread->max_wait_ns, ns);
    }
    thread->wait = WAIT_NONE;
    return 0;
}

int scheduling_switch(struct summary *summary, const struct trace_event *event)
{
    struct summary_cpu *cpu = &summary->cpus[event->cpu];

    SUMMARY_ADD(summary, switches, 1);
    if (event->sched.prev_tid && leave_cpu(summary, event) < 0)
        return -1;
    cpu->tid = event->sched.prev_tid;
    if (cpu->switched)
        add_cpu_time(summary, WHOLE, cpu->tid, summary->now - cpu->switched);
    scheduling_credit(summary, cpu);
    cpu->tid = event->sched.next_tid;
    cpu->switched = summary->now;
    return cpu->tid ? enter_cpu(summary, event) : 0;
}

/* The wait starts at sched_wakeup, or at sched_waking if the session has only that. */
int scheduling_wake(struct summary *summary, const struct trace_event *event)
{
    struct thread *thread = threads_get(&summary->threads, event->thread.tid, summary->now);

    if (!thread)
        return -1;
    if (thread->wait == WAIT_NONE || thread->wait == WAIT_WAKING) {
        thread->wait = event->kind == TRACE_WAKING ? WAIT_WAKING : WAIT_WOKEN;
        thread->wait_since = summary->now;
    }
    return 0;
}

int scheduling_fork(struct summary *summary, const struct trace_event *event)
{
    const struct thread *parent = threads_find(&summary->threads, event->fork.parent_tid);
    struct thread *child = threads_get(&summary->threads, event->fork.child_tid, summary->now);

    if (!child)
        return -1;
    SUMMARY_ADD(summary, forks, 1);
    /* perf names no one here. The tid may have been another's, who never left exit(). */
    if (parent && !*event->fork.child_comm)
        thread_rename(child, parent->name);
    child->wait = WAIT_NONE;
    child->syscall_since = 0;
    return 0;
}
