/* nodes.h - the daemon's copy of the nodes, and the count of those that automation has out. No I/O.
 * A node is out while a rule's opinion says so, and while it is held: from a firing that will take it out
 * until the copy shows that change. Threads: one at a time. */
#ifndef TRIGGERS_DAEMON_NODES_H
#define TRIGGERS_DAEMON_NODES_H

#include "triggers/engine/engine.h"

#include <cms/stream.h>

/* One reading of /v1/nodes. */
struct node_list;

struct node_list *node_list_create(void);
void node_list_destroy(struct node_list *list);
void node_list_add(struct node_list *list, struct cms_row *row);

struct nodes;

struct nodes *nodes_create(void);
void nodes_destroy(struct nodes *nodes);

/* Takes the list, and returns the one before it. */
struct node_list *nodes_replace(struct nodes *nodes, struct node_list *list);
/* Follows a row of /v1/watch. Returns false if its node is not in the copy. */
bool nodes_apply(struct nodes *nodes, struct cms_row *row);
/* Says that the copy reflects all changes up to this one. */
void nodes_reach(struct nodes *nodes, int64_t change);

const struct inventory *nodes_inventory(const struct nodes *nodes);
struct node_facts nodes_facts(const struct nodes *nodes, size_t number);
size_t nodes_count_out(const struct nodes *nodes);

void nodes_hold(struct nodes *nodes, const char *name);
/* Ends one hold, once the copy reflects the change; 0 ends it now. */
void nodes_release(struct nodes *nodes, const char *name, int64_t change);

#endif
