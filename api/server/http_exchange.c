#include "server/http_exchange.h"

#include "server/http_request.h"
#include "server/memory.h"

#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>

#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <openssl/ssl.h>
#include <utlist.h>

enum {
    SMALL_BODY = 64 << 10,
    BODIES_MAX = 64 << 20 /* in the handlers' hands, unless there is only one */
};

struct http_exchange {
    struct http_request request;
    struct http_exchanges *owner;
    struct evhttp_request *incoming;
    struct evhttp_connection *connection; /* NULL once it has closed */
    struct http_connection *tracked;      /* lasts as long */
    size_t body_bytes;                    /* its share of the owner's */
    int fd;
    struct event *watch, *recheck; /* for a hang-up */
    struct evbuffer *taken;        /* on its way from the request to the connection */
    bool started;                  /* the status line is sent */
    bool sending;                  /* the connection's buffer is not empty */
    bool ended;                    /* libevent has the whole answer, and owns incoming again */
    struct http_exchange *prev, *next;
};

static const struct timeval recheck_interval = { .tv_usec = 200000 };
/* The end of an answer may wait this long for a reader, such as a pager. */
static const struct timeval last_write_timeout = { .tv_sec = 3600 };

static const struct {
    enum evhttp_cmd_type type;
    const char *name;
} methods[] = {
    { EVHTTP_REQ_GET, "GET" },         { EVHTTP_REQ_POST, "POST" },   { EVHTTP_REQ_HEAD, "HEAD" },
    { EVHTTP_REQ_PUT, "PUT" },         { EVHTTP_REQ_PATCH, "PATCH" }, { EVHTTP_REQ_DELETE, "DELETE" },
    { EVHTTP_REQ_OPTIONS, "OPTIONS" },
};

ev_uint16_t http_exchanges_methods(void)
{
    ev_uint16_t mask = 0;

    for (size_t i = 0; i < ARRAY_SIZE(methods); i++)
        mask |= methods[i].type;
    return mask;
}

static struct bufferevent *stream_of(const struct http_exchange *exchange)
{
    return evhttp_connection_get_bufferevent(exchange->connection);
}

static void destroy(struct http_exchange *exchange)
{
    if (exchange->connection)
        http_connection_watch(exchange->tracked, NULL, NULL);
    exchange->owner->body_bytes -= exchange->body_bytes;
    DL_DELETE(exchange->owner->open, exchange);
    event_free(exchange->watch);
    event_free(exchange->recheck);
    event_free(exchange->request.wake);
    evbuffer_free(exchange->taken);
    http_request_release(&exchange->request);
    free(exchange);
}

static void stop_watching(struct http_exchange *exchange)
{
    event_del(exchange->watch);
    event_del(exchange->recheck);
}

/* Before the answer has ended, libevent leaves incoming to us, and the handler may still be using it. */
static void on_close(void *context)
{
    struct http_exchange *exchange = context;

    exchange->connection = NULL;
    if (exchange->ended) {
        destroy(exchange);
        return;
    }
    stop_watching(exchange);
    http_request_abandon(&exchange->request);
    event_active(exchange->request.wake, 0, 0); /* the handler may have returned already */
}

static void on_complete(struct evhttp_request *incoming, void *context)
{
    (void)incoming;
    destroy(context);
}

/* A Unix socket tells a client that left from one that only has no more to say; TCP does not. */
static void on_readable(evutil_socket_t fd, short what, void *context)
{
    struct http_exchange *exchange = context;
    struct pollfd state = { .fd = exchange->fd, .events = exchange->request.peer_uid < 0 ? POLLRDHUP : 0 };

    (void)fd, (void)what;
    if (poll(&state, 1, 0) > 0)
        http_request_abandon(&exchange->request);
    else /* it stays readable, with a next request or a half-close */
        event_add(exchange->recheck, &recheck_interval);
}

/* evhttp reads while it writes: it would buffer input without limit, and drop the answer at a half-close. */
static void stop_reading(struct http_exchange *exchange)
{
    bufferevent_disable(stream_of(exchange), EV_READ);
}

static void add_headers(struct http_exchange *exchange, int status, const char *content_type)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(exchange->incoming);

    if (!evhttp_find_header(&exchange->request.headers, "Content-Type"))
        evhttp_add_header(headers, "Content-Type", content_type);
    if (!evhttp_find_header(&exchange->request.headers, "Cache-Control"))
        evhttp_add_header(headers, "Cache-Control", "no-store");
    evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
    for (struct evkeyval *own = exchange->request.headers.tqh_first; own; own = own->next.tqe_next)
        evhttp_add_header(headers, own->key, own->value);
    if (status == HTTP_STATUS_UNAUTHORIZED)
        evhttp_add_header(headers, "WWW-Authenticate", "Bearer realm=\"cms\"");
    if (status == HTTP_STATUS_BAD_METHOD)
        evhttp_add_header(headers, "Allow", exchange->request.allowed_methods);
    if (status == HTTP_STATUS_UNAVAILABLE)
        evhttp_add_header(headers, "Retry-After", "1");
}

