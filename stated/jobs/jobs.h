/* jobs.h - jobs and reservations as a part of the ledger. Steps are in the tables only. */
#ifndef STATED_JOBS_JOBS_H
#define STATED_JOBS_JOBS_H

#include "server/http.h"
#include "stated/jobs/fact.h"
#include "stated/jobs/shelf.h"
#include "stated/ledger/ledger.h"

extern const struct ledger_part jobs_part;

/* As a part of a change. A fact that was seen before does nothing. */
int jobs_take_facts(struct change *change, const struct facts *facts, struct cms_error *err);

/* memory is ledger_memory() of jobs_part, under ledger_lock(). */
const struct shelf *jobs_shelf(const void *memory, enum booking_kind kind);
const struct occupancy *jobs_occupancy(const void *memory);

/* GET /v1/jobs and /v1/reservations. Their context is the mirror. */
void route_jobs(struct http_request *request, void *context);
void route_reservations(struct http_request *request, void *context);

#endif
