#include "logmgr/trace/summary/private.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>

/* A longer silence means that tracing was stopped, and a longer step back that the clock was set. */
#define SILENCE_MAX (60 * NSEC_PER_SEC)
#define LATENESS_MAX (5 * NSEC_PER_SEC)

static int end_second(struct summary *summary)
{
    if (!summary->on_second)
        return 0;
    for (uint32_t i = 0; i < summary->cpu_slots; i++)
        scheduling_credit(summary, &summary->cpus[i]);
    int result = summary->on_second(summary, summary->context);
    summary->totals[SECOND] = (struct totals){ 0 };
    summary->wakeups[SECOND] = summary->preempted[SECOND] = (struct measure){ 0 };
    for (int i = 0; i < SUMMARY_TABLES; i++)
        rows_begin_second(&summary->tables[i]);
    threads_begin_second(&summary->threads);
    return result;
}

int summary_finish(struct summary *summary)
{
    return summary->now > summary->second_start || summary->totals[SECOND].events ? end_second(summary) : 0;
}

int summary_advance(struct summary *summary, int64_t time)
{
    if (!summary->start)
        summary->start = summary->now = summary->second_start = time;
    if (time - summary->now > SILENCE_MAX || summary->now - time > LATENESS_MAX) {
        if (summary_finish(summary) < 0)
            return -1;
        summary->now = summary->second_start = time;
        summary->last_loss = MIN(summary->last_loss, time);
        for (uint32_t i = 0; i < summary->cpu_slots; i++)
            summary->cpus[i].credited = time;
    }
    while (time / NSEC_PER_SEC > summary->second_start / NSEC_PER_SEC) {
        summary->now = (summary->second_start / NSEC_PER_SEC + 1) * NSEC_PER_SEC;
        if (end_second(summary) < 0)
            return -1;
        summary->second_start = summary->now;
    }
    summary->now = MAX(summary->now, time);
    return 0;
}

static int see_cpu(struct summary *summary, uint32_t number)
{
    if (number >= summary->cpu_slots) {
        struct summary_cpu *grown = realloc(summary->cpus, (number + 1) * sizeof(*grown));
        if (!grown)
            return -1;
        memset(grown + summary->cpu_slots, 0, (number + 1 - summary->cpu_slots) * sizeof(*grown));
        summary->cpus = grown;
        summary->cpu_slots = number + 1;
    }
    summary->cpu_count += !summary->cpus[number].is_seen;
    summary->cpus[number].is_seen = true;
    return 0;
}

static int count_in(struct rows *rows, const char *name)
{
    int index = rows_add(rows, name);

    if (index >= 0)
        measure_count(rows->rows[index].of);
    return index;
}

/* 0 if it is not known. */
static int32_t running_tid(const struct summary *summary, const struct trace_event *event)
{
    return event->context_tid >= 0 ? event->context_tid : summary->cpus[event->cpu].tid;
}

static int enter_syscall(struct summary *summary, const struct trace_event *event)
{
    int row = count_in(&summary->tables[TABLE_SYSCALLS], event->syscall.name);
    int32_t tid = running_tid(summary, event);

    if (row < 0 || !tid)
        return MIN(row, 0);
    struct thread *thread = threads_get(&summary->threads, tid, summary->now);
    if (!thread)
        return -1;
    thread->syscall = row;
    thread->syscall_since = summary->now;
    return 0;
}

static void leave_syscall(struct summary *summary, const struct trace_event *event)
{
    struct thread *thread = threads_find(&summary->threads, running_tid(summary, event));
    struct rows *rows = &summary->tables[TABLE_SYSCALLS];

    if (!thread)
        return;
    if (summary_can_time(summary, thread->syscall_since) &&
        (!*event->syscall.name || strcmp(event->syscall.name, rows_name(rows, (size_t)thread->syscall)) == 0))
        measure_time(rows->rows[thread->syscall].of, summary->now - thread->syscall_since);
    thread->syscall_since = 0;
}

/* Two lines may have handlers of one name, and one line several handlers. */
static int enter_handler(struct summary *summary, enum summary_table table, struct handling *handling,
                         const struct trace_event *event)
{
    char name[80];

    snprintf(name, sizeof(name), "%u %s", event->irq.number, event->irq.name);
    *handling = (struct handling){ summary->now, count_in(&summary->tables[table], name) };
    if (handling->row < 0)
        return -1;
    summary->tables[table].rows[handling->row].number = event->irq.number;
    return 0;
}

static void leave_handler(struct summary *summary, enum summary_table table, struct handling *handling,
                          const struct trace_event *event)
{
    struct row *rows = summary->tables[table].rows;

    if (summary_can_time(summary, handling->since) && rows[handling->row].number == event->irq.number)
        measure_time(rows[handling->row].of, summary->now - handling->since);
    handling->since = 0;
}

static int dispatch(struct summary *summary, const struct trace_event *event)
{
    struct summary_cpu *cpu = &summary->cpus[event->cpu];

    switch (event->kind) {
    case TRACE_SWITCH:
        return scheduling_switch(summary, event);
    case TRACE_WAKING:
    case TRACE_WAKEUP:
    case TRACE_WAKEUP_NEW:
        return scheduling_wake(summary, event);
    case TRACE_FORK:
        return scheduling_fork(summary, event);
    case TRACE_SYSCALL_ENTRY:
        return enter_syscall(summary, event);
    case TRACE_SYSCALL_EXIT:
        leave_syscall(summary, event);
        return 0;
    case TRACE_IRQ_ENTRY:
        return enter_handler(summary, TABLE_IRQS, &cpu->irq, event);
    case TRACE_IRQ_EXIT:
        leave_handler(summary, TABLE_IRQS, &cpu->irq, event);
        return 0;
    case TRACE_SOFTIRQ_ENTRY:
        return enter_handler(summary, TABLE_SOFTIRQS, &cpu->softirq, event);
    case TRACE_SOFTIRQ_EXIT:
        leave_handler(summary, TABLE_SOFTIRQS, &cpu->softirq, event);
        return 0;
    case TRACE_BLOCK_ISSUE:
        return requests_issue(summary, event);
    case TRACE_BLOCK_COMPLETE:
        return requests_complete(summary, event);
    case TRACE_BLOCK_DEVICE:
        return requests_name_disk(summary, event);
    default:
        return 0;
    }
}

int summary_add(struct summary *summary, const struct trace_event *event)
{
    if (event->kind == TRACE_LOST) {
        SUMMARY_ADD(summary, losses, 1);
        SUMMARY_ADD(summary, lost_events, event->lost.events);
        SUMMARY_ADD(summary, lost_packets, event->lost.packets);
        summary->last_loss = summary->now;
        return 0;
    }
    if (summary_advance(summary, event->time) < 0 || see_cpu(summary, event->cpu) < 0 ||
        threads_trim(&summary->threads) < 0 || count_in(&summary->tables[TABLE_EVENTS], event->name) < 0)
        return -1;
    SUMMARY_ADD(summary, events, 1);
    return dispatch(summary, event);
}

int summary_take(const struct trace_event *event, void *summary, struct cms_error *err)
{
    return summary_add(summary, event) < 0 ? cms_error_set(err, errno, "cannot summarize: %m") : 0;
}

void summary_release(struct summary *summary)
{
    for (int i = 0; i < SUMMARY_TABLES; i++)
        rows_release(&summary->tables[i]);
    threads_release(&summary->threads);
    requests_release(summary);
    free(summary->cpus);
}
