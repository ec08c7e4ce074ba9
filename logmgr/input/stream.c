/* stream.c - syslog over TCP and TLS: accepts connections and gives each its turn, within bounded memory. */
#include "common/clock.h"
#include "logmgr/input/connection.h"
#include "server/memory.h"
#include "server/resources.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <unistd.h>

enum {
    EVENTS = 256,
    ACCEPTS_A_TURN = 64,
    RESUMES_A_TURN = 64, /* a handshake takes a millisecond, in which no other sender is read */
    BATCH_BYTES = 128 << 10,
    LEFTOVERS_MAX = 32 << 20, /* of all connections; beyond it the stalest large ones are cut */
    SMALL_LEFTOVER = 1024,
    HANDSHAKES_MAX = 1024, /* each takes some 50 KiB; beyond it new ones wait, and stale ones are closed */
};

#define TICK (100 * USEC_PER_MSEC)
#define PAUSE (250 * USEC_PER_MSEC)
#define HANDSHAKE_GRACE (3 * USEC_PER_SEC)
#define DRAIN_TIME (2 * USEC_PER_SEC)

/* Every client is in one queue, which is in the order of their last reads. */
enum queue {
    QUEUE_IDLE,
    QUEUE_HANDSHAKE,
    QUEUE_UNFINISHED, /* has a leftover */
    QUEUE_STALLED,    /* still has a large one after a pause */
    QUEUE_DEFERRED,   /* waits, unwatched, for its turn at a handshake */
    QUEUES
};

struct client {
    struct connection connection;
    uint32_t events;
    enum queue queue;
    size_t held; /* its share of server.held */
    int64_t last_read;
    TAILQ_ENTRY(client) link;
};

struct server {
    struct input *input;
    int epoll_fd;
    int listeners[IP_ENDPOINTS_MAX];
    size_t listener_count;
    bool accepting;
    TAILQ_HEAD(client_queue, client) queues[QUEUES];
    size_t lengths[QUEUES];
    size_t held;
    int64_t now; /* clock_steady() at the start of this turn */
    SSL_CTX *tls;
    SSL_CTX *_Atomic next_tls; /* handed over by a reload */
    char workspace[CONNECTION_WORKSPACE];
};

static int watch(struct server *server, int operation, int fd, uint32_t events, void *owner)
{
    return epoll_ctl(server->epoll_fd, operation, fd, &(struct epoll_event){ events, { .ptr = owner } });
}

static void commit(struct server *server)
{
    if (!input_commit_patiently(server->input))
        input_drop_batch(server->input);
}

static void commit_if_large(struct server *server)
{
    if (buffer_len(&server->input->intake.batch.bytes) >= BATCH_BYTES)
        commit(server);
}

static void enqueue(struct server *server, struct client *client, enum queue queue)
{
    client->queue = queue;
    client->held = client->connection.leftover_len > SMALL_LEFTOVER ? client->connection.leftover_len : 0;
    server->held += client->held;
    server->lengths[queue]++;
    TAILQ_INSERT_TAIL(&server->queues[queue], client, link);
}

static void dequeue(struct server *server, struct client *client)
{
    server->held -= client->held;
    server->lengths[client->queue]--;
    TAILQ_REMOVE(&server->queues[client->queue], client, link);
}

static void requeue(struct server *server, struct client *client, enum queue queue)
{
    dequeue(server, client);
    enqueue(server, client, queue);
}

static void remove_client(struct server *server, struct client *client, enum framer_future future)
{
    dequeue(server, client);
    connection_flush(&client->connection, server->input, future);
    connection_close(&client->connection);
    free(client);
    server->input->open_count--;
    commit_if_large(server);
}

/* TLS begins with the first byte, so that a silent connection costs next to nothing. */
static bool begin_tls(struct server *server, struct client *client)
{
    if (server->lengths[QUEUE_HANDSHAKE] >= HANDSHAKES_MAX) {
        watch(server, EPOLL_CTL_DEL, client->connection.fd, 0, NULL);
        requeue(server, client, QUEUE_DEFERRED);
        return false;
    }
    SSL_CTX *renewed = atomic_exchange(&server->next_tls, NULL);
    if (renewed) {
        SSL_CTX_free(server->tls);
        server->tls = renewed;
    }
    client->connection.ssl = memory_require(SSL_new(server->tls));
    SSL_set_fd(client->connection.ssl, client->connection.fd);
    SSL_set_accept_state(client->connection.ssl);
    return true;
}

