/* node_state.h - the states of a node. */
#ifndef COMMON_NODE_STATE_H
#define COMMON_NODE_STATE_H

#include "common/error.h"
#include "common/span.h"

/* From best to worst, after that of a node of which no source has an opinion. */
enum node_state {
    NODE_UNKNOWN,
    NODE_UP,
    NODE_SUSPECT,
    NODE_DRAIN,
    NODE_DOWN,
    NODE_MAINT,
    NODE_STATES
};

const char *node_state_name(enum node_state state);
/* In any letter case. Returns the state, or -1 with EINVAL. */
int node_state_parse(struct span word, struct cms_error *err);

#endif
