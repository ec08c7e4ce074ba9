/* http_sockets.h - the listening sockets of the HTTP API. */
#ifndef SERVER_HTTP_SOCKETS_H
#define SERVER_HTTP_SOCKETS_H

#include "common/endpoint.h"

#include <sys/types.h>

struct http_socket {
    int fd;     /* non-blocking */
    char *path; /* of a Unix socket, else NULL */
    ino_t inode;
    bool is_tls;
};

/* Zeroed at first. */
struct http_sockets {
    struct http_socket *items;
    size_t count, capacity;
};

/* Adds a socket for each address of the endpoint. A Unix socket is open to every user, and replaces one
 * that nobody listens on. */
int http_sockets_open(struct http_sockets *sockets, const struct endpoint *endpoint, struct cms_error *err);
/* Removes their files too, and leaves the set empty. */
void http_sockets_close(struct http_sockets *sockets);

#endif
