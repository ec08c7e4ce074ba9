/* connection.h - one sender's TCP or TLS connection: its bytes become records in the input's batch.
 * An idle connection holds no buffer, only the start of an unfinished frame, if there is one. */
#ifndef LOGMGR_INPUT_CONNECTION_H
#define LOGMGR_INPUT_CONNECTION_H

#include "logmgr/input/input.h"

enum {
    CONNECTION_READ_SIZE = 256 << 10,
    CONNECTION_WORKSPACE = FRAMER_LEFTOVER_MAX + CONNECTION_READ_SIZE,
};

struct connection {
    int fd;
    SSL *ssl; /* set by the owner before the first read, for TLS */
    struct framer framer;
    char *leftover;
    size_t leftover_len;
    struct sender sender;
    char origin[sizeof("tcp:") + INET6_ADDRSTRLEN];
};

enum connection_state {
    CONNECTION_BUSY, /* it gave some bytes */
    CONNECTION_WANTS_READ,
    CONNECTION_WANTS_WRITE,
    CONNECTION_ENDED,
};

/* Takes over fd. The struct starts zeroed, and must not move. */
void connection_open(struct connection *connection, const struct input *input, int fd,
                     const union ip_endpoint *peer);
/* Reads once, so that one sender cannot starve the others. workspace has CONNECTION_WORKSPACE bytes. */
enum connection_state connection_read(struct connection *connection, struct input *input, char *workspace);
/* Makes what it can of the leftover, knowing what comes after it. */
void connection_flush(struct connection *connection, struct input *input, enum framer_future future);
bool connection_is_in_handshake(const struct connection *connection);
void connection_close(struct connection *connection);

#endif
