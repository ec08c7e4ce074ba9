/* transport.h - one connection to a daemon, as bytes in and out. Nothing here waits, but for a name lookup.
 * Errors: -1 with the cause in err; the caller adds whose connection it was. */
#ifndef LIB_TRANSPORT_H
#define LIB_TRANSPORT_H

#include "common/endpoint.h"
#include "common/error.h"
#include "common/span.h"
#include "lib/credentials.h"

#include <poll.h>
#include <sys/types.h>

/* Neither done nor failed: wait for transport_poll(), then call again. */
enum {
    TRANSPORT_AGAIN = -2
};

struct transport;

/* Starts to connect. The credentials, which must outlive it, are for TLS. */
struct transport *transport_open(const struct endpoint *endpoint, struct credentials *credentials,
                                 struct cms_error *err);
void transport_close(struct transport *transport);

/* Each returns how many bytes it moved. Receiving gives 0 at the end. */
ssize_t transport_send(struct transport *transport, struct span bytes, struct cms_error *err);
ssize_t transport_receive(struct transport *transport, char *bytes, size_t size, struct cms_error *err);

struct pollfd transport_poll(const struct transport *transport);

#endif
