#include "server/http_server.h"

#include "common/clock.h"
#include "server/http_exchange.h"
#include "server/http_refusals.h"
#include "server/http_sockets.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/resources.h"

#include <errno.h>
#include <semaphore.h>

#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <event2/thread.h>

#define CROWDING_LINGERS (2 * USEC_PER_SEC) /* so that hovering at the limit is one outage */
#define FAREWELL_LIMIT (500 * USEC_PER_MSEC)
enum {
    MAX_SINGLE_WRITE = 1 << 20
}; /* libevent's own 16 KiB would cost a turn of the loop each */

struct http_server {
    struct event_base *base;
    struct evhttp *plain, *secure; /* an evhttp makes all its streams alike */
    pthread_mutex_t tls_lock;
    SSL_CTX *tls;
    struct http_sockets sockets;
    struct evhttp_bound_socket **bound; /* one for each socket */
    struct http_exchanges exchanges;
    struct event *resume, *halt, *farewell;
    struct outage crowding;
    int64_t crowded_at; /* clock_steady() */
    sem_t has_halted;
    int64_t farewell_deadline;
    int max_body_mib;
    pthread_t thread;
    bool running, halted;
};

static const struct timeval accept_pause = { .tv_usec = 100000 }, farewell_interval = { .tv_usec = 5000 };

/* evhttp takes the one context that a listener's callbacks have. */
static _Thread_local struct http_server *server_of_loop;

static void resume_soon(struct http_server *server)
{
    if (!event_pending(server->resume, EV_TIMEOUT, NULL))
        event_add(server->resume, &accept_pause);
}

static void note_crowding(struct http_server *server, int cause)
{
    struct cms_error text;

    cms_error_set(&text, cause, "cannot accept an HTTP connection: %s", strerror(cause));
    outage_begin(&server->crowding, text.text);
    server->crowded_at = clock_steady();
    resume_soon(server);
}

/* Out of descriptors, the listener stays readable: without a pause the loop would spin. */
static void on_accept_error(struct evconnlistener *listener, void *unused)
{
    (void)unused;
    note_crowding(server_of_loop, errno);
    evconnlistener_disable(listener);
}

/* Connections wait in the backlog of a listener that is paused. */
static void pace_listeners(struct http_server *server, bool may_resume)
{
    for (size_t i = 0; i < server->sockets.count; i++) {
        const struct http_socket *opened = &server->sockets.items[i];
        struct evconnlistener *listener = evhttp_bound_socket_get_listener(server->bound[i]);
        if (!resources_have_descriptor(opened->fd,
                                       opened->path ? RESERVE_OF_LOCAL_CALLERS : RESERVE_OF_REMOTE_CALLERS)) {
            note_crowding(server, EMFILE);
            evconnlistener_disable(listener);
        } else if (opened->is_tls && http_connections_lack_tls_room(server->exchanges.connections)) {
            resume_soon(server);
            evconnlistener_disable(listener);
        } else if (may_resume) {
            evconnlistener_enable(listener);
        }
    }
}

static void on_resume(evutil_socket_t fd, short what, void *context)
{
    struct http_server *server = context;

    (void)fd, (void)what;
    if (clock_steady() - server->crowded_at > CROWDING_LINGERS) {
        outage_end(&server->crowding);
    } else {
        http_connections_shed(server->exchanges.connections);
        resume_soon(server);
    }
    http_connections_make_tls_room(server->exchanges.connections);
    pace_listeners(server, true);
}

static struct evhttp *http_of(const struct http_server *server, size_t socket)
{
    return server->sockets.items[socket].is_tls ? server->secure : server->plain;
}

static void on_halt(evutil_socket_t fd, short what, void *context)
{
    struct http_server *server = context;

    (void)fd, (void)what;
    for (size_t i = 0; i < server->sockets.count; i++)
        evhttp_del_accept_socket(http_of(server, i), server->bound[i]);
    http_sockets_close(&server->sockets);
    http_exchanges_halt(&server->exchanges);
    sem_post(&server->has_halted);
}

/* Every handler has returned by now, so what is still open only waits for its reader. */
static void on_farewell(evutil_socket_t fd, short what, void *context)
{
    struct http_server *server = context;

    (void)fd, (void)what;
    if (server->exchanges.open && clock_steady() < server->farewell_deadline)
        event_add(server->farewell, &farewell_interval);
    else
        event_base_loopexit(server->base, NULL); /* after the callbacks that are due */
}

static struct bufferevent *prepare_stream(struct http_server *server, struct bufferevent *stream)
{
    bufferevent_set_max_single_write(memory_require(stream), MAX_SINGLE_WRITE);
    http_refusals_rewrite(bufferevent_get_output(stream), &server->max_body_mib);
    http_connections_admit(server->exchanges.connections, stream);
    pace_listeners(server, false);
    return stream;
}

static struct bufferevent *create_plain_stream(struct event_base *base, void *server)
{
    return prepare_stream(server, bufferevent_socket_new(base, -1, 0));
}

static struct bufferevent *create_tls_stream(struct event_base *base, void *context)
{
    struct http_server *server = context;

    pthread_mutex_lock(&server->tls_lock);
    SSL *ssl = memory_require(SSL_new(server->tls));
    pthread_mutex_unlock(&server->tls_lock);
    return prepare_stream(server, bufferevent_openssl_socket_new(base, -1, ssl, BUFFEREVENT_SSL_ACCEPTING,
                                                                 BEV_OPT_CLOSE_ON_FREE));
}

static void on_tls_event(const SSL *ssl, int where, int value)
{
    long verdict = SSL_get_verify_result(ssl);

    (void)value;
    if (where == SSL_CB_WRITE_ALERT && verdict != X509_V_OK)
        report_limited("refused a client's certificate: %s", X509_verify_cert_error_string(verdict));
}

