#include "http_fixture.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define GET(target) "GET " target " HTTP/1.1\r\nAuthorization: Bearer s3cret\r\n\r\n"
#define GET_ONCE(target)                                                                                     \
    "GET " target " HTTP/1.1\r\nAuthorization: bearer s3cret\r\nConnection: close\r\n\r\n"
#define LAST_CHUNK "\r\n0\r\n\r\n"

static const struct http_limits roomy = { .max_threads = 2 * MAX_RUNNING, .idle_timeout = 2 * PATIENCE };
static const int families[] = { AF_UNIX, AF_INET };

static int start_roomy_server(void **unused)
{
    (void)unused;
    start_server(roomy);
    return 0;
}

static void assert_has(const char *answer, const char *part)
{
    if (!strstr(answer, part))
        fail_msg("no \"%s\" in: %.500s", part, answer);
}

static void assert_error(const char *answer, const char *status, const char *cause)
{
    assert_memory_equal(answer + strlen("HTTP/1.1 "), status, 3);
    assert_has(answer, "Content-Type: application/json\r\n");
    json_t *body = json_loads(strstr(answer, "\r\n\r\n"), 0, NULL);
    assert_non_null(body);
    assert_has(json_string_value(json_object_get(body, "error")), cause);
    json_decref(body);
}

static void a_handler_sees_caller_and_parameters(void **unused)
{
    char uid[32];

    (void)unused;
    snprintf(uid, sizeof(uid), "\"uid\":%u,\"origin\":\"unix:", geteuid());
    const char *answer =
        read_until(ask(AF_UNIX, "GET /v1/echo?a=1&b=x+y%00%26=&&c&a=[2] HTTP/1.0\r\n\r\n"), NULL);
    assert_has(answer, uid);
    assert_has(answer, "[[\"a\",\"1\"],[\"b\",\"x y\\u0000&=\"],[\"c\",\"\"],[\"a\",\"[2]\"]],\"a\":\"[2]\"");
    assert_has(read_until(ask(AF_INET, GET_ONCE("/v1/echo")), NULL),
               "{\"name\":\"web\",\"uid\":-1,\"origin\":\"http:127.0.0.1\"");
}

static void every_refusal_is_json(void **unused)
{
    static const char *const refusals[][3] = {
        { "GET /v1/echo HTTP/1.0\r\n\r\n", "401", "a token is needed" },
        { "GET /v1/none HTTP/1.0\r\n\r\n", "401", "a token is needed" },
        { "GET /v1/echo HTTP/1.0\r\nAuthorization: Bearer s3cre\r\n\r\n", "401", "not known" },
        { "POST /v1/echo HTTP/1.0\r\nAuthorization: Bearer s3cret\r\n\r\n", "403", "needs the role writer" },
        { "PUT /v1/echo HTTP/1.0\r\nAuthorization: Bearer s3cret\r\n\r\n", "405", "takes GET, POST" },
        { "BREW /v1/echo HTTP/1.0\r\n\r\n", "501", "unknown method" },
        { GET_ONCE("/v1/none"), "404", "there is no /v1/none" },
        { GET_ONCE("/v1/echo?a%00b=1"), "400", "NUL" },
        { GET_ONCE("/v1/lines?n=0&fail"), "503", "bad \"\\xff\"" },
        { "hello\r\n", "400", "not valid HTTP" },
        { "POST /v1/echo HTTP/1.1\r\nContent-Length: 1\r\nExpect: more\r\n\r\n", "417", "100-continue" },
    };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
        assert_error(read_until(ask(AF_INET, refusals[i][0]), NULL), refusals[i][1], refusals[i][2]);
}

