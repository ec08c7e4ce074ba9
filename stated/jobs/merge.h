/* merge.h - from facts to bookings. These are pure functions of the set of facts: they read no clock. */
#ifndef STATED_JOBS_MERGE_H
#define STATED_JOBS_MERGE_H

#include "common/clock.h"
#include "stated/jobs/fact.h"

/* How far two of Slurm's sources may disagree on one moment. */
#define MERGE_SLACK (2 * USEC_PER_SEC)

/* Each takes one subject's facts, in the order of facts_settle(), and appends its bookings. */
void merge_job(const struct fact *facts, size_t count, struct bookings *runs);
void merge_reservation(const struct fact *facts, size_t count, struct bookings *result);

/* Settles the facts of any subjects, and appends each one's bookings to the list of its kind. */
void merge_all(struct facts *facts, struct bookings bookings[BOOKING_KINDS]);

/* Until when a fact vouches for something that has no end. */
int64_t merge_believed_until(const struct fact *fact);

#endif
