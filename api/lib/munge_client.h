/* munge_client.h - MUNGE credentials for requests. Thread-safe; waits for the node's munged. */
#ifndef LIB_MUNGE_CLIENT_H
#define LIB_MUNGE_CLIENT_H

#include "common/buffer.h"
#include "common/error.h"

/* A credential's payload: the method and path that it is good for. */
#define MUNGE_PAYLOAD_FORMAT "cms %s %s"

/* Appends an Authorization header. A NULL socket is MUNGE's default. */
int munge_client_add_header(const char *socket, const char *method, const char *path, struct buffer *head,
                            struct cms_error *err);

#endif
