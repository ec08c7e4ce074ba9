/* beats.h - a mirror's dealings with the agents. Every mirror hears their heartbeats and can give them tasks;
 * the one with the lease turns heartbeats and silence into the opinion "agent". Thread-safe. */
#ifndef STATED_BEATS_BEATS_H
#define STATED_BEATS_BEATS_H

#include "server/http.h"
#include "stated/mirror.h"

struct beats *beats_start(const struct mirror *mirror);
/* Before the HTTP server ends. */
void beats_close(struct beats *beats);
/* After database_shut_down(). NULL is fine. */
void beats_stop(struct beats *beats);
void beats_add_status(struct beats *beats, json_t *status);

/* Their context is the mirror. */
void route_agents(struct http_request *request, void *context);
void route_node_task(struct http_request *request, void *context);

#endif
