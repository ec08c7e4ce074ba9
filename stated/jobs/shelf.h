/* shelf.h - the latest bookings of one kind, in bounded memory. Threads: const calls may run side by side. */
#ifndef STATED_JOBS_SHELF_H
#define STATED_JOBS_SHELF_H

#include "stated/jobs/occupancy.h"

struct shelf;
typedef void shelf_visit_fn(const struct booking *booking, void *context);

/* It keeps occupancy, which may be NULL, in step with what it holds. */
struct shelf *shelf_create(size_t max_bytes, struct occupancy *occupancy);
void shelf_destroy(struct shelf *shelf);

/* Takes over the booking's texts. */
void shelf_add(struct shelf *shelf, struct booking *booking);
void shelf_remove_subject(struct shelf *shelf, int64_t key);
/* If it is too full, lets go of those that ended first. */
void shelf_trim(struct shelf *shelf);

/* It holds every booking whose until is later than this; NO_TIME if it holds all. */
int64_t shelf_horizon(const struct shelf *shelf);
void shelf_raise_horizon(struct shelf *shelf, int64_t horizon);

/* In no particular order. */
void shelf_visit(const struct shelf *shelf, shelf_visit_fn *visit, void *context);
void shelf_visit_subject(const struct shelf *shelf, int64_t subject, shelf_visit_fn *visit, void *context);

#endif
