/* forward.h - passing requests about nodes, jobs and reservations on to a state mirror, so that one address
 * serves a script. Threads: any number may forward at once. */
#ifndef LOGMGR_FORWARD_H
#define LOGMGR_FORWARD_H

#include "common/client_settings.h"
#include "server/http.h"

struct forwarder;

/* Borrows the addresses. Above a relay are its parents, and above a manager, which has none, the mirrors. */
struct forwarder *forwarder_create(const struct client_settings *settings, struct endpoints parents);
void forwarder_destroy(struct forwarder *forwarder);
struct service *forwarder_above(struct forwarder *forwarder);

/* Answers with what the first mirror that can says, as it says it, and in the caller's name. */
void forward_request(struct forwarder *forwarder, struct http_request *request);

#endif
