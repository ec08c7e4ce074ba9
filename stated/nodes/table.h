/* table.h - all nodes in a mirror's memory: what the ledger keeps for nodes_part. */
#ifndef STATED_NODES_TABLE_H
#define STATED_NODES_TABLE_H

#include "stated/nodes/node.h"
#include "stated/nodes/nodes.h"

struct node_table {
    struct node **nodes; /* by number */
    size_t count, capacity;
    size_t state_counts[NODE_STATES];
    struct inventory *inventory;
    uint32_t *by_name; /* all numbers */
    bool names_changed;
};

/* The numbers of some nodes, in name order. */
struct node_numbers {
    uint32_t *items;
    size_t count;
};

/* The nodes of a set that inventory_expand() filled, or all if that is NULL. The caller frees the items. */
struct node_numbers node_table_numbers(const struct node_table *table, const struct nodeset *names);

#endif
