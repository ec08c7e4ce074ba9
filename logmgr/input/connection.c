#include "logmgr/input/connection.h"

#include "common/clock.h"
#include "server/memory.h"

#include <errno.h>
#include <unistd.h>

#include <openssl/err.h>

void connection_open(struct connection *connection, const struct input *input, int fd,
                     const union ip_endpoint *peer)
{
    char address[INET6_ADDRSTRLEN];

    ip_endpoint_format(peer, address);
    connection->fd = fd;
    connection->sender = input_name_sender(input, address, connection->origin, sizeof(connection->origin));
}

static void take_frames(struct connection *connection, struct input *input, struct span bytes,
                        enum framer_future future)
{
    char *old_leftover = connection->leftover; /* bytes may lie in it */
    int64_t now = clock_now();
    struct frame frame;

    while (framer_next(&connection->framer, &bytes, future, &frame))
        input_add_syslog(input, &connection->sender, frame, now);
    connection->leftover =
        bytes.len ? memcpy(memory_resize(NULL, bytes.len, 1), bytes.data, bytes.len) : NULL;
    connection->leftover_len = bytes.len;
    free(old_leftover);
}

void connection_flush(struct connection *connection, struct input *input, enum framer_future future)
{
    if (connection->leftover_len)
        take_frames(connection, input, span_make(connection->leftover, connection->leftover_len), future);
}

static enum connection_state read_plain(const struct connection *connection, char *bytes, size_t *len)
{
    ssize_t got = read(connection->fd, bytes, CONNECTION_READ_SIZE);

    if (got <= 0)
        return got < 0 && (errno == EAGAIN || errno == EINTR) ? CONNECTION_WANTS_READ : CONNECTION_ENDED;
    *len = (size_t)got;
    return CONNECTION_BUSY;
}

static enum connection_state explain_tls(const struct connection *connection, struct input *input,
                                         bool greeted)
{
    int error = SSL_get_error(connection->ssl, 0);

    if (error == SSL_ERROR_WANT_READ)
        return CONNECTION_WANTS_READ;
    if (error == SSL_ERROR_WANT_WRITE)
        return CONNECTION_WANTS_WRITE;
    if (error == SSL_ERROR_SSL) {
        input->refused += !greeted;
        report_limited("%s: %s %s: %s", input->name, greeted ? "lost" : "refused",
                       connection->sender.host.data, tls_failure(connection->ssl));
    } else if (error == SSL_ERROR_ZERO_RETURN && greeted) {
        SSL_shutdown(connection->ssl); /* RFC 5425 4.4: answer the sender's close */
    }
    return CONNECTION_ENDED;
}

/* Always leaves room for a whole record: epoll cannot see a rest that waits inside OpenSSL. */
static enum connection_state read_tls(const struct connection *connection, struct input *input, char *bytes,
                                      size_t *len)
{
    bool greeted = !connection_is_in_handshake(connection);
    size_t got;

    ERR_clear_error();
    while (CONNECTION_READ_SIZE - *len >= SSL3_RT_MAX_PLAIN_LENGTH) {
        if (!SSL_read_ex(connection->ssl, bytes + *len, CONNECTION_READ_SIZE - *len, &got))
            return explain_tls(connection, input, greeted || *len);
        *len += got;
    }
    return CONNECTION_BUSY;
}

enum connection_state connection_read(struct connection *connection, struct input *input, char *workspace)
{
    char *fresh = workspace + FRAMER_LEFTOVER_MAX, *start = fresh - connection->leftover_len;
    size_t len = 0;
    enum connection_state state =
        connection->ssl ? read_tls(connection, input, fresh, &len) : read_plain(connection, fresh, &len);

    if (!len)
        return state;
    if (connection->leftover_len)
        memcpy(start, connection->leftover, connection->leftover_len);
    take_frames(connection, input, span_make(start, connection->leftover_len + len), FRAMER_MORE);
    return state == CONNECTION_WANTS_READ ? CONNECTION_BUSY : state;
}

bool connection_is_in_handshake(const struct connection *connection)
{
    return connection->ssl && !SSL_is_init_finished(connection->ssl);
}

void connection_close(struct connection *connection)
{
    SSL_free(connection->ssl);
    close(connection->fd);
    free(connection->leftover);
}
