/* lib_call.c - searches, status and imports against daemons that fail in each way. */
#include "mock_daemon.h"
#include "soon.h"

static void search_gives(struct mock mock, const char *events, int errnum, const char *text)
{
    struct cms_error err = { "" };

    mock_start(&mock);
    struct cms *cms = mock_open(&mock, NULL);
    assert_events(cms_search(cms, NULL, &err), events, &err);
    if (errnum)
        assert_int_equal(errno, errnum);
    assert_text_has(err.text, text);
    cms_close(cms);
    mock_stop(&mock);
    mock_release(&mock);
}

static void each_end_of_an_answer_is_told_apart(void **unused)
{
    static const struct {
        struct mock_answer answer;
        const char *events;
        int errnum;
        const char *text;
    } cases[] = {
        { { ROW("a") "{\"warning\":\"slow\"}\n" ROW("b"), MOCK_WHOLE, 200 }, "aWb", 0, "slow" },
        { { "", MOCK_WHOLE, 200 }, "", 0, "" },
        { { ROW("a") "{\"error\":\"bad \\\"block\\\"\"}\n", MOCK_WHOLE, 200 }, "aF", EIO, "bad \"block\"" },
        { { ROW("a") "{\"message\":\"b", MOCK_CUT, 200 },
          "aF",
          ECONNRESET,
          "before the answer was complete" },
        { { ROW("a"), MOCK_CUT, 200 }, "aF", ECONNRESET, "lost the log manager at unix:" },
        { { "", MOCK_HANG_UP, 0 }, "F", ECONNRESET, "before the answer began" },
        { { "{\"error\":\"database away\"}\n", MOCK_WHOLE, 503 }, "F", EAGAIN, "database away" },
        { { "{\"error\":\"who?\"}\n", MOCK_WHOLE, 401 }, "F", EACCES, "no client.token_file" },
        { { "<html>\n", MOCK_WHOLE, 502 }, "F", EIO, "HTTP status 502" },
        { { "<html>\n", MOCK_WHOLE, 200 }, "F", EPROTO, "not JSON lines" },
    };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        search_gives((struct mock){ .answers = { cases[i].answer } }, cases[i].events, cases[i].errnum,
                     cases[i].text);
}

static void a_search_that_stalls_after_a_row_times_out(void **unused)
{
    struct mock mock = { .answers = { { ROW("a"), MOCK_STALL, 200 } } };
    struct cms_error err;

    (void)unused;
    mock_start(&mock);
    struct cms *cms = mock_open(&mock, NULL);
    cms_set_timeout(cms, 100);
    struct cms_stream *stream = cms_search(cms, NULL, &err);
    bool has_row = cms_stream_next(stream, 0, &err) == CMS_ROW;
    assert_soon(mock.answer_count == 1); /* or a slow mock would time out before its row */
    assert_events(stream, has_row ? "F" : "aF", &err);
    assert_int_equal(errno, ETIMEDOUT);
    assert_text_has(err.text, "no answer for");
    cms_close(cms);
    mock_stop(&mock);
    mock_release(&mock);
}

static void a_slow_search_waits_while_the_daemon_is_alive(void **unused)
{
    struct mock mock = { .answers = { { "", MOCK_STALL, 200 },
                                      { "", MOCK_WHOLE, 404 },
                                      { "", MOCK_WHOLE, 404 },
                                      { ROW("a"), MOCK_RESUME, 404 } } };
    struct cms_error err;

    (void)unused;
    mock_start(&mock);
    struct cms *cms = mock_open(&mock, NULL);
    cms_set_timeout(cms, 1000);
    assert_events(cms_search(cms, NULL, &err), "a", &err);
    cms_close(cms);
    mock_stop(&mock);
    assert_int_equal(mock.request_count, 4);
    mock_release(&mock);
}

