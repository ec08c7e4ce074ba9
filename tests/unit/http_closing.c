/* The server must not use a connection's descriptor once it is closed: another thread may have the number. */
#include "http_fixture.h"

#include <signal.h>
#include <sys/epoll.h>
#include <sys/syscall.h>

#define POST "POST /v1/echo HTTP/1.1\r\n"

static const int families[] = { AF_UNIX, AF_INET };
static atomic_int changes, failed_changes;

/* libevent calls this in place of the C library's, and hides its failures. */
int epoll_ctl(int epfd, int op, int fd, struct epoll_event *event)
{
    int result = (int)syscall(SYS_epoll_ctl, epfd, op, fd, event);

    changes++;
    failed_changes += result < 0;
    return result;
}

static void start_watched_server(int64_t idle_timeout)
{
    changes = failed_changes = 0;
    start_server((struct http_limits){ .max_threads = 4, .idle_timeout = idle_timeout });
}

static void assert_no_closed_descriptor_was_used(void)
{
    stop_server(NULL);
    assert_true(changes > 0);
    assert_int_equal(failed_changes, 0);
}

static void answers_and_refusals_close_last(void **unused)
{
    static const char *const requests[] = {
        "GET /v1/echo HTTP/1.0\r\n\r\n",
        "GET /v1/lines?n=2 HTTP/1.0\r\n\r\n",
        "hello\r\n",
        "BREW /v1/echo HTTP/1.0\r\n\r\n",
        POST "Content-Length: 1\r\nExpect: more\r\n\r\n",
        POST "Transfer-Encoding: chunked\r\n\r\nno size\r\n",
    };

    (void)unused;
    start_watched_server(2 * PATIENCE);
    for (size_t i = 0; i < ARRAY_SIZE(requests); i++)
        for (size_t j = 0; j < ARRAY_SIZE(families); j++)
            assert_non_null(strstr(read_until(ask(families[j], requests[i]), NULL), "HTTP/1."));
    assert_no_closed_descriptor_was_used();
}

static void a_body_over_the_limit_closes_last(void **unused)
{
    const size_t len = (8 << 20) + 1;
    char *body = calloc(len, 1);

    (void)unused;
    start_watched_server(2 * PATIENCE);
    int fd = ask(AF_UNIX, POST "Content-Length: 8388609\r\n\r\n");
    send_bytes(fd, span_make(body, len));
    free(body);
    assert_non_null(strstr(read_until(fd, NULL), "over 8 MiB"));
    assert_no_closed_descriptor_was_used();
}

static void hang_ups_and_timeouts_close_last(void **unused)
{
    (void)unused;
    start_watched_server(500 * USEC_PER_MSEC);
    int tail = ask(AF_UNIX, "GET /v1/wait?greet HTTP/1.1\r\n\r\n");
    read_until(tail, "{\"first\":1}\n\r\n");
    close(tail);
    assert_soon(fixture.returned == 1);
    close(ask(AF_UNIX, POST "Content-Length: 9\r\n\r\nhalf"));
    assert_string_equal(read_until(ask(AF_UNIX, "GET /v1/ec"), NULL), "");
    assert_no_closed_descriptor_was_used();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(answers_and_refusals_close_last, stop_server),
        cmocka_unit_test_teardown(a_body_over_the_limit_closes_last, stop_server),
        cmocka_unit_test_teardown(hang_ups_and_timeouts_close_last, stop_server),
    };

    signal(SIGPIPE, SIG_IGN);
    return cmocka_run_group_tests(tests, workdir_enter, workdir_leave);
}
