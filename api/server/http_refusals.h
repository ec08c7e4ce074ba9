/* http_refusals.h - JSON errors for requests that never reach the router, in place of evhttp's HTML pages. */
#ifndef SERVER_HTTP_REFUSALS_H
#define SERVER_HTTP_REFUSALS_H

#include <event2/buffer.h>
#include <event2/bufferevent.h>

enum {
    HTTP_DEFAULT_BODY_MIB = 8,
    HTTP_MAX_HEADERS_SIZE = 1 << 20 /* the request line too, which may hold a long node list */
};

/* Takes the output of a new connection's socket bufferevent, and borrows the limit on bodies. */
void http_refusals_rewrite(struct evbuffer *output, int *max_body_mib);
/* The last words to a connection that is about to be closed: a 503, if it can take one at once. */
void http_refusals_send_busy(struct bufferevent *stream, const char *cause);

#endif
