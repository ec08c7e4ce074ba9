/* nodes.h - the nodes as a part of the ledger, for the daemon's other parts. */
#ifndef STATED_NODES_NODES_H
#define STATED_NODES_NODES_H

#include "common/inventory.h"
#include "stated/ledger/ledger.h"

extern const struct ledger_part nodes_part;

/* memory is ledger_memory() or change_memory() of nodes_part. A node's id in the tables is its number in the
 * inventory plus one, for good. */
const struct inventory *nodes_inventory(const void *memory);

/* What a trusted event says of some nodes. The texts may be any bytes. */
struct node_event {
    const char *nodes;  /* a node set */
    const char *source; /* scheduler, hardware, agent or trigger:NAME; never admin */
    struct span state;  /* up, suspect, drain, down or maint */
    struct span reason, set_by;
    struct span evidence; /* the line */
    int64_t time;
    bool imported;   /* it only adds history */
    bool adds_nodes; /* nodes that the inventory lacks are added, not skipped */
};

/* Sets the source's opinion, as a part of a change that may hold any number of events. One that is older than
 * the source's last word only adds history, and one that was seen before does nothing.
 * EINVAL means a bad event: it has done nothing, and the change may go on. */
int nodes_take_event(struct change *change, const struct node_event *event, struct cms_error *err);

/* Under ledger_lock(): the state that a source gives a node, by its number in the inventory, or NULL. Its
 * reason, which may be "", goes to *reason. */
const char *nodes_opinion(const void *memory, size_t node, const char *source, const char **reason);

#endif
