/* routes.h - the lease and the shared state of trigger daemons that stand by for each other.
 * The state is opaque here. It holds commands that those daemons run, so only an admin may touch it. */
#ifndef STATED_STANDBY_ROUTES_H
#define STATED_STANDBY_ROUTES_H

#include "server/http.h"

/* Their context is the mirror. */
void route_trigger_lease(struct http_request *request, void *context);
void route_trigger_state_save(struct http_request *request, void *context);
void route_trigger_state_load(struct http_request *request, void *context);

#endif
