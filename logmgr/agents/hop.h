/* hop.h - a manager's or relay's part in doc/http-agent.md: it gathers the beats and results of those below
 * it, reports them upwards about once a second, and passes tasks down. Thread-safe. */
#ifndef LOGMGR_AGENTS_HOP_H
#define LOGMGR_AGENTS_HOP_H

#include "common/inventory.h"
#include "lib/call.h"
#include "server/http.h"

struct hop;

/* Borrows above. If that is mirrored, each of its daemons gets every report. Otherwise they are a relay's
 * parents, and one that answers does. */
struct hop *hop_start(const struct service *above, struct cms_error *err);
/* For the daemon's stop_intake. */
void hop_close(struct hop *hop);
/* NULL is fine. */
void hop_stop(struct hop *hop);

/* POST /v1/agents. inventory, which may be NULL, has the aliases by which an agent may name its node. */
void hop_serve(struct hop *hop, const struct inventory *inventory, struct http_request *request);
void hop_add_status(struct hop *hop, json_t *status, json_t *problems);

#endif
