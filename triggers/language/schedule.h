/* schedule.h - the times of a calendar rule, written as for cron. Threads: only read once created. */
#ifndef TRIGGERS_LANGUAGE_SCHEDULE_H
#define TRIGGERS_LANGUAGE_SCHEDULE_H

#include "common/zone.h"

struct schedule;

/* Takes over the zone, even if it fails. A schedule that never comes is an error. */
struct schedule *schedule_create(const char *text, struct zone *zone, struct cms_error *err);
void schedule_destroy(struct schedule *schedule);

/* The first time later than after. */
int64_t schedule_next(const struct schedule *schedule, int64_t after);

#endif
