/* http_refusals.h - turns the HTML pages with which evhttp refuses a malformed request into JSON errors. */
#ifndef SERVER_HTTP_REFUSALS_H
#define SERVER_HTTP_REFUSALS_H

#include <event2/buffer.h>

enum {
    HTTP_DEFAULT_BODY_MIB = 8,
    HTTP_MAX_HEADERS_SIZE = 1 << 20 /* the request line too, which may hold a long node list */
};

/* Takes the output of a new connection's socket bufferevent, and borrows the limit on bodies. */
void http_refusals_rewrite(struct evbuffer *output, int *max_body_mib);

#endif
