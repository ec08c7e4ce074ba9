/* cluster.h - the nodes of a replay, whose states change only by the rules' own actions. */
#ifndef TRIGGERS_REPLAY_CLUSTER_H
#define TRIGGERS_REPLAY_CLUSTER_H

#include "triggers/engine/engine.h"

#include <cms/cms.h>

/* Where the engine's results go. */
struct audience {
    void (*fire)(const struct firing *firing, void *context);
    void (*notice)(const struct record *record, void *context);
    void *context;
};

struct cluster;

/* Every node starts in this state. */
struct cluster *cluster_create(enum node_state state, struct audience audience);
void cluster_destroy(struct cluster *cluster);

/* Adds the nodes of today's inventory. */
int cluster_load(struct cluster *cluster, struct cms *cms, struct cms_error *err);
/* Makes up a node for a name, unless it has one. max_nodes_out does not count such nodes. */
void cluster_invent(struct cluster *cluster, struct span name, const char *type);
const struct inventory *cluster_inventory(const struct cluster *cluster);

/* It borrows the cluster. */
struct engine_world cluster_world(struct cluster *cluster);

#endif
