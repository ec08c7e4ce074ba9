/* tls_client.h - the client's side of TLS, over a socket that never blocks. The server's certificate and name
 * are always verified. Threads: a client may be shared; one at a time for each session. */
#ifndef LIB_TLS_CLIENT_H
#define LIB_TLS_CLIENT_H

#include "common/client_settings.h"
#include "common/span.h"

#include <sys/types.h>

struct tls_client;
struct tls_session;

/* Loads OpenSSL and reads the files. Without a ca_file it trusts the system's authorities. */
struct tls_client *tls_client_create(const struct client_tls *files, struct cms_error *err);
void tls_client_destroy(struct tls_client *client);

/* How a session reaches its socket. They behave as send() and recv() do. */
struct tls_wire {
    ssize_t (*send)(void *context, struct span bytes);
    ssize_t (*receive)(void *context, char *bytes, size_t size);
    void *context;
};

/* host is the name or address that the certificate must hold. The first send shakes hands. */
struct tls_session *tls_session_open(struct tls_client *client, const char *host, struct tls_wire wire,
                                     struct cms_error *err);
void tls_session_close(struct tls_session *session);

/* Each returns how many bytes it moved, or -1. With errno EAGAIN, the wire's last call would have blocked. */
ssize_t tls_session_send(struct tls_session *session, struct span bytes, struct cms_error *err);
ssize_t tls_session_receive(struct tls_session *session, char *bytes, size_t size, struct cms_error *err);

#endif