static struct evhttp *create_http(struct http_server *server,
                                  struct bufferevent *(*create_stream)(struct event_base *base, void *server))
{
    struct evhttp *http = memory_require(evhttp_new(server->base));

    evhttp_set_allowed_methods(http, http_exchanges_methods());
    evhttp_set_max_body_size(http, (ev_ssize_t)server->max_body_mib << 20);
    evhttp_set_max_headers_size(http, HTTP_MAX_HEADERS_SIZE);
    /* Reads a body that is too large to its end, or its sender would see a reset and not the 413. */
    evhttp_set_flags(http, EVHTTP_SERVER_LINGERING_CLOSE);
    evhttp_set_timeout_tv(http, &server->exchanges.idle_timeout);
    evhttp_set_bevcb(http, create_stream, server);
    evhttp_set_gencb(http, http_exchanges_begin, &server->exchanges);
    return http;
}

static void set_up_http(struct http_server *server)
{
    server->plain = create_http(server, create_plain_stream);
    server->secure = create_http(server, create_tls_stream);
    server->bound = memory_alloc(server->sockets.count, sizeof(*server->bound));
    for (size_t i = 0; i < server->sockets.count; i++) {
        struct evconnlistener *listener = memory_require(evconnlistener_new(
            server->base, NULL, NULL, LEV_OPT_CLOSE_ON_EXEC, 0, server->sockets.items[i].fd));
        evconnlistener_set_error_cb(listener, on_accept_error);
        server->bound[i] = memory_require(evhttp_bind_listener(http_of(server, i), listener));
    }
}

static int set_up_loop(struct http_server *server, struct cms_error *err)
{
    if (evthread_use_pthreads() < 0 || !(server->base = event_base_new()))
        return cms_error_set(err, errno, "cannot make an event loop: %s", strerror(errno));
    server->resume = memory_require(evtimer_new(server->base, on_resume, server));
    server->halt = memory_require(evtimer_new(server->base, on_halt, server));
    server->farewell = memory_require(evtimer_new(server->base, on_farewell, server));
    server->exchanges.connections = http_connections_create(server->base);
    set_up_http(server);
    return 0;
}

struct http_server *http_server_create(struct endpoints endpoints, struct http_limits limits,
                                       struct cms_error *err)
{
    struct http_server *server = memory_alloc(1, sizeof(*server));
    int result = 0;

    pthread_mutex_init(&server->tls_lock, NULL);
    server->crowding.subject = "API";
    sem_init(&server->has_halted, 0, 0);
    server->max_body_mib = limits.max_body_mib ? limits.max_body_mib : HTTP_DEFAULT_BODY_MIB;
    server->exchanges.workers = workers_create(limits.max_threads);
    server->exchanges.idle_timeout =
        (struct timeval){ limits.idle_timeout / USEC_PER_SEC, limits.idle_timeout % USEC_PER_SEC };
    for (size_t i = 0; i < endpoints.count && result == 0; i++)
        result = http_sockets_open(&server->sockets, &endpoints.items[i], err);
    if (result == 0 && set_up_loop(server, err) == 0)
        return server;
    http_server_destroy(server);
    return NULL;
}

void http_server_set_tls(struct http_server *server, SSL_CTX *context)
{
    SSL_CTX_set_info_callback(context, on_tls_event);
    pthread_mutex_lock(&server->tls_lock);
    SSL_CTX_free(server->tls);
    server->tls = context;
    pthread_mutex_unlock(&server->tls_lock);
}

static void *run_loop(void *context)
{
    server_of_loop = context;
    pthread_setname_np(pthread_self(), "http");
    event_base_loop(server_of_loop->base, EVLOOP_NO_EXIT_ON_EMPTY);
    return NULL;
}

int http_server_start(struct http_server *server, struct http_router *router, struct cms_error *err)
{
    server->exchanges.router = router;
    http_connections_set_router(server->exchanges.connections, router);
    int failure = pthread_create(&server->thread, NULL, run_loop, server);
    if (failure)
        return cms_error_set(err, failure, "cannot start a thread: %s", strerror(failure));
    server->running = true;
    return 0;
}

json_t *http_server_status(struct http_server *server, json_t *problems)
{
    struct cms_error cause;

    if (outage_get(&server->crowding, &cause))
        report_add_problem(problems, server->crowding.subject, cause.text);
    return http_connections_status(server->exchanges.connections);
}

bool http_server_halt(struct http_server *server, int64_t timeout)
{
    if (server->running && !server->halted) {
        server->halted = true;
        event_active(server->halt, 0, 0);
        while (sem_wait(&server->has_halted) < 0)
            continue;
    }
    return workers_wait(server->exchanges.workers, clock_steady() + timeout);
}

void http_server_destroy(struct http_server *server)
{
    if (!server)
        return;
    http_server_halt(server, 0);
    workers_destroy(server->exchanges.workers);
    if (server->running) {
        server->farewell_deadline = clock_steady() + FAREWELL_LIMIT;
        event_active(server->farewell, 0, 0);
        pthread_join(server->thread, NULL);
    }
    if (server->base) {
        http_exchanges_drop(&server->exchanges);
        evhttp_free(server->plain);
        evhttp_free(server->secure);
        http_connections_destroy(server->exchanges.connections);
        event_free(server->resume);
        event_free(server->halt);
        event_free(server->farewell);
        event_base_free(server->base);
    }
    http_sockets_close(&server->sockets);
    SSL_CTX_free(server->tls);
    pthread_mutex_destroy(&server->tls_lock);
    sem_destroy(&server->has_halted);
    free(server->bound);
    free(server);
}
