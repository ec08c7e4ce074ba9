/* routes.h - the handlers of the routes for nodes. Their context is a struct mirror. */
#ifndef STATED_NODES_ROUTES_H
#define STATED_NODES_ROUTES_H

#include "stated/answer.h"
#include "stated/nodes/table.h"

void route_nodes(struct http_request *request, void *context);
void route_node_history(struct http_request *request, void *context);
void route_watch(struct http_request *request, void *context);
void route_node_set(struct http_request *request, void *context);
void route_node_clear(struct http_request *request, void *context);
void route_node_note(struct http_request *request, void *context);
void route_node_import(struct http_request *request, void *context);

/* Under ledger_lock(): the nodes of the parameters "nodes", or all if there is none. The caller frees the
 * items. With warn, names that the inventory lacks put a warning in the answer. */
int route_select_nodes(struct answer *answer, const struct node_table *table, bool warn,
                       struct node_numbers *numbers, struct cms_error *err);

#endif
