/* node_row.h - a node's names, from its row in an answer of cms_nodes(). */
#ifndef TRIGGERS_NODE_ROW_H
#define TRIGGERS_NODE_ROW_H

#include "common/inventory.h"

#include <cms/stream.h>

/* Returns as inventory_add() does. */
int node_row_add_names(struct inventory *inventory, struct cms_row *row, struct cms_error *err);

#endif
