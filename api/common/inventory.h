/* inventory.h - the names of a cluster's nodes, and which node any spelling stands for.
 * Nodes are numbered from 0 as they are added, and are never removed.
 * Threads: calls that take a const inventory may run side by side. */
#ifndef COMMON_INVENTORY_H
#define COMMON_INVENTORY_H

#include "common/nodeset.h"

/* An empty span is absent. */
struct node_names {
    struct span name;
    struct span cname;                  /* a c-name or xname */
    int64_t nid;                        /* or -1 */
    struct span aliases;                /* separated by commas */
    struct span cabinet, chassis, slot; /* where empty, inventory_add() takes them from the cname or name */
};

struct inventory;

struct inventory *inventory_create(void);
void inventory_destroy(struct inventory *inventory);

/* Returns the new node's number. Fails, changing nothing, if one of its names already stands for another
 * node. */
int inventory_add(struct inventory *inventory, const struct node_names *names, struct cms_error *err);

size_t inventory_count(const struct inventory *inventory);
/* The spans last until the next inventory_add(), and each is followed by a NUL. */
struct node_names inventory_names(const struct inventory *inventory, size_t node);
/* For grouping: a chassis or slot that is only a number, as in every rack, follows the places above: R12/1/4.
 */
struct node_names inventory_whole_names(const struct inventory *inventory, size_t node);

/* The node that a host stands for, or -1: by its name, an alias, its cname or nidNNNNN, in any letter case.
 * Failing those, by the part before the first dot, unless the host is an address. A node whose name or alias
 * is an FQDN also answers to the short form, unless another node has that too. Takes tens of nanoseconds. */
int inventory_find(const struct inventory *inventory, struct span host);

/* Calls visit with each spelling, in lower case, that inventory_find() knows whole for a node. */
void inventory_visit_spellings(const struct inventory *inventory, size_t node,
                               void (*visit)(struct span spelling, void *context), void *context);

/* Adds to names the canonical name of each node of a node set, in which a cabinet, chassis or slot stands for
 * its nodes, and a bare number for the node with that nid. The set's operators work on nodes, not on
 * spellings. What stands for no node goes through the operators as a name, and then to unknown as it was
 * written. */
int inventory_expand(const struct inventory *inventory, const char *expression, struct nodeset *names,
                     struct nodeset *unknown, struct cms_error *err);

/* As inventory_expand(), but fails if any name stands for no node, even one that "!" or "&" would drop: for a
 * change, where a misspelt exception must not go unnoticed. */
int inventory_expand_known(const struct inventory *inventory, const char *expression, struct nodeset *names,
                           struct cms_error *err);

/* Fills those of a cabinet, chassis and slot that are empty, as inventory_add() does. */
void inventory_complete_places(const struct node_names *names, struct span places[3]);

/* The number in nid00017, with any count of zeros and in any letter case; else -1. */
int64_t nid_of_name(struct span name);

/* The cabinet, chassis and slot that a c-name or xname spells out: c4-2, c4-2c0 and c4-2c0s2 for c4-2c0s2n0.
 * They lie in cname, and are empty as far as it is not one. */
void place_of_cname(struct span cname, struct span *cabinet, struct span *chassis, struct span *slot);

#endif