static void a_body_may_have_8_mib(void **unused)
{
    const size_t limit = 8 << 20;
    char *body = calloc(limit + 1, 1);

    (void)unused;
    int fd =
        ask(AF_UNIX, "POST /v1/echo HTTP/1.1\r\nContent-Length: 8388608\r\nExpect: 100-continue\r\n\r\n");
    read_until(fd, "100 Continue\r\n\r\n");
    send_bytes(fd, span_make(body, limit));
    read_until(fd, "\"body\":8388608}\n");
    send_bytes(fd, span_of("POST /v1/echo HTTP/1.1\r\nContent-Length: 8388609\r\n\r\n"));
    send_bytes(fd, span_make(body, limit + 1));
    assert_error(read_until(fd, NULL), "413", "over 8 MiB");
    free(body);
}

static int upload(const char *path, size_t len)
{
    char head[128], *body = calloc(len, 1);

    snprintf(head, sizeof(head), "POST %s HTTP/1.1\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n", path,
             len);
    int fd = ask(AF_UNIX, head);
    send_bytes(fd, span_make(body, len));
    free(body);
    return fd;
}

static void handlers_hold_64_mib_of_large_bodies(void **unused)
{
    const size_t small = 64 << 10, large = 8 << 20;
    int held[8];

    (void)unused;
    for (int i = 0; i < 8; i++) {
        held[i] = upload("/v1/wait", large);
        assert_soon(fixture.entered == i + 1);
    }
    assert_error(read_until(upload("/v1/echo", small + 1), NULL), "503", "too many large requests");
    assert_has(read_until(upload("/v1/echo", small), NULL), "200 OK");
    fixture.released = true;
    for (int i = 0; i < 8; i++)
        assert_has(read_until(held[i], NULL), "200 OK");
    assert_soon(strstr(read_until(upload("/v1/echo", large), NULL), "200 OK"));
}

static void a_connection_serves_many_requests(void **unused)
{
    (void)unused;
    int fd = ask(AF_INET, GET("/v1/lines?n=2"));
    read_until(fd, " 1\n" LAST_CHUNK);
    send_bytes(fd, span_of(GET("/v1/lines?n=0")));
    assert_has(read_until(fd, "Content-Length: 0\r\n\r\n"), "200 OK");
    send_bytes(fd,
               span_of("HEAD /v1/echo HTTP/1.1\r\n\r\n" GET("/v1/lines?n=1") GET_ONCE("/v1/echo?a=last")));
    const char *answers = read_until(fd, NULL);
    assert_has(answers, "\r\n\r\nHTTP/1.1 200 OK");
    assert_has(answers, LAST_CHUNK "HTTP/1.1 200 OK");
    assert_has(answers, "\"a\":\"last\"");
}

static void a_failure_after_lines_is_the_last_line(void **unused)
{
    (void)unused;
    const char *answer = read_until(ask(AF_UNIX, GET_ONCE("/v1/lines?n=1&fail")), NULL);
    assert_has(answer, "200 OK");
    assert_has(answer, "{\"error\":\"bad \\\"\\\\xff\\\"\"}\n" LAST_CHUNK);
}

/* The client also says at once that it has no more to send, as nc and socat do. */
static void http_1_0_gets_every_line_in_order(void **unused)
{
    (void)unused;
    int fd = ask(AF_UNIX, "GET /v1/lines?n=20000 HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");
    shutdown(fd, SHUT_WR);
    const char *lines = strstr(read_until(fd, NULL), "\r\n\r\n") + 4;
    assert_int_equal(strlen(lines), 20000 * LINE_LEN);
    for (size_t i = 0; i < 20000; i++) {
        char line[LINE_LEN + 1];
        snprintf(line, sizeof(line), "%*zu\n", LINE_LEN - 1, i);
        assert_int_equal(memcmp(lines + i * LINE_LEN, line, LINE_LEN), 0);
    }
}

static void a_stalled_client_holds_the_handler_back(void **unused)
{
    (void)unused;
    int fd = ask(AF_UNIX, GET_ONCE("/v1/lines?n=1000000&patience=100000"));
    assert_soon(fixture.returned == 1);
    assert_in_range(fixture.lines_written, 1, 4000);
    assert_null(strstr(read_until(fd, NULL), LAST_CHUNK));
}

