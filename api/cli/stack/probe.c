#include "cli/stack/probe.h"

#include "common/buffer.h"
#include "common/endpoint.h"

#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    TRY_SECONDS = 5,
    READ_BYTES = 4096,
    STATUS_MAX_BYTES = 1 << 20,
};

/* Sends the request, and reads until the server closes or enough has come. */
static void exchange(const char *path, const char *request, size_t enough, struct buffer *reply)
{
    struct timeval timeout = { .tv_sec = TRY_SECONDS };
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    char part[READ_BYTES];
    ssize_t len;

    if (fd < 0)
        return;
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
    if (endpoint_connect_unix(fd, path) == 0 && send(fd, request, strlen(request), MSG_NOSIGNAL) >= 0)
        while (buffer_len(reply) < enough && (len = read(fd, part, sizeof(part))) > 0)
            buffer_add(reply, part, len);
    close(fd);
}

/* MariaDB listens early, but greets only once it takes queries. */
enum probe_result probe_database(const char *socket)
{
    struct buffer greeting = { 0 };

    exchange(socket, "", 1, &greeting);
    enum probe_result result = buffer_len(&greeting) ? PROBE_READY : PROBE_SILENT;
    buffer_release(&greeting);
    return result;
}

/* Not through libcms: the client settings may name other managers than this stack's. */
json_t *probe_status(const char *socket)
{
    struct buffer reply = { 0 };

    exchange(socket, "GET /v1/status HTTP/1.0\r\nHost: cms\r\n\r\n", STATUS_MAX_BYTES, &reply);
    const char *body = strchr(buffer_text(&reply), '{');
    json_t *status = body ? json_loads(body, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    buffer_release(&reply);
    return status;
}

enum probe_result probe_daemon(const char *socket)
{
    json_t *status = probe_status(socket), *store = json_object_get(status, "store");
    bool away =
        json_is_false(json_object_get(store, "connected")) || json_is_true(json_object_get(status, "stale"));
    enum probe_result result = !status ? PROBE_SILENT : away ? PROBE_NO_DATABASE : PROBE_READY;

    if (json_is_true(json_object_get(store, "schema_too_new")))
        result = PROBE_SCHEMA_TOO_NEW;
    json_decref(status);
    return result;
}
