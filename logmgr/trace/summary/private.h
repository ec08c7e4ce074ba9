/* private.h - between the parts of a summary. Each takes an event at summary->now; -1 means no memory. */
#ifndef TRACE_SUMMARY_PRIVATE_H
#define TRACE_SUMMARY_PRIVATE_H

#include "logmgr/trace/summary/summary.h"

#define SUMMARY_ADD(summary, total, amount)                                                                  \
    ((summary)->totals[WHOLE].total += (amount), (summary)->totals[SECOND].total += (amount))

/* Whether what began then can be timed. After a loss, its true end may be among the missing events. */
static inline bool summary_can_time(const struct summary *summary, int64_t since)
{
    return since > summary->last_loss && since <= summary->now;
}

int scheduling_switch(struct summary *summary, const struct trace_event *event);
int scheduling_wake(struct summary *summary, const struct trace_event *event);
int scheduling_fork(struct summary *summary, const struct trace_event *event);
/* Gives the CPU's time up to now to its thread's second. */
void scheduling_credit(struct summary *summary, struct summary_cpu *cpu);

int requests_issue(struct summary *summary, const struct trace_event *event);
int requests_complete(struct summary *summary, const struct trace_event *event);
int requests_name_disk(struct summary *summary, const struct trace_event *event);
void requests_release(struct summary *summary);

#endif
