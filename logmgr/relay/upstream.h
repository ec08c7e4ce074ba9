/* upstream.h - forwards a relay's journal to the first of its parents that is well. Each parent has a thread,
 * so one that hangs holds up no other, and is used again as soon as it answers. Thread-safe. */
#ifndef LOGMGR_RELAY_UPSTREAM_H
#define LOGMGR_RELAY_UPSTREAM_H

#include "lib/call.h"
#include "logmgr/journal/journal.h"

struct upstream;

/* Reads and checks the setting logmgr.parent. */
int upstream_parents_read(const config_setting_t *setting, struct config_texts texts,
                          struct endpoints *parents, struct cms_error *err);

/* Borrows the parents and the journal. Succeeds with the parents away. */
struct upstream *upstream_start(const struct service *parents, struct journal *journal,
                                const char *journal_dir, struct cms_error *err);
/* Gives the last records a second to leave. NULL is fine. */
void upstream_stop(struct upstream *upstream);

/* Appends the ids of the journals that records now pass above this one, each after a space. */
void upstream_add_route(struct upstream *upstream, struct buffer *route);
/* For cms status. Adds a sentence to problems for each parent that is not well. */
json_t *upstream_status(struct upstream *upstream, json_t *problems);

#endif