static void start_stream(struct http_exchange *exchange)
{
    /* HTTP/1.0 has no chunks, so its answer ends with the connection; with keep-alive evhttp would
     * announce an empty one. HTTP/1.1 needs no such header to stay open. */
    struct evkeyvalq *headers = evhttp_request_get_input_headers(exchange->incoming);
    const char *wish = evhttp_find_header(headers, "Connection");

    if (wish && evutil_ascii_strcasecmp(wish, "close") != 0)
        evhttp_remove_header(headers, "Connection");
    add_headers(exchange, HTTP_STATUS_OK, "application/x-ndjson");
    evhttp_send_reply_start(exchange->incoming, HTTP_STATUS_OK, NULL);
    exchange->started = true;
}

static void on_sent(struct evhttp_connection *connection, void *context)
{
    struct http_exchange *exchange = context;

    (void)connection;
    exchange->sending = false;
    event_active(exchange->request.wake, 0, 0);
}

static void send_taken(struct http_exchange *exchange)
{
    if (!exchange->started)
        start_stream(exchange);
    if (evbuffer_get_length(exchange->taken)) {
        exchange->sending = true;
        evhttp_send_reply_chunk_with_cb(exchange->incoming, exchange->taken, on_sent, exchange);
    }
    stop_reading(exchange);
}

/* Closing without the last chunk shows the client that its answer is partial. */
static void cut_off(struct http_exchange *exchange)
{
    struct evhttp_connection *connection = exchange->connection;
    struct evhttp_request *incoming = exchange->incoming;

    destroy(exchange);
    if (connection)
        evhttp_connection_free(connection);
    else
        evhttp_request_free(incoming);
}

static void end_stream(struct http_exchange *exchange)
{
    struct bufferevent *stream = stream_of(exchange);

    send_taken(exchange);
    bufferevent_incref(stream); /* the connection and the exchange may end inside the call */
    evhttp_send_reply_end(exchange->incoming);
    if (evbuffer_get_length(bufferevent_get_output(stream)))
        bufferevent_disable(stream, EV_READ);
    bufferevent_decref(stream);
}

static void send_whole(struct http_exchange *exchange)
{
    int status = exchange->request.status;
    bool wants_body = evhttp_request_get_command(exchange->incoming) != EVHTTP_REQ_HEAD;

    add_headers(exchange, status, status ? "application/json" : "application/x-ndjson");
    evhttp_send_reply(exchange->incoming, status ? status : HTTP_STATUS_OK, NULL,
                      wants_body ? exchange->taken : NULL);
    stop_reading(exchange);
}

/* The handler has returned. */
static void end(struct http_exchange *exchange)
{
    struct http_request *request = &exchange->request;
    bool gave_up = !request->status && (request->gone || request->lost_lines);

    /* With TLS libevent tells of a write a moment later, and would take that for the end of the answer. */
    if (!gave_up && exchange->sending && bufferevent_openssl_get_ssl(stream_of(exchange))) {
        bufferevent_set_timeouts(stream_of(exchange), NULL, &last_write_timeout);
        return;
    }
    if (gave_up && exchange->owner->halted && !request->streaming) {
        http_fail(request, HTTP_STATUS_UNAVAILABLE, "the daemon is stopping");
    } else if (gave_up) {
        cut_off(exchange);
        return;
    }
    evbuffer_add_buffer(exchange->taken, request->pending);
    stop_watching(exchange);
    event_del(request->wake);
    exchange->ended = true;
    evbuffer_drain(request->body, evbuffer_get_length(request->body)); /* the answer may wait for long */
    exchange->owner->body_bytes -= exchange->body_bytes;
    exchange->body_bytes = 0;
    http_connection_rest(exchange->tracked, request->caller.name != NULL);
    bufferevent_set_timeouts(stream_of(exchange), &exchange->owner->idle_timeout, &last_write_timeout);
    evhttp_request_set_on_complete_cb(exchange->incoming, on_complete, exchange);
    if (request->streaming)
        end_stream(exchange);
    else
        send_whole(exchange);
}

static void on_wake(evutil_socket_t fd, short what, void *context)
{
    struct http_exchange *exchange = context;
    struct http_request *request = &exchange->request;

    (void)fd, (void)what;
    pthread_mutex_lock(&request->lock);
    bool finished = request->finished;
    bool can_send = !finished && request->streaming && exchange->connection && !exchange->sending;
    if (can_send) {
        evbuffer_add_buffer(exchange->taken, request->pending);
        pthread_cond_signal(&request->has_room);
    }
    pthread_mutex_unlock(&request->lock);
    if (finished && !exchange->connection)
        cut_off(exchange);
    else if (finished)
        end(exchange);
    else if (can_send)
        send_taken(exchange);
}

