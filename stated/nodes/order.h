/* order.h - the JSON body of a request to set, clear or annotate nodes. Errors: EINVAL. */
#ifndef STATED_NODES_ORDER_H
#define STATED_NODES_ORDER_H

#include "stated/nodes/opinion.h"

#include <jansson.h>

enum order_kind {
    ORDER_SET,
    ORDER_CLEAR,
    ORDER_NOTE
};

/* Texts are clean, and NULL if absent. */
struct order {
    enum order_kind kind;
    const char *nodes, *source; /* never NULL */
    const char *reason, *evidence, *note;
    enum node_state state; /* unknown if absent */
    struct buffer attrs;   /* a patch for node_attrs_merge() */
    const char *type;      /* given among the attributes */
    bool sets_facts;
    json_t *body;
};

/* Release the order even after a failure. */
int order_read(struct order *order, enum order_kind kind, struct span body, struct cms_error *err);
void order_release(struct order *order);

#endif
