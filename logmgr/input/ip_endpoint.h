/* ip_endpoint.h - the IP addresses that an input listens on, and those of its senders. */
#ifndef LOGMGR_INPUT_IP_ENDPOINT_H
#define LOGMGR_INPUT_IP_ENDPOINT_H

#include "common/error.h"

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/socket.h>

enum {
    IP_ENDPOINTS_MAX = 8
};

union ip_endpoint {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

struct ip_endpoints {
    union ip_endpoint items[IP_ENDPOINTS_MAX];
    size_t count;
    int port;
    bool ipv6_is_optional;
};

/* address is an IP address, a host name, "*" for every address or NULL for loopback. */
int ip_endpoints_resolve(struct ip_endpoints *endpoints, const char *address, int port,
                         struct cms_error *err);
/* Without an optional IPv6 address, if this machine has no IPv6. */
struct ip_endpoints ip_endpoints_usable(const struct ip_endpoints *endpoints);
bool ip_endpoints_overlap(const struct ip_endpoints *a, const struct ip_endpoints *b);

/* A socket that does not block, for SOCK_DGRAM or SOCK_STREAM, ready to receive or accept. */
int ip_endpoint_listen(const union ip_endpoint *endpoint, int type, struct cms_error *err);
/* Gives the longest queue of new connections to a socket that a library has made to listen there. */
void ip_endpoint_widen_backlog(const union ip_endpoint *endpoint, int descriptor_limit);
/* Says that listening on the endpoint failed. Returns -1. */
int ip_endpoint_fail(const union ip_endpoint *endpoint, int errnum, struct cms_error *err);
/* The address alone. An IPv4-mapped one shows as IPv4. */
void ip_endpoint_format(const union ip_endpoint *endpoint, char text[INET6_ADDRSTRLEN]);

#endif
