/* tracker.h - reduces one monitor's samples to records: changes at once, numbers as summaries. It has no I/O
 * and no clock of its own. Threads: one at a time. */
#ifndef AGENT_MONITORS_TRACKER_H
#define AGENT_MONITORS_TRACKER_H

#include "stated/agent/monitors/sample.h"

/* Zeroed at first. */
struct tracker {
    struct tracked_check *checks;
    struct series *series;
    int64_t summary_due;
};

void tracker_release(struct tracker *tracker);

/* The steps for each sample, in their order. now is steady. The checks change only in tracker_judge(), which
 * calls no hook, so a caller can lock that step alone. */
void tracker_count(struct tracker *tracker, struct sample *sample, int64_t now);
void tracker_judge(struct tracker *tracker, const struct sample *sample);
void tracker_tell(struct tracker *tracker, const struct sample *sample, int64_t now,
                  const struct monitors_hooks *hooks);

/* Calls visit with each check's reported status, and its text from when it took that status. */
void tracker_visit(const struct tracker *tracker,
                   void (*visit)(void *context, const struct check_change *check), void *context);

#endif
