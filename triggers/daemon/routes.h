/* routes.h - the daemon's part of the HTTP API, as doc/http-triggers.md describes it. state is the daemon. */
#ifndef TRIGGERS_DAEMON_ROUTES_H
#define TRIGGERS_DAEMON_ROUTES_H

#include "server/http.h"
#include "server/report.h"

void route_triggers(struct http_request *request, void *state);
/* The answer to a reload that has succeeded. */
void route_trigger_reloaded(struct http_request *request, void *state);
void route_trigger_mute(struct http_request *request, void *state);
void routes_add_status(void *state, json_t *status, json_t *problems);
void routes_add_problem(json_t *problems, const struct outage *outage);

#endif
