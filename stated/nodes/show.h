/* show.h - nodes and their history as the JSON of the HTTP API. */
#ifndef STATED_NODES_SHOW_H
#define STATED_NODES_SHOW_H

#include "common/string_table.h"
#include "stated/nodes/history.h"

/* These open an object and leave it open. */
void show_node(struct buffer *out, const struct node *node);
void show_history_row(struct buffer *out, const struct history_row *row);
/* Appends the members "count" and "nodes". */
void show_nodeset(struct buffer *out, const struct nodeset *names);

/* Nodes gathered by state and reason. Zeroed at first. The nodes must outlive it. */
struct node_groups {
    struct string_table keys;
    struct node_group *items;
    size_t count, capacity;
};

void node_groups_add(struct node_groups *groups, const struct node *node);
/* The worst first, then the largest. Nothing may be added afterwards. */
void node_groups_sort(struct node_groups *groups);
/* Opens an object and leaves it open. */
void node_groups_show(struct buffer *out, const struct node_groups *groups, size_t index);
void node_groups_release(struct node_groups *groups);

#endif
