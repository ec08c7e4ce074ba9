/* http_router.h - takes a request to its handler, if the caller is known and may use the route.
 * Threads: routes are added before the first request; the rest is thread-safe. */
#ifndef SERVER_HTTP_ROUTER_H
#define SERVER_HTTP_ROUTER_H

#include "server/audit.h"
#include "server/token_keeper.h"

struct http_router;

/* Each route runs at most max_running requests at once, so tails cannot crowd out logging or status. */
struct http_router *http_router_create(size_t max_running);
void http_router_destroy(struct http_router *router);

/* Keeps a pointer to the routes. */
void http_router_add(struct http_router *router, const struct http_route *routes, size_t count,
                     void *context);
/* NULL, as at first, serves none. */
void http_router_set_files(struct http_router *router, http_file_server *serve_file);
/* Takes over access, and frees the former one. Needed before the first request. */
void http_router_set_access(struct http_router *router, struct access *access);
/* Borrows them, before the first request. Without a keeper, only the configuration's tokens are known. */
void http_router_set_guards(struct http_router *router, struct token_keeper *tokens, struct audit *audit);
/* Ends the running requests, such as tails, of senders who have lost their token or, with checks_users, role.
 */
void http_router_review(struct http_router *router, bool checks_users);
/* Never waits, so it may say no to a token that is good. */
bool http_router_knows_token(struct http_router *router, struct span token);
/* GET /v1/routes, with the router as its context. */
void route_routes(struct http_request *request, void *context);

/* Answers the request, on the calling thread. */
void http_router_handle(struct http_router *router, struct http_request *request);

#endif
