/* http_fixture.h - a real HTTP server with routes for testing, and a client that speaks raw bytes to it. */
#ifndef TESTS_UNIT_HTTP_FIXTURE_H
#define TESTS_UNIT_HTTP_FIXTURE_H

#include "common/buffer.h"
#include "common/clock.h"
#include "server/http_server.h"
#include "soon.h"
#include "workdir.h"

#include <netinet/in.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/socket.h>

#define PATIENCE (30 * USEC_PER_SEC)

enum {
    MAX_RUNNING = 200,
    LINE_LEN = 1000
};

static struct {
    struct http_router *router;
    struct http_server *server;
    struct endpoint endpoints[2];
    struct sockaddr_in tcp_address;
    struct buffer answer;
    atomic_int entered, returned, lines_written;
    atomic_bool released;
} fixture;

static void handle_echo(struct http_request *request, void *context)
{
    const struct caller *caller = http_caller(request);
    const struct http_param *params;
    json_t *pairs = json_array();

    (void)context;
    for (size_t i = 0, count = http_params(request, &params); i < count; i++)
        json_array_append_new(pairs,
                              json_pack("[ss%]", params[i].key, params[i].value.data, params[i].value.len));
    http_reply(request, HTTP_STATUS_OK,
               json_pack("{ss sI ss so ss? sI}", "name", caller->name, "uid", (json_int_t)caller->uid,
                         "origin", caller->origin, "params", pairs, "a", http_param(request, "a"), "body",
                         (json_int_t)http_body(request).len));
}

/* Writes numbered lines, and then fails if asked to. */
static void handle_lines(struct http_request *request, void *context)
{
    const char *patience = http_param(request, "patience");
    char line[LINE_LEN + 1];

    (void)context;
    for (long i = 0, count = strtol(http_param(request, "n"), NULL, 10); i < count; i++) {
        snprintf(line, sizeof(line), "%*ld\n", LINE_LEN - 1, i);
        if (http_write(request, span_of(line), patience ? strtol(patience, NULL, 10) : 0) < 0)
            break;
        fixture.lines_written++;
    }
    if (http_param(request, "fail"))
        http_fail(request, HTTP_STATUS_UNAVAILABLE, "bad \"%s\"", "\xff");
    fixture.returned++;
}

/* A quiet tail. */
static void handle_wait(struct http_request *request, void *context)
{
    (void)context;
    if (http_param(request, "greet"))
        http_write(request, span_of("{\"first\":1}\n"), 0);
    fixture.entered++;
    while (!http_is_gone(request) && !fixture.released)
        poll(NULL, 0, 10);
    if (!http_is_gone(request))
        http_write(request, span_of("{\"last\":1}\n"), 0);
    fixture.returned++;
}

static const struct http_route test_routes[] = {
    { "GET", "/v1/echo", ROLE_READER, handle_echo },   { "POST", "/v1/echo", ROLE_WRITER, handle_echo },
    { "GET", "/v1/lines", ROLE_READER, handle_lines }, { "GET", "/v1/wait", ROLE_USER, handle_wait },
    { "POST", "/v1/wait", ROLE_WRITER, handle_wait },
};

static struct access *create_access(void)
{
    workdir_write("token", span_of("s3cret\r\n"));
    workdir_write("t.conf",
                  span_of("tokens = ( { name = \"web\"; file = \"token\"; role = \"reader\"; } );"));
    struct config_file *file = config_file_load("t.conf", NULL);
    struct access *access = access_create(config_file_root(file), NULL);

    config_file_destroy(file);
    return access;
}

/* The socket that is returned keeps others off the port, and does not hinder a listener with SO_REUSEADDR. */
static int reserve_port(struct endpoint *endpoint)
{
    struct sockaddr_in *address = &fixture.tcp_address;
    socklen_t len = sizeof(*address);
    int fd = socket(AF_INET, SOCK_STREAM, 0), on = 1;
    char text[32];

    *address = (struct sockaddr_in){ .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    assert_int_equal(bind(fd, (struct sockaddr *)address, len), 0);
    assert_int_equal(getsockname(fd, (struct sockaddr *)address, &len), 0);
    snprintf(text, sizeof(text), "127.0.0.1:%u", ntohs(address->sin_port));
    assert_int_equal(endpoint_parse(text, NULL, endpoint, NULL), 0);
    return fd;
}

static void start_server(struct http_limits limits)
{
    int reserved = reserve_port(&fixture.endpoints[1]);

    fixture.entered = fixture.returned = fixture.lines_written = 0;
    fixture.released = false;
    endpoint_parse("unix:run/api.sock", NULL, &fixture.endpoints[0], NULL);
    fixture.router = http_router_create(MAX_RUNNING);
    http_router_add(fixture.router, test_routes, ARRAY_SIZE(test_routes), NULL);
    http_router_set_access(fixture.router, create_access());
    fixture.server = http_server_create((struct endpoints){ fixture.endpoints, 2 }, limits, NULL);
    assert_non_null(fixture.server);
    assert_int_equal(http_server_start(fixture.server, fixture.router, NULL), 0);
    close(reserved);
}

static int stop_server(void **unused)
{
    (void)unused;
    http_server_destroy(fixture.server);
    http_router_destroy(fixture.router);
    buffer_release(&fixture.answer);
    fixture.server = NULL;
    fixture.router = NULL;
    return 0;
}

static void send_bytes(int fd, struct span bytes)
{
    assert_int_equal(send(fd, bytes.data, bytes.len, 0), bytes.len);
}

/* Connects by AF_UNIX or AF_INET, and sends the text. */
static int ask(int family, const char *text)
{
    struct timeval patience = { .tv_sec = PATIENCE / USEC_PER_SEC };
    int fd = socket(family, SOCK_STREAM, 0);

    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
    if (family == AF_UNIX)
        assert_int_equal(endpoint_connect_unix(fd, "run/api.sock"), 0);
    else
        assert_int_equal(connect(fd, (struct sockaddr *)&fixture.tcp_address, sizeof(fixture.tcp_address)),
                         0);
    send_bytes(fd, span_of(text));
    return fd;
}

/* Reads until what came ends with the text, or for NULL until the server closes, and then closes too. */
static const char *read_until(int fd, const char *end)
{
    struct buffer *answer = &fixture.answer;

    buffer_clear(answer);
    while (!end || buffer_len(answer) < strlen(end) ||
           !span_is(span_after(buffer_span(answer), buffer_len(answer) - strlen(end)), end)) {
        ssize_t got = recv(fd, buffer_reserve(answer, 1 << 16), 1 << 16, 0);
        if (got < 0 || (got == 0 && end))
            fail_msg("no more came after: %.500s", buffer_text(answer));
        if (got <= 0) {
            close(fd);
            break;
        }
        buffer_commit(answer, (size_t)got);
    }
    return buffer_text(answer);
}

#endif
