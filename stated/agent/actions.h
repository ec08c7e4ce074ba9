/* actions.h - running the actions that the configuration names, within their limits, and recording what came
 * of it. A run is saved before it starts, so a restart neither resets a limit nor hides a run. Thread-safe.
 */
#ifndef AGENT_ACTIONS_H
#define AGENT_ACTIONS_H

#include "stated/agent/action_settings.h"
#include "stated/agent/spool.h"

struct actions;

/* Borrows all. folder is a descriptor. Records the runs that the last start left unfinished. */
struct actions *actions_open(int folder, const char *node, struct spool *spool, struct cms_error *err);
/* Once no call runs. NULL is fine. */
void actions_close(struct actions *actions);

/* Borrows the list until the next call has returned. */
void actions_use(struct actions *actions, struct action_list list);
/* The names of those that the change calls for, as an array. */
json_t *actions_find_reflexes(struct actions *actions, const struct check_change *change);

struct action_order {
    const char *name;
    const char *by;    /* who asked; NULL for a reflex */
    const char *cause; /* may be NULL */
    json_t *marks;     /* a trigger's fields for the records, by which rules cannot loop; may be NULL */
    const atomic_bool *cancelled;
};

/* Waits for the action. *result is set if it was started, even after a failure. */
int actions_run(struct actions *actions, const struct action_order *order, json_t **result,
                struct cms_error *err);

/* Sets a trigger's marks and the members of a result as fields. Each object may be NULL. */
void actions_set_fields(struct record *record, struct record_scratch *scratch, json_t *marks, json_t *result);

#endif
