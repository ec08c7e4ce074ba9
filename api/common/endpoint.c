#include "common/endpoint.h"

#include "common/units.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define UNIX_PREFIX "unix:"
#define TLS_PREFIX "https://"
#define PLAIN_PREFIX "http://"

static int parse_unix(const char *path, const char *folder, struct endpoint *endpoint, struct cms_error *err)
{
    bool joined = folder && *path != '/';

    if (!*path)
        return cms_error_set(err, EINVAL, "the address 'unix:' has no path");
    int len = snprintf(endpoint->text, sizeof(endpoint->text), UNIX_PREFIX "%s%s%s", joined ? folder : "",
                       joined ? "/" : "", path);
    if (len < 0 || (size_t)len >= sizeof(endpoint->text))
        return cms_error_set(err, ENAMETOOLONG, "the path of 'unix:%.64s...' is too long", path);
    endpoint->is_unix = true;
    return 0;
}

/* The host without its brackets, or the empty span if it is malformed. */
static struct span find_host(const char *text, const char *colon)
{
    size_t len = (size_t)(colon - text);

    if (*text != '[')
        return span_make(text, strcspn(text, ":/[] \t") == len ? len : 0);
    return span_make(text + 1, colon[-1] == ']' && strcspn(text + 1, "/[] \t") == len - 2 ? len - 2 : 0);
}

/* Takes HOST:PORT out of what may be a URL. */
static void find_authority(const char *text, char *authority, size_t size)
{
    struct span whole = span_make(text, strlen(text));
    const char *scheme = span_starts_with(whole, TLS_PREFIX)     ? TLS_PREFIX
                         : span_starts_with(whole, PLAIN_PREFIX) ? PLAIN_PREFIX
                                                                 : "";
    size_t len = strlen(text += strlen(scheme));

    if (*scheme && len && text[len - 1] == '/')
        len--;
    snprintf(authority, size, "%.*s", len < size ? (int)len : 0, text);
}

static int parse_inet(const char *text, struct endpoint *endpoint, struct cms_error *err)
{
    char authority[sizeof(endpoint->host) + 16];

    find_authority(text, authority, sizeof(authority));
    const char *colon = strrchr(authority, ':');
    struct span host = colon ? find_host(authority, colon) : span_of(NULL);
    int64_t port;

    if (!host.len || host.len >= sizeof(endpoint->host))
        return cms_error_set(err, EINVAL,
                             "'%.64s' is not an address: write unix:PATH, HOST:PORT or [IPV6]:PORT, with "
                             "https:// in front for TLS",
                             text);
    if (units_parse_number(colon + 1, 1, UINT16_MAX, &port, NULL) < 0)
        return cms_error_set(err, EINVAL, "the port of '%.64s' is not a number from 1 to 65535", text);
    memcpy(endpoint->host, host.data, host.len);
    snprintf(endpoint->port, sizeof(endpoint->port), "%u", (uint16_t)port);
    endpoint->is_tls = span_starts_with(span_of(text), TLS_PREFIX);
    snprintf(endpoint->text, sizeof(endpoint->text), "%s%s", endpoint->is_tls ? TLS_PREFIX : "", authority);
    return 0;
}

int endpoint_parse(const char *text, const char *folder, struct endpoint *endpoint, struct cms_error *err)
{
    memset(endpoint, 0, sizeof(*endpoint));
    if (strncmp(text, UNIX_PREFIX, strlen(UNIX_PREFIX)) == 0)
        return parse_unix(text + strlen(UNIX_PREFIX), folder, endpoint, err);
    return parse_inet(text, endpoint, err);
}

const char *endpoint_path(const struct endpoint *endpoint)
{
    return endpoint->text + strlen(UNIX_PREFIX);
}

const char *endpoint_authority(const struct endpoint *endpoint)
{
    return endpoint->text + (endpoint->is_tls ? strlen(TLS_PREFIX) : 0);
}

int endpoints_read(const config_setting_t *setting, struct config_texts texts, struct endpoints *endpoints,
                   struct cms_error *err)
{
    struct cms_error cause;

    if (!texts.count)
        return config_fail(setting, err, "at least one address is needed");
    struct endpoint *items = config_alloc(setting, texts.count, sizeof(*items), err);
    if (!items)
        return -1;
    for (size_t i = 0; i < texts.count; i++) {
        if (endpoint_parse(texts.items[i], config_folder(setting), &items[i], &cause) < 0)
            return config_fail(setting, err, "%s", cause.text);
        for (size_t j = 0; j < i; j++)
            if (strcmp(items[i].text, items[j].text) == 0)
                return config_fail(setting, err, "the address '%s' is listed twice", texts.items[i]);
    }
    *endpoints = (struct endpoints){ items, texts.count };
    return 0;
}

/* Names a socket by a descriptor of its folder, which makes any path short. Returns that descriptor. */
static int shorten(const char *path, struct sockaddr_un *address)
{
    const char *name = strrchr(path, '/');
    char folder[PATH_MAX];

    if (name && name - path < PATH_MAX - 1) {
        snprintf(folder, sizeof(folder), "%.*s/", (int)(name - path), path);
        int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (fd < 0)
            return -1;
        int len = snprintf(address->sun_path, sizeof(address->sun_path), "/proc/self/fd/%d%s", fd, name);
        if (len > 0 && (size_t)len < sizeof(address->sun_path))
            return fd;
        close(fd);
    }
    errno = ENAMETOOLONG;
    return -1;
}

static int attach(int fd, const char *path, bool as_server)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    const struct sockaddr *generic = (const struct sockaddr *)&address;
    int folder = -1;

    if (strlen(path) < sizeof(address.sun_path))
        memcpy(address.sun_path, path, strlen(path));
    else if ((folder = shorten(path, &address)) < 0)
        return -1;
    int result = as_server ? bind(fd, generic, sizeof(address)) : connect(fd, generic, sizeof(address));
    int saved_errno = errno;
    if (folder >= 0)
        close(folder);
    errno = saved_errno;
    return result;
}

int endpoint_bind_unix(int fd, const char *path)
{
    return attach(fd, path, true);
}

int endpoint_connect_unix(int fd, const char *path)
{
    return attach(fd, path, false);
}
