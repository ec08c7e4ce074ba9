#include "server/http_connections.h"

#include "common/clock.h"
#include "server/http_refusals.h"
#include "server/memory.h"
#include "server/report.h"

#include <stdatomic.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <openssl/ssl.h>
#include <uthash.h>

#define BEARER "\nAuthorization: Bearer "
#define TOO_MANY_STRANGERS "too many connections have shown no credentials"
#define UPLOAD_GRACE (10 * USEC_PER_SEC)
#define NEWCOMER_GRACE USEC_PER_SEC
enum {
    PLAIN_STRANGERS_MAX = 8192,
    TLS_STRANGERS_MAX = 2048,
    STRANGERS_BYTES_MAX = 32 << 20,
    KNOWN_BYTES_MAX = 64 << 20,
    SMALL_REQUEST = 4096, /* takes no room, so that heartbeats and searches always get through */
    LINE_COST = 128,      /* of a header in libevent's memory, however short it is */
    HANDSHAKE_ROUNDS = 10,
    SHED_AT_ONCE = 256
};

/* Oldest first. Its size is in connections, or in bytes. */
struct room {
    TAILQ_HEAD(seats, seat) seats;
    size_t size, max_size;
};

struct seat {
    struct http_connection *connection;
    struct room *room; /* NULL if it is in none */
    size_t size;
    int64_t since;
    uint64_t round; /* in which it was taken */
    TAILQ_ENTRY(seat) link;
};

struct http_connection {
    struct http_connections *all;
    struct bufferevent *stream;
    struct evhttp_connection *link;
    bool is_known, is_taken;
    size_t bytes; /* of the request that is arriving */
    struct seat as_stranger, as_upload;
    void (*on_close)(void *context);
    void *context;
    UT_hash_handle hh; /* by link */
};

struct http_connections {
    struct http_router *router;
    struct http_connection *table;
    struct bufferevent *arrival;
    struct event *tidy;
    struct room plain_strangers, tls_strangers, strangers_uploads, known_uploads;
    uint64_t round; /* of making room for TLS */
    _Atomic int64_t open, refused;
};

static void leave(struct seat *seat)
{
    if (!seat->room)
        return;
    seat->room->size -= seat->size;
    TAILQ_REMOVE(&seat->room->seats, seat, link);
    seat->room = NULL;
}

/* A seat keeps its room and its place when it grows. */
static void occupy(struct room *room, struct seat *seat, size_t size)
{
    if (!seat->room) {
        *seat = (struct seat){ .connection = seat->connection, .room = room, .since = clock_steady() };
        seat->round = seat->connection->all->round;
        TAILQ_INSERT_TAIL(&room->seats, seat, link);
    }
    seat->room->size += size - seat->size;
    seat->size = size;
    if (seat->room->size > seat->room->max_size)
        event_active(seat->connection->all->tidy, 0, 0); /* libevent is still using the connection */
}

static SSL *tls_of(const struct http_connection *connection)
{
    return bufferevent_openssl_get_ssl(connection->stream);
}

static void seat_if_stranger(struct http_connection *connection)
{
    struct http_connections *all = connection->all;

    if (!connection->is_known)
        occupy(tls_of(connection) ? &all->tls_strangers : &all->plain_strangers, &connection->as_stranger, 1);
}

/* This only chooses the room: the router checks the request itself. A MUNGE credential cannot be tried twice.
 */
static bool shows_credentials(const struct http_connection *connection, struct evbuffer *input)
{
    const SSL *ssl = tls_of(connection);
    char start[SMALL_REQUEST + 1];

    if (ssl && SSL_get0_peer_certificate(ssl) && SSL_get_verify_result(ssl) == X509_V_OK)
        return true;
    ev_ssize_t len = evbuffer_copyout(input, start, SMALL_REQUEST);
    start[len < 0 ? 0 : len] = '\0';
    const char *header = strcasestr(start, BEARER), *token = header ? header + strlen(BEARER) : NULL;
    return token &&
           http_router_knows_token(connection->all->router, span_make(token, strcspn(token, "\r\n")));
}

