/* node_events.h - from node.scheduler and node.hardware records, as JSON objects, to opinions. */
#ifndef STATED_FOLLOW_NODE_EVENTS_H
#define STATED_FOLLOW_NODE_EVENTS_H

#include "stated/ledger/ledger.h"

/* Slurm logs a node's new reason and then its new state. This gives the second line the first one's reason.
 * previous may be NULL. */
void node_events_carry_reason(json_t *record, const json_t *previous);

/* given is an object, empty at the change's start, for the states that its events have set so far.
 * Errors: those of nodes_take_event(). */
int node_events_apply(const json_t *record, struct change *change, json_t *given, struct cms_error *err);

#endif
