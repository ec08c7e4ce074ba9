#include "lib/transport.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define SOCKET_TYPE (SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC)

struct transport {
    int fd;
    short awaited; /* POLLIN or POLLOUT */
    struct addrinfo *addresses;
    const struct addrinfo *untried; /* NULL once a byte has gone out */
    struct tls_session *tls;        /* NULL without TLS */
};

static int fail(struct cms_error *err)
{
    return cms_error_set(err, errno, "%m");
}

static void close_socket(struct transport *transport)
{
    if (transport->fd >= 0)
        close(transport->fd);
    transport->fd = -1;
}

static int connect_unix(struct transport *transport, const char *path, struct cms_error *err)
{
    transport->fd = socket(AF_UNIX, SOCKET_TYPE, 0);
    if (transport->fd >= 0 && endpoint_connect_unix(transport->fd, path) == 0)
        return 0;
    return errno == EAGAIN ? cms_error_set(err, EAGAIN, "it accepts no more connections") : fail(err);
}

/* The first send tells how the connection went. */
static int connect_next_address(struct transport *transport, struct cms_error *err)
{
    static const int on = 1;

    while (transport->untried) {
        const struct addrinfo *address = transport->untried;
        transport->untried = address->ai_next;
        close_socket(transport);
        transport->fd = socket(address->ai_family, SOCKET_TYPE, 0);
        if (transport->fd < 0)
            continue;
        setsockopt(transport->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
        setsockopt(transport->fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on));
        if (connect(transport->fd, address->ai_addr, address->ai_addrlen) == 0 || errno == EINPROGRESS)
            return 0;
    }
    return fail(err);
}

static int connect_inet(struct transport *transport, const struct endpoint *endpoint, struct cms_error *err)
{
    const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
    int failure = getaddrinfo(endpoint->host, endpoint->port, &hints, &transport->addresses);

    if (failure)
        return failure == EAI_SYSTEM ? fail(err)
                                     : cms_error_set(err, EHOSTUNREACH, "%s", gai_strerror(failure));
    transport->untried = transport->addresses;
    return connect_next_address(transport, err);
}

static ssize_t send_plain(void *context, struct span bytes)
{
    struct transport *transport = context;
    ssize_t sent;

    transport->awaited = POLLOUT;
    while ((sent = send(transport->fd, bytes.data, bytes.len, MSG_NOSIGNAL)) < 0)
        if (errno == EAGAIN || connect_next_address(transport, NULL) < 0)
            return -1;
    transport->untried = NULL;
    return sent;
}

static ssize_t receive_plain(void *context, char *bytes, size_t size)
{
    struct transport *transport = context;

    transport->awaited = POLLIN;
    return recv(transport->fd, bytes, size, 0);
}

static int start_tls(struct transport *transport, const char *host, struct credentials *credentials,
                     struct cms_error *err)
{
    struct tls_client *client = credentials_tls(credentials, err);

    if (client)
        transport->tls =
            tls_session_open(client, host, (struct tls_wire){ send_plain, receive_plain, transport }, err);
    return transport->tls ? 0 : -1;
}

struct transport *transport_open(const struct endpoint *endpoint, struct credentials *credentials,
                                 struct cms_error *err)
{
    struct transport *transport = malloc(sizeof(*transport));

    if (!transport) {
        cms_error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    *transport = (struct transport){ .fd = -1, .awaited = POLLOUT };
    if ((endpoint->is_tls && start_tls(transport, endpoint->host, credentials, err) < 0) ||
        (endpoint->is_unix ? connect_unix(transport, endpoint_path(endpoint), err)
                           : connect_inet(transport, endpoint, err)) < 0) {
        transport_close(transport);
        return NULL;
    }
    return transport;
}

void transport_close(struct transport *transport)
{
    int saved_errno = errno;

    if (transport) {
        tls_session_close(transport->tls);
        close_socket(transport);
        if (transport->addresses)
            freeaddrinfo(transport->addresses);
    }
    free(transport);
    errno = saved_errno;
}

static ssize_t judge(const struct transport *transport, ssize_t moved, struct cms_error *err)
{
    if (moved >= 0)
        return moved;
    return errno == EAGAIN ? TRANSPORT_AGAIN : transport->tls ? -1 : fail(err);
}

ssize_t transport_send(struct transport *transport, struct span bytes, struct cms_error *err)
{
    ssize_t sent =
        transport->tls ? tls_session_send(transport->tls, bytes, err) : send_plain(transport, bytes);

    return judge(transport, sent, err);
}

ssize_t transport_receive(struct transport *transport, char *bytes, size_t size, struct cms_error *err)
{
    ssize_t len = transport->tls ? tls_session_receive(transport->tls, bytes, size, err)
                                 : receive_plain(transport, bytes, size);

    return judge(transport, len, err);
}

struct pollfd transport_poll(const struct transport *transport)
{
    return (struct pollfd){ .fd = transport->fd, .events = transport->awaited };
}