static void a_hang_up_reaches_the_handler(void **unused)
{
    static const char *const requests[] = { GET("/v1/wait"), GET("/v1/wait?greet") };
    int expected = 0;

    (void)unused;
    for (size_t i = 0; i < 4; i++) {
        int fd = ask(families[i % 2], requests[i / 2]);
        expected++;
        assert_soon(fixture.entered == expected);
        send_bytes(fd, span_of(i % 3 ? "" : "GET /next"));
        close(fd);
        assert_soon(fixture.returned == expected);
    }
    for (size_t i = 0; i < 2; i++) {
        int fd = ask(families[i], GET("/v1/lines?n=1000000000"));
        assert_int_equal(recv(fd, &(char){ 0 }, 1, 0), 1);
        close(fd);
        expected++;
        assert_soon(fixture.returned == expected);
    }
}

static void a_full_route_refuses_and_leaves_the_others_open(void **unused)
{
    int tails[MAX_RUNNING];

    (void)unused;
    for (size_t i = 0; i < MAX_RUNNING; i++)
        tails[i] = ask(families[i % 2], GET_ONCE("/v1/wait"));
    assert_soon(fixture.entered == MAX_RUNNING);
    assert_error(read_until(ask(AF_UNIX, GET_ONCE("/v1/wait")), NULL), "503", "200 requests for /v1/wait");
    assert_has(read_until(ask(AF_UNIX, GET_ONCE("/v1/echo")), NULL), "200 OK");
    fixture.released = true;
    for (size_t i = 0; i < MAX_RUNNING; i++)
        assert_has(read_until(tails[i], NULL), "{\"last\":1}\n" LAST_CHUNK);
}

static void users_without_a_role_get_half_of_a_route(void **unused)
{
    const char *request = GET_ONCE("/v1/wait?as_name=guest&as_role=user&as_uid=7");
    int tails[MAX_RUNNING / 2];

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(tails); i++)
        tails[i] = ask(AF_UNIX, request);
    assert_soon(fixture.entered == MAX_RUNNING / 2);
    assert_error(read_until(ask(AF_UNIX, request), NULL), "503", "100 requests for /v1/wait");
    int readers = ask(AF_INET, GET("/v1/wait?greet"));
    assert_has(read_until(readers, "{\"first\":1}\n\r\n"), "200 OK");
    close(readers);
    for (size_t i = 0; i < ARRAY_SIZE(tails); i++)
        close(tails[i]);
}

static void the_idle_timeout_spares_quiet_and_stopped_tails(void **unused)
{
    (void)unused;
    start_server((struct http_limits){ .max_threads = 2, .idle_timeout = 500 * USEC_PER_MSEC });
    int quiet = ask(AF_UNIX, GET_ONCE("/v1/wait?greet")),
        stopped = ask(AF_UNIX, GET_ONCE("/v1/lines?n=5000"));
    read_until(quiet, "{\"first\":1}\n\r\n");
    assert_soon(fixture.lines_written > 250);
    assert_error(read_until(ask(AF_UNIX, GET_ONCE("/v1/echo")), NULL), "503", "no thread is free");
    assert_string_equal(read_until(ask(AF_UNIX, "GET /v1/ec"), NULL), "");
    assert_string_equal(read_until(ask(AF_UNIX, ""), NULL), "");
    fixture.released = true;
    assert_has(read_until(quiet, NULL), "{\"last\":1}\n" LAST_CHUNK);
    assert_has(read_until(stopped, NULL), " 4999\n" LAST_CHUNK);
}

static void stopping_ends_handlers_and_passes_off_nothing_as_whole(void **unused)
{
    int waiting = ask(AF_UNIX, GET("/v1/wait")), tail = ask(AF_INET, GET("/v1/wait?greet"));
    int blocked = ask(AF_UNIX, GET("/v1/lines?n=1000000")), unread = ask(AF_UNIX, GET("/v1/lines?n=260"));

    assert_soon(fixture.entered == 2 && fixture.returned == 1 && fixture.lines_written > 260);
    assert_true(http_server_halt(fixture.server, PATIENCE));
    assert_int_equal(fixture.returned, 4);
    assert_int_equal(access("run/api.sock", F_OK), -1);
    stop_server(unused);
    assert_error(read_until(waiting, NULL), "503", "stopping");
    assert_null(strstr(read_until(tail, NULL), LAST_CHUNK));
    assert_null(strstr(read_until(blocked, NULL), LAST_CHUNK));
    close(unread);
    buffer_release(&fixture.answer);
}

