/* node.h - one node at one moment. A node never changes: an edit makes another.
 * Ownership: nodes are counted references, so a reader can keep some after it lets the ledger go. */
#ifndef STATED_NODES_NODE_H
#define STATED_NODES_NODE_H

#include "common/inventory.h"
#include "stated/nodes/opinion.h"

#include <stdatomic.h>

enum node_text {
    NODE_NAME,
    NODE_CNAME,
    NODE_ALIASES, /* separated by commas */
    NODE_CABINET,
    NODE_CHASSIS,
    NODE_SLOT,
    NODE_TYPE,  /* from here on they are not the inventory's concern */
    NODE_ATTRS, /* as in common/fields.h */
    NODE_TEXTS
};

/* A stored node is these columns: its texts in their order, and three more. */
#define NODE_COLUMNS "name, cname, aliases, cabinet, chassis, slot, type, attrs, id, nid, opinions"
enum {
    NODE_COLUMN_COUNT = NODE_TEXTS + 3
};

struct node_facts {
    const char *texts[NODE_TEXTS]; /* clean; "" is absent */
    int64_t nid;                   /* or -1 */
    uint32_t number;               /* in the inventory: the id less one */
};

struct node {
    struct node_facts facts;
    atomic_uint references;
    uint32_t opinion_count;
    const struct opinion *worst; /* NULL if its state is unknown */
    struct opinion opinions[];
};

/* These copy all that they are given. */
struct node *node_create(const struct node_facts *facts, const struct opinion *opinions, size_t count);
struct node *node_with_opinion(const struct node *node, const struct opinion *opinion);
struct node *node_keep(struct node *node);
/* NULL is fine. */
void node_drop(struct node *node);

static inline enum node_state node_state(const struct node *node)
{
    return node->worst ? node->worst->state : NODE_UNKNOWN;
}

static inline const struct opinion *node_opinion(const struct node *node, const char *source)
{
    return opinions_find(node->opinions, node->opinion_count, source);
}

struct node_names node_facts_names(const struct node_facts *facts);
/* Whether they differ in a name or place. */
bool node_facts_differ_in_names(const struct node_facts *a, const struct node_facts *b);

/* Each column is followed by a NUL, or has no data. NULL if they are damaged. */
struct node *node_from_columns(const struct span *columns);
/* The column opinions. */
void node_add_stored_opinions(struct buffer *out, const struct node *node);
/* Appends all the columns, each with a NUL, and takes them off again. */
void node_encode(struct buffer *out, const struct node *node);
struct node *node_take_encoded(struct span *rest);

/* Makes out old with the members of patch put in. An empty value removes one. */
void node_attrs_merge(struct buffer *out, struct span old, struct span patch);

#endif