static void read_peer(struct http_exchange *exchange)
{
    struct http_request *request = &exchange->request;
    struct ucred peer = { 0 };
    socklen_t len = sizeof(peer);
    char *address;
    ev_uint16_t port;

    evhttp_connection_get_peer(exchange->connection, &address, &port);
    snprintf(request->peer_address, sizeof(request->peer_address), "%s", address);
    request->peer_uid = -1;
    if (evhttp_connection_get_addr(exchange->connection)->sa_family == AF_UNIX &&
        getsockopt(exchange->fd, SOL_SOCKET, SO_PEERCRED, &peer, &len) == 0)
        request->peer_uid = peer.uid;
    const SSL *ssl = bufferevent_openssl_get_ssl(stream_of(exchange));
    if (ssl && SSL_get_verify_result(ssl) == X509_V_OK)
        request->certificate = SSL_get1_peer_certificate(ssl);
    request->peer_pid = peer.pid;
}

static void read_request(struct http_request *request, struct evhttp_request *incoming)
{
    const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(incoming);
    const char *path = evhttp_uri_get_path(uri);
    const struct evkeyvalq *headers = evhttp_request_get_input_headers(incoming);

    for (size_t i = 0; i < ARRAY_SIZE(methods); i++)
        if (methods[i].type == evhttp_request_get_command(incoming))
            request->method = methods[i].name;
    request->path = path && *path ? path : "/";
    request->query = evhttp_uri_get_query(uri);
    request->authority = evhttp_find_header(headers, "Host");
    request->authorization = evhttp_find_header(headers, "Authorization");
    request->page_origin = evhttp_find_header(headers, "Origin");
    request->cached_tags = evhttp_find_header(headers, "If-None-Match");
    request->body = evhttp_request_get_input_buffer(incoming);
}

static struct http_exchange *create(struct http_exchanges *owner, struct evhttp_request *incoming)
{
    struct http_exchange *exchange = memory_alloc(1, sizeof(*exchange));
    struct evhttp_connection *connection = evhttp_request_get_connection(incoming);
    struct event_base *base = evhttp_connection_get_base(connection);

    exchange->owner = owner;
    exchange->incoming = incoming;
    exchange->connection = connection;
    exchange->tracked = http_connection_take(owner->connections, connection);
    exchange->fd = bufferevent_getfd(stream_of(exchange));
    exchange->watch = memory_require(event_new(base, exchange->fd, EV_READ, on_readable, exchange));
    exchange->recheck = memory_require(evtimer_new(base, on_readable, exchange));
    exchange->taken = memory_require(evbuffer_new());
    http_request_init(&exchange->request);
    exchange->request.wake = memory_require(event_new(base, -1, 0, on_wake, exchange));
    read_request(&exchange->request, incoming);
    read_peer(exchange);
    DL_APPEND(owner->open, exchange);
    return exchange;
}

static void handle_on_worker(void *argument)
{
    struct http_exchange *exchange = argument;

    http_router_handle(exchange->owner->router, &exchange->request);
    http_request_finish(&exchange->request);
}

/* Returns NULL, or why it is not handled now. */
static const char *hand_over(struct http_exchange *exchange)
{
    struct http_exchanges *owner = exchange->owner;
    size_t len = evbuffer_get_length(exchange->request.body);

    if (owner->halted)
        return "the daemon is stopping";
    if (len > SMALL_BODY) {
        if (owner->body_bytes && owner->body_bytes + len > BODIES_MAX)
            return "too busy: too many large requests are being handled";
        owner->body_bytes += exchange->body_bytes = len;
    }
    return workers_run(owner->workers, handle_on_worker, exchange)
               ? NULL
               : "too busy: no thread is free for the request";
}

void http_exchanges_begin(struct evhttp_request *incoming, void *context)
{
    struct http_exchanges *owner = context;
    struct http_exchange *exchange = create(owner, incoming);

    http_connection_watch(exchange->tracked, on_close, exchange);
    bufferevent_set_timeouts(stream_of(exchange), NULL, NULL); /* a tail may be quiet or stopped for days */
    event_add(exchange->watch, NULL);
    const char *refusal = hand_over(exchange);
    if (!refusal)
        return;
    http_fail(&exchange->request, HTTP_STATUS_UNAVAILABLE, "%s", refusal);
    http_request_finish(&exchange->request);
}

void http_exchanges_halt(struct http_exchanges *exchanges)
{
    exchanges->halted = true;
    for (struct http_exchange *exchange = exchanges->open; exchange; exchange = exchange->next)
        http_request_abandon(&exchange->request);
}

void http_exchanges_drop(struct http_exchanges *exchanges)
{
    struct http_exchange *exchange, *next;

    DL_FOREACH_SAFE (exchanges->open, exchange, next)
        cut_off(exchange);
}