static void parameters_stay_text(void **unused)
{
    struct mock mock = { .answers = { { .body = "" } } };
    struct cms_query *query = cms_query_create(NULL);
    struct cms_error err;

    (void)unused;
    mock_start(&mock);
    struct cms *cms = mock_open(&mock, NULL);
    cms_query_add(query, "text", "a+b &c=%\r\n\xff", NULL);
    cms_query_add(query, "tz", "UTC", NULL);
    assert_events(cms_search(cms, query, &err), "", &err);
    cms_close(cms);
    mock_stop(&mock);
    assert_true(
        mock_was_asked(&mock, 0, "GET /v1/search?text=a%2Bb%20%26c%3D%25%0D%0A%FF&tz=UTC HTTP/1.1\r\n"));
    mock_release(&mock);
    cms_query_destroy(query);
}

/* Each is first asked to store its records. */
static void two_managers_give(struct mock_answer first_answer, const char *events)
{
    const struct mock_answer stored = { .body = "{\"count\":0}\n" };
    struct mock first = { .answers = { stored, first_answer } },
                second = { .answers = { stored, { .body = ROW("2") } } };
    struct cms_error err;

    mock_start(&first);
    mock_start(&second);
    struct cms *cms = mock_open(&second, first_answer.body ? first.socket_path : "absent");
    assert_events(cms_search(cms, NULL, &err), events, &err);
    cms_close(cms);
    mock_stop(&first);
    mock_stop(&second);
    mock_release(&first);
    mock_release(&second);
}

static void a_search_fails_over_only_before_its_first_row(void **unused)
{
    const char *refusal = "{\"error\":\"no\"}\n";

    (void)unused;
    two_managers_give((struct mock_answer){ 0 }, "W2");
    two_managers_give((struct mock_answer){ "", MOCK_HANG_UP, 0 }, "2");
    two_managers_give((struct mock_answer){ refusal, MOCK_WHOLE, 503 }, "2");
    two_managers_give((struct mock_answer){ refusal, MOCK_WHOLE, 400 }, "F");
    two_managers_give((struct mock_answer){ ROW("1"), MOCK_CUT, 200 }, "1F");
}

static void a_search_does_not_begin_with_a_manager_that_could_not_store(void **unused)
{
    struct mock first = { .answers = { { "", MOCK_HANG_UP, 0 }, { .body = ROW("1") } } },
                second = { .answers = { { .body = "{\"count\":0}\n" }, { .body = ROW("2") } } };
    struct cms_error err;

    (void)unused;
    mock_start(&first);
    mock_start(&second);
    struct cms *cms = mock_open(&second, first.socket_path);
    assert_events(cms_search(cms, NULL, &err), "W2", &err);
    cms_close(cms);
    mock_stop(&first);
    mock_stop(&second);
    mock_release(&first);
    mock_release(&second);
}

/* It might only have been slow. */
static void a_daemon_that_was_left_early_brings_another_round(void **unused)
{
    struct mock mock = { .answers = { { "", MOCK_HANG_UP, 0 }, { .body = ROW("a") } } };
    struct cms_error err;
    char settings[128];
    int dead[2];

    (void)unused;
    mock_start(&mock);
    snprintf(settings, sizeof(settings),
             "triggers = [ \"127.0.0.1:%d\", \"unix:socket\" ]; timeout = \"4s\";", mock_dead_port(dead));
    struct cms *cms = mock_open_with(&mock, settings);
    assert_events(cms_triggers(cms, &err), "a", &err);
    cms_close(cms);
    mock_stop(&mock);
    mock_release(&mock);
    close(dead[0]);
    close(dead[1]);
}

static void asking_for_the_status_does_not_change_where_records_go(void **unused)
{
    struct mock first = { .answers = { { .body = ROW("1") }, { .body = "{\"accepted\":1}\n" } } },
                second = first;
    struct cms_error err;

    (void)unused;
    mock_start(&first);
    mock_start(&second);
    struct cms *cms = mock_open(&second, first.socket_path);
    assert_events(cms_status(cms, &err), "11", &err);
    assert_int_equal(cms_log(cms, LOG_ERR, "test", "one", NULL), 0);
    cms_close(cms);
    mock_stop(&first);
    mock_stop(&second);
    assert_true(mock_was_asked(&first, 1, "\"one\""));
    mock_release(&first);
    mock_release(&second);
}

