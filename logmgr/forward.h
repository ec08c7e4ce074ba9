/* forward.h - passing requests about nodes, jobs and reservations on to a state mirror, so that one address
 * serves a script. Threads: any number may forward at once. */
#ifndef LOGMGR_FORWARD_H
#define LOGMGR_FORWARD_H

#include "common/client_settings.h"
#include "server/http.h"

struct forwarder;

/* Borrows the mirrors' addresses. */
struct forwarder *forwarder_create(const struct client_settings *settings);
void forwarder_destroy(struct forwarder *forwarder);
const struct service *forwarder_mirrors(const struct forwarder *forwarder);

/* Answers with what the first mirror that can says, as it says it, and in the caller's name. */
void forward_request(struct forwarder *forwarder, struct http_request *request);

#endif