static size_t count_new_lines(struct evbuffer *input, size_t old_len)
{
    struct evbuffer_ptr place;
    size_t count = 0;

    for (int failed = evbuffer_ptr_set(input, &place, old_len, EVBUFFER_PTR_SET); !failed; count++) {
        place = evbuffer_search(input, "\n", 1, &place);
        if (place.pos < 0)
            break;
        failed = evbuffer_ptr_set(input, &place, 1, EVBUFFER_PTR_ADD);
    }
    return count;
}

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *context)
{
    struct http_connection *connection = context;
    struct http_connections *all = connection->all;

    if (!change->n_added || connection->is_taken)
        return;
    if (!connection->is_known && !connection->bytes && shows_credentials(connection, input)) {
        connection->is_known = true;
        leave(&connection->as_stranger);
    }
    connection->bytes += change->n_added;
    if (!connection->is_known)
        connection->bytes += LINE_COST * count_new_lines(input, change->orig_size);
    if (connection->bytes > SMALL_REQUEST)
        occupy(connection->is_known ? &all->known_uploads : &all->strangers_uploads, &connection->as_upload,
               connection->bytes);
}

static void on_closed(struct evhttp_connection *link, void *context)
{
    struct http_connection *connection = context;

    (void)link;
    if (connection->on_close)
        connection->on_close(connection->context);
    /* Or libevent 2.1 closes the socket first, and then gives epoll a number that may be another thread's. */
    bufferevent_disable(connection->stream, EV_READ | EV_WRITE);
    evbuffer_remove_cb(bufferevent_get_input(connection->stream), on_input, connection);
    leave(&connection->as_stranger);
    leave(&connection->as_upload);
    HASH_DEL(connection->all->table, connection);
    connection->all->open--;
    free(connection);
}

