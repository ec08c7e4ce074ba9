/* endpoint.h - the address of a daemon: "unix:PATH", or "HOST:PORT" or "[V6]:PORT" with "https://" in front
 * for TLS. Thread-safe. */
#ifndef COMMON_ENDPOINT_H
#define COMMON_ENDPOINT_H

#include "common/config.h"

#include <limits.h>

/* Plain data, which may be copied. */
struct endpoint {
    char text[PATH_MAX + 8]; /* for messages and comparing: "unix:/absolute/path", or as it was written */
    bool is_unix, is_tls;
    char host[256], port[6]; /* for getaddrinfo(); empty for a Unix socket */
};

struct endpoints {
    const struct endpoint *items;
    size_t count;
};

/* A relative path counts from folder, or stays as it is if that is NULL. */
int endpoint_parse(const char *text, const char *folder, struct endpoint *endpoint, struct cms_error *err);
/* The path of a Unix socket. */
const char *endpoint_path(const struct endpoint *endpoint);
/* HOST:PORT, of any other. */
const char *endpoint_authority(const struct endpoint *endpoint);

/* Parses the texts of a setting, of which there must be at least one. The result lives as long as its file.
 */
int endpoints_read(const config_setting_t *setting, struct config_texts texts, struct endpoints *endpoints,
                   struct cms_error *err);

/* bind() and connect() for Unix sockets, also where the path is too long for sun_path. They set errno. */
int endpoint_bind_unix(int fd, const char *path);
int endpoint_connect_unix(int fd, const char *path);

#endif
