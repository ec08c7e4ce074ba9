#include "lib/exchange.h"

#include "common/clock.h"

#include <errno.h>

enum {
    RECEIVE_SIZE = 128 << 10
};

struct exchange {
    struct transport *transport, **kept;
    struct buffer head;
    struct span unsent[2]; /* of the head and the body */
    bool started, hung_up;
    struct response response;
    int64_t active_at;
};

static int add_head(struct buffer *head, const struct endpoint *endpoint, struct credentials *credentials,
                    const struct exchange_request *request, bool stays_open, struct cms_error *err)
{
    buffer_printf(head, "%s %s%s", request->method, request->path, request->query.len ? "?" : "");
    buffer_add_span(head, request->query);
    buffer_printf(head, " HTTP/1.1\r\nHost: %s\r\nUser-Agent: libcms/" CMS_VERSION "\r\n",
                  endpoint->is_unix ? "cms" : endpoint_authority(endpoint));
    if (credentials_add_header(credentials, endpoint, request->method, request->path, head, err) < 0)
        return -1;
    if (strcmp(request->method, "GET") != 0)
        buffer_printf(head, "Content-Length: %zu\r\n", request->body.len);
    buffer_add_text(head, stays_open ? "\r\n" : "Connection: close\r\n\r\n");
    return head->failed ? cms_error_set(err, ENOMEM, "out of memory") : 0;
}

struct exchange *exchange_open(const struct endpoint *endpoint, struct credentials *credentials,
                               const struct exchange_request *request, struct cms_error *err)
{
    return exchange_open_kept(endpoint, credentials, request, NULL, err);
}

struct exchange *exchange_open_kept(const struct endpoint *endpoint, struct credentials *credentials,
                                    const struct exchange_request *request, struct transport **kept,
                                    struct cms_error *err)
{
    struct exchange *exchange = calloc(1, sizeof(*exchange));

    if (!exchange) {
        cms_error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    if (add_head(&exchange->head, endpoint, credentials, request, kept, err) < 0)
        goto fail;
    if ((exchange->kept = kept)) {
        exchange->transport = *kept;
        *kept = NULL;
    }
    if (!exchange->transport && !(exchange->transport = transport_open(endpoint, credentials, err)))
        goto fail;
    exchange->unsent[0] = buffer_span(&exchange->head);
    exchange->unsent[1] = request->body;
    exchange->active_at = clock_steady();
    return exchange;
fail:
    exchange_close(exchange);
    return NULL;
}

void exchange_close(struct exchange *exchange)
{
    int saved_errno = errno;

    if (exchange) {
        transport_close(exchange->transport);
        buffer_release(&exchange->head);
        response_release(&exchange->response);
    }
    free(exchange);
    errno = saved_errno;
}

bool exchange_has_begun(const struct exchange *exchange)
{
    return exchange->started;
}

bool exchange_was_sent(const struct exchange *exchange)
{
    return exchange->unsent[0].len == 0 && exchange->unsent[1].len == 0;
}

/* Returns 0 when it is time to read the answer. */
static ssize_t send_request(struct exchange *exchange, struct cms_error *err)
{
    while (!exchange_was_sent(exchange) && !exchange->hung_up) {
        struct span *unsent = &exchange->unsent[exchange->unsent[0].len == 0];
        ssize_t sent = transport_send(exchange->transport, *unsent, err);
        if (sent == TRANSPORT_AGAIN || (sent < 0 && !exchange->started))
            return sent;
        /* A daemon that refuses a request may hang up without reading it all, and its answer says why. */
        exchange->hung_up = sent < 0;
        exchange->started = true;
        exchange->active_at = clock_steady();
        if (sent > 0)
            *unsent = span_after(*unsent, (size_t)sent);
    }
    return 0;
}

static ssize_t receive(struct exchange *exchange, struct cms_error *err)
{
    char *room = buffer_reserve(&exchange->response.input, RECEIVE_SIZE);

    if (!room)
        return cms_error_set(err, ENOMEM, "out of memory");
    ssize_t len = transport_receive(exchange->transport, room, RECEIVE_SIZE, err);
    if (len >= 0) {
        buffer_commit(&exchange->response.input, (size_t)len);
        exchange->response.closed = len == 0;
        exchange->active_at = clock_steady();
    }
    return len;
}

enum response_step exchange_next(struct exchange *exchange, struct span *line, struct cms_error *err)
{
    ssize_t moved = send_request(exchange, err);

    for (; moved >= 0; moved = receive(exchange, err)) {
        enum response_step step = response_next(&exchange->response, line, err);
        if (step == RESPONSE_END && exchange->kept && exchange->transport) {
            *exchange->kept = exchange->transport;
            exchange->transport = NULL;
        }
        if (step != RESPONSE_AGAIN)
            return step;
    }
    return moved == TRANSPORT_AGAIN ? RESPONSE_AGAIN : RESPONSE_FAILED;
}

struct pollfd exchange_poll(const struct exchange *exchange)
{
    return transport_poll(exchange->transport);
}

int exchange_status(const struct exchange *exchange)
{
    return exchange->response.status;
}

int64_t exchange_change(const struct exchange *exchange)
{
    return (int64_t)exchange->response.change;
}

int64_t exchange_active_at(const struct exchange *exchange)
{
    return exchange->active_at;
}
