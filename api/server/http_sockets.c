#include "server/http_sockets.h"

#include "server/memory.h"

#include <errno.h>
#include <libgen.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* Accepted connections inherit these. Probes find a peer that lost power within two minutes. */
static const struct {
    int level, name, value;
} tcp_options[] = {
    { SOL_SOCKET, SO_REUSEADDR, 1 },   { IPPROTO_TCP, TCP_NODELAY, 1 },    { SOL_SOCKET, SO_KEEPALIVE, 1 },
    { IPPROTO_TCP, TCP_KEEPIDLE, 60 }, { IPPROTO_TCP, TCP_KEEPINTVL, 10 }, { IPPROTO_TCP, TCP_KEEPCNT, 6 },
};

static int open_stream(int family)
{
    return socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static int close_failed(int fd)
{
    int saved_errno = errno;

    close(fd);
    errno = saved_errno;
    return -1;
}

static void add(struct http_sockets *sockets, struct http_socket opened)
{
    sockets->items = memory_grow(sockets->items, sockets->count, &sockets->capacity, sizeof(opened));
    sockets->items[sockets->count++] = opened;
}

static void make_folder_of(const char *path)
{
    char *copy = memory_copy_text(path);
    const char *folder = dirname(copy);

    if (mkdir(folder, 0755) == 0) /* if it fails, bind() tells why */
        chmod(folder, 0755);
    free(copy);
}

static void remove_if_stale(const char *path)
{
    struct stat file;

    if (lstat(path, &file) < 0 || !S_ISSOCK(file.st_mode))
        return;
    int probe = open_stream(AF_UNIX);
    if (probe < 0)
        return;
    if (endpoint_connect_unix(probe, path) < 0 && errno == ECONNREFUSED)
        unlink(path);
    close(probe);
}

static int open_unix(struct http_sockets *sockets, const char *path)
{
    struct stat file;
    int fd = open_stream(AF_UNIX);

    if (fd < 0)
        return -1;
    make_folder_of(path);
    remove_if_stale(path);
    if (endpoint_bind_unix(fd, path) < 0) {
        if (errno == EADDRINUSE && lstat(path, &file) == 0 && !S_ISSOCK(file.st_mode))
            errno = EEXIST;
        return close_failed(fd);
    }
    if (listen(fd, SOMAXCONN) < 0 || chmod(path, 0666) < 0 || lstat(path, &file) < 0)
        return close_failed(fd);
    add(sockets, (struct http_socket){ .fd = fd, .path = memory_copy_text(path), .inode = file.st_ino });
    return 0;
}

static int open_tcp(struct http_sockets *sockets, const struct addrinfo *address)
{
    int fd = open_stream(address->ai_family), on = 1;

    if (fd < 0)
        return -1;
    for (size_t i = 0; i < ARRAY_SIZE(tcp_options); i++)
        setsockopt(fd, tcp_options[i].level, tcp_options[i].name, &tcp_options[i].value, sizeof(int));
    if (address->ai_family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof(on));
    if (bind(fd, address->ai_addr, address->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0)
        return close_failed(fd);
    add(sockets, (struct http_socket){ .fd = fd });
    return 0;
}

/* A name on two lines of /etc/hosts resolves to its address twice. */
static bool is_repeat(const struct addrinfo *first, const struct addrinfo *address)
{
    for (; first != address; first = first->ai_next)
        if (span_equal(span_make(first->ai_addr, first->ai_addrlen),
                       span_make(address->ai_addr, address->ai_addrlen)))
            return true;
    return false;
}

/* "localhost" also names ::1 on machines that have no IPv6, so one address that exists is enough. */
static int open_addresses(struct http_sockets *sockets, const struct addrinfo *first)
{
    size_t before = sockets->count;

    for (const struct addrinfo *address = first; address; address = address->ai_next)
        if (!is_repeat(first, address) && open_tcp(sockets, address) < 0 && errno != EAFNOSUPPORT &&
            errno != EADDRNOTAVAIL)
            return -1;
    return sockets->count > before ? 0 : -1;
}

static int fail(const struct endpoint *endpoint, int errnum, const char *cause, struct cms_error *err)
{
    return cms_error_set(err, errnum, "cannot listen on %.180s: %s", endpoint->text, cause);
}

int http_sockets_open(struct http_sockets *sockets, const struct endpoint *endpoint, struct cms_error *err)
{
    struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV }, *addresses;

    if (endpoint->is_unix)
        return open_unix(sockets, endpoint_path(endpoint)) < 0 ? fail(endpoint, errno, strerror(errno), err)
                                                               : 0;
    int failure = getaddrinfo(endpoint->host, endpoint->port, &hints, &addresses);
    if (failure)
        return fail(endpoint, EADDRNOTAVAIL, gai_strerror(failure), err);
    size_t first = sockets->count;
    failure = open_addresses(sockets, addresses) < 0 ? errno : 0;
    for (size_t i = first; i < sockets->count; i++)
        sockets->items[i].is_tls = endpoint->is_tls;
    freeaddrinfo(addresses);
    return failure ? fail(endpoint, failure, strerror(failure), err) : 0;
}

void http_sockets_close(struct http_sockets *sockets)
{
    for (size_t i = 0; i < sockets->count; i++) {
        const struct http_socket *opened = &sockets->items[i];
        struct stat file;
        if (opened->path && lstat(opened->path, &file) == 0 && file.st_ino == opened->inode)
            unlink(opened->path);
        close(opened->fd);
        free(opened->path);
    }
    free(sockets->items);
    *sockets = (struct http_sockets){ 0 };
}
