#include "logmgr/input/ip_endpoint.h"

#include <arpa/inet.h>
#include <errno.h>
#include <limits.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static socklen_t endpoint_size(const union ip_endpoint *endpoint)
{
    return endpoint->any.sa_family == AF_INET ? sizeof(endpoint->v4) : sizeof(endpoint->v6);
}

static bool endpoint_is_wildcard(const union ip_endpoint *endpoint)
{
    return endpoint->any.sa_family == AF_INET ? endpoint->v4.sin_addr.s_addr == htonl(INADDR_ANY)
                                              : IN6_IS_ADDR_UNSPECIFIED(&endpoint->v6.sin6_addr);
}

static bool covers(const struct ip_endpoints *endpoints, const union ip_endpoint *other)
{
    for (size_t i = 0; i < endpoints->count; i++) {
        const union ip_endpoint *own = &endpoints->items[i];
        if (own->any.sa_family == other->any.sa_family &&
            (endpoint_is_wildcard(own) || endpoint_is_wildcard(other) ||
             memcmp(&own->any, &other->any, endpoint_size(own)) == 0))
            return true;
    }
    return false;
}

int ip_endpoints_resolve(struct ip_endpoints *endpoints, const char *address, int port, struct cms_error *err)
{
    bool everywhere = address && strcmp(address, "*") == 0;
    struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = everywhere ? AI_PASSIVE : 0 }, *found;
    char service[16];

    snprintf(service, sizeof(service), "%d", port);
    int failure = getaddrinfo(everywhere ? NULL : address, service, &hints, &found);
    if (failure)
        return cms_error_set(err, EINVAL, "bad address '%s': %s", address ? address : "",
                             gai_strerror(failure));
    *endpoints = (struct ip_endpoints){ .port = port };
    for (const struct addrinfo *next = found; next && endpoints->count < IP_ENDPOINTS_MAX;
         next = next->ai_next) {
        union ip_endpoint endpoint = { .v6 = { 0 } };
        memcpy(&endpoint, next->ai_addr, next->ai_addrlen);
        if (!covers(endpoints, &endpoint))
            endpoints->items[endpoints->count++] = endpoint;
        endpoints->ipv6_is_optional |= next->ai_family == AF_INET;
    }
    freeaddrinfo(found);
    return 0;
}

static bool ipv6_address_exists(struct sockaddr_in6 address)
{
    int fd = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd < 0)
        return errno != EAFNOSUPPORT;
    address.sin6_port = 0;
    bool exists = bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0 || errno != EADDRNOTAVAIL;
    close(fd);
    return exists;
}

struct ip_endpoints ip_endpoints_usable(const struct ip_endpoints *endpoints)
{
    struct ip_endpoints usable = { .port = endpoints->port };

    for (size_t i = 0; i < endpoints->count; i++) {
        const union ip_endpoint *endpoint = &endpoints->items[i];
        if (endpoint->any.sa_family == AF_INET || !endpoints->ipv6_is_optional ||
            ipv6_address_exists(endpoint->v6))
            usable.items[usable.count++] = *endpoint;
    }
    return usable;
}

bool ip_endpoints_overlap(const struct ip_endpoints *a, const struct ip_endpoints *b)
{
    for (size_t i = 0; a->port == b->port && i < b->count; i++)
        if (covers(a, &b->items[i]))
            return true;
    return false;
}

int ip_endpoint_fail(const union ip_endpoint *endpoint, int errnum, struct cms_error *err)
{
    char address[INET6_ADDRSTRLEN];
    in_port_t port = endpoint->any.sa_family == AF_INET ? endpoint->v4.sin_port : endpoint->v6.sin6_port;

    ip_endpoint_format(endpoint, address);
    return cms_error_set(err, errnum, "cannot listen on %s port %d: %s", address, ntohs(port),
                         strerror(errnum));
}

int ip_endpoint_listen(const union ip_endpoint *endpoint, int type, struct cms_error *err)
{
    int fd = socket(endpoint->any.sa_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), on = 1;

    if (fd < 0)
        return ip_endpoint_fail(endpoint, errno, err);
    if (endpoint->any.sa_family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof(on));
    if (type == SOCK_STREAM) {
        /* Not for UDP, where it would let two daemons share the port unnoticed. */
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
        /* Connections inherit this. A node that crashes never closes its own. */
        setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on));
    }
    if (bind(fd, &endpoint->any, endpoint_size(endpoint)) < 0 ||
        (type == SOCK_STREAM && listen(fd, INT_MAX) < 0)) {
        ip_endpoint_fail(endpoint, errno, err);
        close(fd);
        return -1;
    }
    return fd;
}

void ip_endpoint_widen_backlog(const union ip_endpoint *endpoint, int descriptor_limit)
{
    for (int fd = 0; fd < descriptor_limit; fd++) {
        union ip_endpoint bound = { .v6 = { 0 } };
        int listens = 0;
        if (getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){ sizeof(listens) }) == 0 &&
            listens && getsockname(fd, &bound.any, &(socklen_t){ sizeof(bound) }) == 0 &&
            memcmp(&bound.any, &endpoint->any, endpoint_size(endpoint)) == 0) {
            listen(fd, INT_MAX);
            return;
        }
    }
}

void ip_endpoint_format(const union ip_endpoint *endpoint, char text[INET6_ADDRSTRLEN])
{
    if (endpoint->any.sa_family == AF_INET)
        inet_ntop(AF_INET, &endpoint->v4.sin_addr, text, INET6_ADDRSTRLEN);
    else if (IN6_IS_ADDR_V4MAPPED(&endpoint->v6.sin6_addr))
        inet_ntop(AF_INET, &endpoint->v6.sin6_addr.s6_addr[12], text, INET6_ADDRSTRLEN);
    else
        inet_ntop(AF_INET6, &endpoint->v6.sin6_addr, text, INET6_ADDRSTRLEN);
}
