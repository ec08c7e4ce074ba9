/* routes.h - records that arrive through the HTTP API, as doc/http.md describes it. */
#ifndef LOGMGR_INPUT_ROUTES_H
#define LOGMGR_INPUT_ROUTES_H

#include "logmgr/join/roster.h"
#include "logmgr/journal/journal.h"
#include "server/http.h"

/* POST /v1/log. The rosters, which may be NULL, know the aliases of an agent's node. */
void route_log(struct journal *journal, struct roster_keeper *rosters, struct http_request *request);
/* POST /v1/import */
void route_import(struct journal *journal, struct http_request *request);

#endif
