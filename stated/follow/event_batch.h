/* event_batch.h - events of the log, gathered to be applied as one change. A zeroed struct is empty. */
#ifndef STATED_FOLLOW_EVENT_BATCH_H
#define STATED_FOLLOW_EVENT_BATCH_H

#include "stated/jobs/fact.h"
#include "stated/ledger/ledger.h"

#include <cms/query.h>

struct event_batch {
    struct facts facts;
    json_t *node_events;
    json_t *last_event;
    json_t *last_node_event; /* perhaps of an earlier batch */
    size_t count, bytes, nodes;
    size_t bad; /* how many were left out, wholly or in part */
};

/* The records that a batch takes. */
struct cms_query *event_batch_query(void);

/* Takes a record's JSON line. One that makes no sense is reported and counted. */
void event_batch_add(struct event_batch *batch, struct span line);
bool event_batch_is_full(const struct event_batch *batch);
/* As a part of a change. It may be run again. */
int event_batch_apply(struct event_batch *batch, struct change *change, struct cms_error *err);
/* Leaves out the only event of a batch, and reports and counts it. */
void event_batch_reject(struct event_batch *batch, const char *cause);
/* Makes it ready for the events that follow. */
void event_batch_clear(struct event_batch *batch);
void event_batch_release(struct event_batch *batch);

#endif
