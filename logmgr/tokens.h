/* tokens.h - making, listing and revoking tokens, as doc/http.md describes it. Only their digests are stored.
 * The context of each route is the struct manager. */
#ifndef LOGMGR_TOKENS_H
#define LOGMGR_TOKENS_H

#include "server/http.h"

void route_tokens(struct http_request *request, void *context);
void route_token_create(struct http_request *request, void *context);
void route_token_revoke(struct http_request *request, void *context);

#endif