/* After CONNECTION_ENDED the client is gone. */
static enum connection_state serve(struct server *server, struct client *client)
{
    struct connection *connection = &client->connection;

    if (server->tls && !connection->ssl && !begin_tls(server, client))
        return CONNECTION_WANTS_READ;
    enum connection_state state = connection_read(connection, server->input, server->workspace);
    if (state == CONNECTION_ENDED) {
        remove_client(server, client, FRAMER_END);
        return state;
    }
    uint32_t events = state == CONNECTION_WANTS_WRITE ? EPOLLOUT : EPOLLIN;
    if (events != client->events)
        watch(server, EPOLL_CTL_MOD, connection->fd, client->events = events, client);
    if (!connection_is_in_handshake(connection)) {
        client->last_read = server->now;
        requeue(server, client, connection->leftover_len ? QUEUE_UNFINISHED : QUEUE_IDLE);
    } else if (client->queue != QUEUE_HANDSHAKE) { /* dribbling bytes wins a handshake no time */
        client->last_read = server->now;
        requeue(server, client, QUEUE_HANDSHAKE);
    }
    commit_if_large(server);
    return state;
}

static void set_accepting(struct server *server, bool accepting)
{
    server->accepting = accepting;
    for (size_t i = 0; i < server->listener_count; i++)
        watch(server, EPOLL_CTL_MOD, server->listeners[i], accepting ? EPOLLIN : 0, server);
}

