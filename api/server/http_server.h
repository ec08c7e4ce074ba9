/* http_server.h - the life of a daemon's HTTP server. One thread makes these calls, in the order below.
 * The process must ignore SIGPIPE. */
#ifndef SERVER_HTTP_SERVER_H
#define SERVER_HTTP_SERVER_H

#include "common/endpoint.h"
#include "server/http_router.h"
#include "server/tls.h"

struct http_server;

struct http_limits {
    size_t max_threads;
    int64_t idle_timeout; /* for a connection that owes us a request, or the rest of one */
    int max_body_mib;     /* 0 is the default */
};

/* Listens at once, but connections wait until the server starts. */
struct http_server *http_server_create(struct endpoints endpoints, struct http_limits limits,
                                       struct cms_error *err);
/* Takes over the context, for new connections. A server with https endpoints needs one before it starts, and
 * may be given another at any time. */
void http_server_set_tls(struct http_server *server, SSL_CTX *context);
/* The router must outlive the server. */
int http_server_start(struct http_server *server, struct http_router *router, struct cms_error *err);
/* From any thread, while handlers may run. */
json_t *http_server_status(struct http_server *server, json_t *problems);
/* Closes the listening sockets and asks every handler to return. Returns whether they all did within
 * timeout (microseconds). */
bool http_server_halt(struct http_server *server, int64_t timeout);
/* Halts the server if need be, waits for the handlers, and gives their answers a moment to leave.
 * NULL is fine. */
void http_server_destroy(struct http_server *server);

#endif
