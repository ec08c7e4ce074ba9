/* http_exchange.h - the event loop's side of a request, from its arrival until its answer has left.
 * Threads: the loop's alone. */
#ifndef SERVER_HTTP_EXCHANGE_H
#define SERVER_HTTP_EXCHANGE_H

#include "server/http_connections.h"
#include "server/workers.h"

#include <event2/http.h>

/* The caller sets the first four members and zeroes the rest. */
struct http_exchanges {
    struct http_router *router;
    struct http_connections *connections;
    struct workers *workers;
    struct timeval idle_timeout;

    struct http_exchange *open;
    size_t body_bytes; /* of the large requests among them */
    bool halted;
};

/* For evhttp_set_allowed_methods(). */
ev_uint16_t http_exchanges_methods(void);
/* The callback for evhttp_set_gencb(), with a struct http_exchanges. */
void http_exchanges_begin(struct evhttp_request *incoming, void *context);
/* Asks the running handlers to return, and refuses further requests. */
void http_exchanges_halt(struct http_exchanges *exchanges);
/* Cuts off the answers that have not left. No handler may be running. */
void http_exchanges_drop(struct http_exchanges *exchanges);

#endif