static void status_has_a_row_for_a_daemon_that_is_down(void **unused)
{
    struct mock mock = { .answers = { { .body = "{\"ok\":true}\n" } } };

    (void)unused;
    mock_start(&mock);
    struct cms *cms = mock_open(&mock, "absent");
    struct cms_stream *stream = cms_status(cms, NULL);
    assert_int_equal(cms_stream_next(stream, -1, NULL), CMS_ROW);
    assert_string_equal(cms_row_text(cms_stream_row(stream), "reachable"), "false");
    assert_text_has(cms_row_text(cms_stream_row(stream), "problems"), "is it running?");
    assert_int_equal(cms_stream_next(stream, -1, NULL), CMS_ROW);
    assert_string_equal(cms_row_text(cms_stream_row(stream), "ok"), "true");
    assert_text_has(cms_row_text(cms_stream_row(stream), "address"), mock.socket_path);
    assert_int_equal(cms_stream_next(stream, -1, NULL), CMS_END);
    cms_stream_close(stream);
    cms_close(cms);
    mock_stop(&mock);
    mock_release(&mock);
}

static void an_import_passes_on_the_state_and_repeats_a_lost_part(void **unused)
{
    struct mock mock = { .answers = { { .body = "{\"accepted\":1,\"state\":\"s 1\"}\n" },
                                      { "", MOCK_HANG_UP, 0 },
                                      { .body = "{\"accepted\":2}\n" } } };

    (void)unused;
    mock_start(&mock);
    struct cms *cms = mock_open(&mock, NULL);
    struct cms_import *import = cms_import_open(cms, NULL);
    assert_non_null(cms_import_send(import, "a\n", 2, NULL));
    assert_int_equal(cms_row_number(cms_import_send(import, "b\nc\n", 4, NULL), "accepted"), 2);
    cms_import_close(import);
    cms_close(cms);
    mock_stop(&mock);
    assert_true(mock_was_asked(&mock, 1, "&batch=2&") && mock_was_asked(&mock, 1, "&state=s%201 "));
    assert_span_equal(buffer_span(&mock.requests[2]), buffer_span(&mock.requests[1]));
    mock_release(&mock);
}

static void a_negative_timeout_waits_on(void **unused)
{
    struct mock mock = { .answers = { { ROW("a"), MOCK_STALL, 200 } } };
    struct cms_error err;

    (void)unused;
    mock_start(&mock);
    struct cms *cms = mock_open(&mock, NULL);
    cms_set_timeout(cms, -1);
    struct cms_stream *stream = cms_search(cms, NULL, &err);
    assert_int_equal(cms_stream_next(stream, -1, &err), CMS_ROW);
    assert_int_equal(cms_stream_next(stream, 50, &err), CMS_TIMEOUT);
    cms_stream_close(stream);
    cms_close(cms);
    mock_stop(&mock);
    mock_release(&mock);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_negative_timeout_waits_on),
        cmocka_unit_test(each_end_of_an_answer_is_told_apart),
        cmocka_unit_test(a_search_that_stalls_after_a_row_times_out),
        cmocka_unit_test(a_slow_search_waits_while_the_daemon_is_alive),
        cmocka_unit_test(parameters_stay_text),
        cmocka_unit_test(a_search_fails_over_only_before_its_first_row),
        cmocka_unit_test(a_search_does_not_begin_with_a_manager_that_could_not_store),
        cmocka_unit_test(a_daemon_that_was_left_early_brings_another_round),
        cmocka_unit_test(asking_for_the_status_does_not_change_where_records_go),
        cmocka_unit_test(status_has_a_row_for_a_daemon_that_is_down),
        cmocka_unit_test(an_import_passes_on_the_state_and_repeats_a_lost_part),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
