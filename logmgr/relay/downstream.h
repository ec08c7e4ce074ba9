/* downstream.h - takes the batches of the relays below a manager or relay, each once. Thread-safe. */
#ifndef LOGMGR_RELAY_DOWNSTREAM_H
#define LOGMGR_RELAY_DOWNSTREAM_H

#include "logmgr/relay/upstream.h"
#include "server/http.h"

struct downstream;

/* Borrows both. upstream is NULL at the head. */
struct downstream *downstream_create(struct journal *journal, struct upstream *upstream);
/* NULL is fine. */
void downstream_destroy(struct downstream *downstream);

/* POST /v1/relay, as doc/relays.md describes it. */
void downstream_serve(struct downstream *downstream, struct http_request *request);
/* For cms status: the relays heard since the start. */
json_t *downstream_status(struct downstream *downstream);

#endif