static void only_a_stale_socket_is_replaced(void **unused)
{
    struct endpoints unix_only = { fixture.endpoints, 1 };
    struct cms_error err;
    struct stat file;

    assert_null(http_server_create(unix_only, roomy, &err));
    assert_string_equal(err.text, "cannot listen on unix:run/api.sock: Address already in use");
    assert_has(read_until(ask(AF_UNIX, GET_ONCE("/v1/echo")), NULL), "200 OK");
    stop_server(unused);

    workdir_write("run/api.sock", span_of("someone's file"));
    assert_null(http_server_create(unix_only, roomy, &err));
    assert_int_equal(unlink("run/api.sock"), 0);

    int stale = socket(AF_UNIX, SOCK_STREAM, 0);
    assert_int_equal(endpoint_bind_unix(stale, "run/api.sock"), 0);
    close(stale);
    start_server(roomy);
    assert_true(stat("run/api.sock", &file) == 0 && (file.st_mode & 0777) == 0666);
}

static void accepting_resumes_after_descriptors_ran_out(void **unused)
{
    int log[2], real_stderr = dup(STDERR_FILENO);
    struct rlimit usual, none;
    char line[256] = "";

    (void)unused;
    assert_int_equal(pipe(log), 0);
    dup2(log[1], STDERR_FILENO);
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    getrlimit(RLIMIT_NOFILE, &usual);
    none = (struct rlimit){ .rlim_cur = 0, .rlim_max = usual.rlim_max };
    setrlimit(RLIMIT_NOFILE, &none);
    bool reported =
        endpoint_connect_unix(fd, "run/api.sock") == 0 && read(log[0], line, sizeof(line) - 1) > 0;
    setrlimit(RLIMIT_NOFILE, &usual);
    send_bytes(fd, span_of(GET_ONCE("/v1/echo")));
    const char *answer = read_until(fd, NULL);
    dup2(real_stderr, STDERR_FILENO);
    assert_true(reported);
    assert_has(line, "cannot accept an HTTP connection: Too many open files");
    assert_has(answer, "200 OK");
    close(real_stderr);
    close(log[0]);
    close(log[1]);
}

int main(void)
{
#define SERVER_TEST(name) cmocka_unit_test_setup_teardown(name, start_roomy_server, stop_server)
    const struct CMUnitTest tests[] = {
        SERVER_TEST(a_handler_sees_caller_and_parameters),
        SERVER_TEST(every_refusal_is_json),
        SERVER_TEST(a_body_may_have_8_mib),
        SERVER_TEST(handlers_hold_64_mib_of_large_bodies),
        SERVER_TEST(a_connection_serves_many_requests),
        SERVER_TEST(a_failure_after_lines_is_the_last_line),
        SERVER_TEST(http_1_0_gets_every_line_in_order),
        SERVER_TEST(a_stalled_client_holds_the_handler_back),
        SERVER_TEST(a_hang_up_reaches_the_handler),
        SERVER_TEST(a_full_route_refuses_and_leaves_the_others_open),
        SERVER_TEST(users_without_a_role_get_half_of_a_route),
        cmocka_unit_test_teardown(the_idle_timeout_spares_quiet_and_stopped_tails, stop_server),
        SERVER_TEST(stopping_ends_handlers_and_passes_off_nothing_as_whole),
        SERVER_TEST(only_a_stale_socket_is_replaced),
        SERVER_TEST(accepting_resumes_after_descriptors_ran_out),
    };

    signal(SIGPIPE, SIG_IGN);
    return cmocka_run_group_tests(tests, workdir_enter, workdir_leave);
}
