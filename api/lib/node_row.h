/* node_row.h - a node's names, from its row in an answer of cms_nodes().
 * Inline, so that libcms itself does not link the inventory. */
#ifndef LIB_NODE_ROW_H
#define LIB_NODE_ROW_H

#include "common/inventory.h"

#include <cms/stream.h>

/* Returns as inventory_add() does. */
static inline int node_row_add_names(struct inventory *inventory, struct cms_row *row, struct cms_error *err)
{
    struct buffer aliases = { 0 };
    const char *alias;

    for (size_t i = 0; (alias = cms_row_item_text(row, "aliases", i)); i++)
        buffer_printf(&aliases, "%s%s", i ? "," : "", alias);
    const struct node_names names = {
        .name = span_of(cms_row_text(row, "name")),
        .cname = span_of(cms_row_text(row, "cname")),
        .nid = cms_row_text(row, "nid") ? cms_row_number(row, "nid") : -1,
        .aliases = buffer_span(&aliases),
        .cabinet = span_of(cms_row_text(row, "cabinet")),
        .chassis = span_of(cms_row_text(row, "chassis")),
        .slot = span_of(cms_row_text(row, "slot")),
    };
    int number = inventory_add(inventory, &names, err);
    buffer_release(&aliases);
    return number;
}

#endif