/* Returns 0, or why no more can be accepted now. */
static int accept_client(struct server *server, int listener)
{
    union ip_endpoint peer;

    if (!resources_have_descriptor(server->epoll_fd, RESERVE_OF_SENDERS))
        return EMFILE;
    int fd = accept4(listener, &peer.any, &(socklen_t){ sizeof(peer) }, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
        return errno == ECONNABORTED || errno == EINTR ? 0 : errno;
    struct client *client = memory_alloc(1, sizeof(*client));
    connection_open(&client->connection, server->input, fd, &peer);
    enqueue(server, client, QUEUE_IDLE);
    server->input->open_count++;
    if (watch(server, EPOLL_CTL_ADD, fd, client->events = EPOLLIN, client) == 0)
        return 0;
    remove_client(server, client, FRAMER_END);
    return ENOMEM;
}

static void accept_clients(struct server *server, int most)
{
    struct cms_error cause;

    for (size_t i = 0; i < server->listener_count; i++) {
        int failure = 0;
        for (int accepted = 0; accepted < most && !failure; accepted++)
            failure = accept_client(server, server->listeners[i]);
        if (failure == EAGAIN) {
            outage_end(&server->input->outage);
        } else if (failure) {
            cms_error_set(&cause, failure, "new connections have to wait: %s", strerror(failure));
            outage_begin(&server->input->outage, cause.text);
            set_accepting(server, false); /* until the next tick, or epoll would spin */
            return;
        }
    }
}

static void notice_pauses(struct server *server)
{
    struct client *client;

    while ((client = TAILQ_FIRST(&server->queues[QUEUE_UNFINISHED])) &&
           server->now - client->last_read >= PAUSE) {
        /* It may be we who paused, on a full journal. */
        if (serve(server, client) != CONNECTION_WANTS_READ)
            continue;
        connection_flush(&client->connection, server->input, FRAMER_PAUSE);
        requeue(server, client,
                client->connection.leftover_len > SMALL_LEFTOVER ? QUEUE_STALLED : QUEUE_IDLE);
        commit_if_large(server);
    }
}

static void bound_leftovers(struct server *server)
{
    struct client *client, *next;

    for (int queue = QUEUE_STALLED; queue >= QUEUE_UNFINISHED; queue--) {
        for (client = TAILQ_FIRST(&server->queues[queue]); client && server->held > LEFTOVERS_MAX;
             client = next) {
            next = TAILQ_NEXT(client, link);
            if (!client->held)
                continue;
            connection_flush(&client->connection, server->input, FRAMER_NO_ROOM);
            requeue(server, client, QUEUE_IDLE);
            commit_if_large(server);
        }
    }
}

static void resume_handshakes(struct server *server)
{
    struct client *client;

    /* Newest first, so that a crowd that has stalled does not stand before a sender who has just come. */
    for (int resumed = 0;
         resumed < RESUMES_A_TURN && (client = TAILQ_LAST(&server->queues[QUEUE_DEFERRED], client_queue));
         resumed++) {
        struct client *stalest = TAILQ_FIRST(&server->queues[QUEUE_HANDSHAKE]);
        if (server->lengths[QUEUE_HANDSHAKE] >= HANDSHAKES_MAX) {
            if (server->now - stalest->last_read < HANDSHAKE_GRACE)
                return;
            server->input->refused++;
            remove_client(server, stalest, FRAMER_END);
        }
        watch(server, EPOLL_CTL_ADD, client->connection.fd, client->events, client);
        serve(server, client);
    }
}

static void take_turn(struct server *server)
{
    struct epoll_event events[EVENTS];
    bool has_timers =
        !server->accepting || server->lengths[QUEUE_UNFINISHED] || server->lengths[QUEUE_DEFERRED];
    bool can_resume = server->lengths[QUEUE_DEFERRED] && server->lengths[QUEUE_HANDSHAKE] < HANDSHAKES_MAX;
    int timeout_ms = can_resume ? 0 : has_timers ? (int)(TICK / USEC_PER_MSEC) : -1;
    int count = epoll_wait(server->epoll_fd, events, EVENTS, timeout_ms);
    int64_t last_tick = server->now / TICK;

    server->now = clock_steady();
    for (int i = 0; i < count; i++) {
        if (events[i].data.ptr == server)
            accept_clients(server, ACCEPTS_A_TURN);
        else if (events[i].data.ptr)
            serve(server, events[i].data.ptr);
    }
    if (!server->accepting && server->now / TICK != last_tick &&
        resources_have_descriptor(server->epoll_fd, RESERVE_OF_SENDERS)) {
        set_accepting(server, true);
        accept_clients(server, ACCEPTS_A_TURN);
    }
    notice_pauses(server);
    bound_leftovers(server);
    resume_handshakes(server);
    commit(server);
}

/* Gives every client turns until none has more, or a sender that never stops has used up the time. */
static void drain(struct server *server)
{
    int64_t deadline = clock_steady() + DRAIN_TIME;
    struct epoll_event event;

    watch(server, EPOLL_CTL_DEL, server->input->stop_fd, 0, NULL);
    while (epoll_wait(server->epoll_fd, &event, 1, 0) > 0 && clock_steady() < deadline)
        take_turn(server);
    for (int queue = 0; queue < QUEUES; queue++) {
        for (struct client *client = TAILQ_FIRST(&server->queues[queue]), *next; client; client = next) {
            next = TAILQ_NEXT(client, link);
            connection_flush(&client->connection, server->input, FRAMER_PAUSE);
            remove_client(server, client, FRAMER_NO_ROOM);
        }
    }
    commit(server);
}

static void run_server(struct input *input)
{
    while (!input->stopping)
        take_turn(input->state);
    drain(input->state);
}

static int open_server(struct input *input, struct cms_error *err)
{
    struct server *server = input->state = memory_alloc(1, sizeof(*server));
    struct ip_endpoints endpoints = ip_endpoints_usable(&input->settings->endpoints);

    server->input = input;
    server->accepting = true;
    for (int queue = 0; queue < QUEUES; queue++)
        TAILQ_INIT(&server->queues[queue]);
    if ((server->tls = input->settings->tls_context))
        SSL_CTX_up_ref(server->tls);
    server->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (server->epoll_fd < 0 || watch(server, EPOLL_CTL_ADD, input->stop_fd, EPOLLIN, NULL) < 0)
        return cms_error_set(err, errno, "cannot set up epoll: %s", strerror(errno));
    for (size_t i = 0; i < endpoints.count; i++) {
        int fd = ip_endpoint_listen(&endpoints.items[i], SOCK_STREAM, err);
        if (fd < 0)
            return -1;
        server->listeners[server->listener_count++] = fd;
        if (watch(server, EPOLL_CTL_ADD, fd, EPOLLIN, server) < 0)
            return ip_endpoint_fail(&endpoints.items[i], errno, err);
    }
    return 0;
}

static void renew_tls(struct input *input, SSL_CTX *context)
{
    struct server *server = input->state;

    SSL_CTX_up_ref(context);
    SSL_CTX_free(atomic_exchange(&server->next_tls, context));
}

static void close_server(struct input *input)
{
    struct server *server = input->state;

    for (size_t i = 0; i < server->listener_count; i++)
        close(server->listeners[i]);
    if (server->epoll_fd >= 0)
        close(server->epoll_fd);
    SSL_CTX_free(server->tls);
    SSL_CTX_free(server->next_tls);
    free(server);
}

const struct transport stream_transport = {
    .open_count_name = "connections",
    .open = open_server,
    .run = run_server,
    .renew_tls = renew_tls,
    .close = close_server,
};
