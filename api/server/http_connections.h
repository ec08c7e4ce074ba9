/* http_connections.h - bounds what connections hold before their requests reach a handler.
 * evhttp reads a whole request before anyone is asked who sent it. So strangers, who have shown no valid
 * credentials yet, share a small room of their own, and can crowd out only each other.
 * Threads: the loop's alone, but for the counts. */
#ifndef SERVER_HTTP_CONNECTIONS_H
#define SERVER_HTTP_CONNECTIONS_H

#include "server/http_router.h"

#include <event2/bufferevent.h>
#include <event2/http.h>

struct http_connections;
struct http_connection;

struct http_connections *http_connections_create(struct event_base *base);
/* Before the first connection. The router must outlive the last. */
void http_connections_set_router(struct http_connections *all, struct http_router *router);
/* After evhttp_free(). NULL is fine. */
void http_connections_destroy(struct http_connections *all);

/* Takes note of a stream that evhttp is about to make a connection of. */
void http_connections_admit(struct http_connections *all, struct bufferevent *stream);
/* Closes some strangers' connections that are not brand new, for their descriptors. */
void http_connections_shed(struct http_connections *all);
/* Whether new TLS connections should wait. If so, call make_tls_room every tenth of a second. */
bool http_connections_lack_tls_room(const struct http_connections *all);
void http_connections_make_tls_room(struct http_connections *all);
/* From any thread: how many are open, and how many were closed to keep a limit. */
json_t *http_connections_status(struct http_connections *all);

/* A whole request has come. Until it rests, the connection is never closed from here. */
struct http_connection *http_connection_take(struct http_connections *all, struct evhttp_connection *link);
/* In place of evhttp_connection_set_closecb(). After the call, the connection is gone. on_close may be NULL.
 */
void http_connection_watch(struct http_connection *connection, void (*on_close)(void *context),
                           void *context);
/* Its answer is complete, though perhaps not sent. */
void http_connection_rest(struct http_connection *connection, bool caller_is_known);

#endif
