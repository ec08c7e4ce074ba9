/* node_states.h - nodes' present states, from the state daemon's tables. Errors are those of database.h. */
#ifndef LOGMGR_JOIN_NODE_STATES_H
#define LOGMGR_JOIN_NODE_STATES_H

#include "common/nodeset.h"
#include "server/database.h"

/* Adds the names of the nodes that are in any of a list of states, such as "down,drain".
 * Fails with EINVAL for a word that is no state. */
int node_states_select(struct database_connection *connection, struct span states, struct nodeset *names,
                       struct cms_error *err);

#endif
