/* followers.h - applying the events in each manager's journal, on the mirror that holds the lease.
 * Threads: a thread for each manager. All calls are thread-safe. */
#ifndef STATED_FOLLOW_FOLLOWERS_H
#define STATED_FOLLOW_FOLLOWERS_H

#include "server/http.h"

#define EVENTS_LEASE "events"

struct mirror;
struct followers;

struct followers *followers_start(struct mirror *mirror);
/* After database_shut_down(). NULL is fine. */
void followers_stop(struct followers *all);
void followers_add_status(struct followers *all, json_t *status, json_t *problems);

/* On the lease's holder: waits a few seconds at most, until the memory reflects all that the managers have
 * acknowledged. Those that do not answer are passed over. */
bool followers_catch_up(struct followers *followers);

/* GET /v1/sync. Its context is the mirror. */
void route_sync(struct http_request *request, void *context);

#endif