static bool is_from_admin(struct bufferevent *stream)
{
    struct ucred peer = { .uid = (uid_t)-1 }; /* as it stays on TCP */

    getsockopt(bufferevent_getfd(stream), SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
    return peer.uid == 0 || peer.uid == geteuid();
}

static void track(struct http_connections *all, struct bufferevent *stream, struct evhttp_connection *link)
{
    struct http_connection *connection = memory_alloc(1, sizeof(*connection));

    *connection = (struct http_connection){ all, stream, link, .is_known = is_from_admin(stream) };
    connection->as_stranger.connection = connection->as_upload.connection = connection;
    HASH_ADD_PTR(all->table, link, connection);
    all->open++;
    evhttp_connection_set_closecb(link, on_closed, connection);
    memory_require(evbuffer_add_cb(bufferevent_get_input(stream), on_input, connection));
    seat_if_stranger(connection);
}

/* libevent 2.1 does not announce a connection, but makes it the context of its stream's callbacks. */
static void track_arrival(struct http_connections *all)
{
    void *link = NULL;

    if (!all->arrival)
        return;
    bufferevent_getcb(all->arrival, NULL, NULL, NULL, &link);
    if (link)
        track(all, all->arrival, link);
    bufferevent_decref(all->arrival);
    all->arrival = NULL;
}

static void refuse(struct http_connection *connection, const char *cause)
{
    connection->all->refused++;
    report_limited("closed an HTTP connection: %s", cause);
    http_refusals_send_busy(connection->stream, cause);
    evhttp_connection_free(connection->link);
}

static void bound_strangers(struct room *room)
{
    while (room->size > room->max_size)
        refuse(TAILQ_FIRST(&room->seats)->connection, TOO_MANY_STRANGERS);
}

/* The newest give way to the oldest, so that in a rush some finish; but not to one that has stalled.
 * A single request is bounded by the limits on headers and bodies. */
static void bound_uploads(struct room *room)
{
    while (room->size > room->max_size && TAILQ_FIRST(&room->seats)->size < room->size) {
        struct seat *oldest = TAILQ_FIRST(&room->seats), *newest = TAILQ_LAST(&room->seats, seats);
        bool has_stalled = clock_steady() - oldest->since > UPLOAD_GRACE;
        refuse((has_stalled ? oldest : newest)->connection, "too many large requests are arriving at once");
    }
}

static void on_tidy(evutil_socket_t fd, short what, void *context)
{
    struct http_connections *all = context;

    (void)fd, (void)what;
    track_arrival(all);
    bound_strangers(&all->plain_strangers);
    bound_strangers(&all->tls_strangers);
    bound_uploads(&all->strangers_uploads);
    bound_uploads(&all->known_uploads);
}

void http_connections_admit(struct http_connections *all, struct bufferevent *stream)
{
    on_tidy(-1, 0, all); /* libevent accepts a whole backlog in one turn */
    bufferevent_incref(all->arrival = stream);
    event_active(all->tidy, 0, 0);
}

static void shed(struct room *room)
{
    int64_t cutoff = clock_steady() - NEWCOMER_GRACE;

    for (int i = 0; i < SHED_AT_ONCE && room->size && TAILQ_FIRST(&room->seats)->since < cutoff; i++)
        refuse(TAILQ_FIRST(&room->seats)->connection, "the daemon is short of file descriptors");
}

void http_connections_shed(struct http_connections *all)
{
    shed(&all->plain_strangers);
    shed(&all->tls_strangers);
}

bool http_connections_lack_tls_room(const struct http_connections *all)
{
    return all->tls_strangers.size + (all->arrival != NULL) >= TLS_STRANGERS_MAX;
}

/* The grace is in rounds and not in time: when every agent connects at once, it is our loop that is slow. */
void http_connections_make_tls_room(struct http_connections *all)
{
    struct room *room = &all->tls_strangers;

    if (!http_connections_lack_tls_room(all))
        return;
    all->round++;
    while (room->size && all->round - TAILQ_FIRST(&room->seats)->round > HANDSHAKE_ROUNDS)
        refuse(TAILQ_FIRST(&room->seats)->connection, TOO_MANY_STRANGERS);
}

struct http_connection *http_connection_take(struct http_connections *all, struct evhttp_connection *link)
{
    struct http_connection *connection;

    track_arrival(all);
    HASH_FIND_PTR(all->table, &link, connection);
    connection = memory_require(connection);
    connection->is_taken = true;
    connection->bytes = 0;
    leave(&connection->as_stranger);
    leave(&connection->as_upload);
    return connection;
}

void http_connection_watch(struct http_connection *connection, void (*on_close)(void *context), void *context)
{
    connection->on_close = on_close;
    connection->context = context;
}

void http_connection_rest(struct http_connection *connection, bool caller_is_known)
{
    connection->is_taken = false;
    connection->is_known = caller_is_known;
    seat_if_stranger(connection);
}

static void open_room(struct room *room, size_t max_size)
{
    TAILQ_INIT(&room->seats);
    room->max_size = max_size;
}

struct http_connections *http_connections_create(struct event_base *base)
{
    struct http_connections *all = memory_alloc(1, sizeof(*all));

    all->tidy = memory_require(event_new(base, -1, 0, on_tidy, all));
    open_room(&all->plain_strangers, PLAIN_STRANGERS_MAX);
    open_room(&all->tls_strangers, TLS_STRANGERS_MAX);
    open_room(&all->strangers_uploads, STRANGERS_BYTES_MAX);
    open_room(&all->known_uploads, KNOWN_BYTES_MAX);
    return all;
}

void http_connections_set_router(struct http_connections *all, struct http_router *router)
{
    all->router = router;
}

void http_connections_destroy(struct http_connections *all)
{
    if (!all)
        return;
    track_arrival(all);
    event_free(all->tidy);
    free(all);
}

json_t *http_connections_status(struct http_connections *all)
{
    return json_pack("{sI sI}", "connections", (json_int_t)all->open, "refused", (json_int_t)all->refused);
}
