/* lib_tail.c - a tail misses and repeats nothing, wherever its connection is cut. */
#include "mock_daemon.h"

#define AT(cursor) "{\"cursor\":\"" cursor "\"}\n"
#define NEW(cursor, message) "{\"cursor\":\"" cursor "\",\"message\":\"" message "\"}\n"
#define END "{\"end\":true}\n"

static void tail_gives(struct mock *mock, const char *events, struct cms_error *err)
{
    struct cms_query *query = cms_query_create(NULL);

    mock_start(mock);
    struct cms *cms = mock_open(mock, NULL);
    cms_query_add(query, "limit", "2", NULL);
    cms_query_add(query, "since", "5m", NULL);
    assert_events(cms_tail(cms, query, NULL, err), events, err);
    cms_close(cms);
    cms_query_destroy(query);
    mock_stop(mock);
}

static void it_resumes_after_the_last_whole_line(void **unused)
{
    struct mock mock = { .answers = {
                             { ROW("a") AT("1") NEW("2", "b") "{\"cursor\":\"3\",\"mess", MOCK_CUT, 200 },
                             { "{\"error\":\"starting\"}\n", MOCK_WHOLE, 503 },
                             { NEW("3", "c") AT("7"), MOCK_WHOLE, 200 },
                             { NEW("8", "d") END, MOCK_WHOLE, 200 },
                         } };
    struct cms_error err;

    (void)unused;
    tail_gives(&mock, "abWcWd", &err);
    assert_true(mock_was_asked(&mock, 0, "&limit=2 "));
    assert_true(mock_was_asked(&mock, 1, "&cursor=2 ") && !mock_was_asked(&mock, 1, "limit"));
    assert_true(mock_was_asked(&mock, 2, "&cursor=2 "));
    assert_true(mock_was_asked(&mock, 3, "&cursor=7 "));
    mock_release(&mock);
}

static void a_cut_before_the_first_cursor_starts_again_at_the_same_time(void **unused)
{
    struct mock mock = { .answers = { { ROW("a"), MOCK_CUT, 200 },
                                      { .body = ROW("a") ROW("b") AT("1") END } } };
    struct cms_error err;

    (void)unused;
    tail_gives(&mock, "Wab", &err);
    assert_true(mock_was_asked(&mock, 0, "since=") && !mock_was_asked(&mock, 0, "since=5m"));
    assert_span_equal(buffer_span(&mock.requests[1]), buffer_span(&mock.requests[0]));
    mock_release(&mock);
}

static void a_cut_among_too_many_earlier_matches_fails_rather_than_repeats(void **unused)
{
    struct buffer body = { 0 };
    struct cms_error err;

    (void)unused;
    for (int i = 0; i < 5; i++)
        buffer_printf(&body, "{\"message\":\"a\",\"padding\":\"%*s\"}\n", 1 << 20, "");
    struct mock mock = { .answers = { { buffer_text(&body), MOCK_CUT, 200 }, { .body = AT("1") END } } };
    tail_gives(&mock, "aaaaaF", &err);
    mock_release(&mock);
    buffer_release(&body);
}

static void a_gap_is_told_and_moves_the_cursor(void **unused)
{
    struct mock mock = { .answers = {
                             { AT("1") "{\"gap\":\"too old\",\"cursor\":\"5\"}\n", MOCK_CUT, 200 },
                             { .body = "{\"gap\":\"older\",\"cursor\":\"6\"}\n" NEW("7", "a") END } } };
    struct cms_error err;

    (void)unused;
    tail_gives(&mock, "GWGa", &err);
    assert_string_equal(err.text, "older");
    assert_true(mock_was_asked(&mock, 1, "&cursor=5 "));
    mock_release(&mock);
}

static void a_refusal_or_a_failed_start_is_not_retried(void **unused)
{
    struct mock refusing = { .answers = { { AT("1"), MOCK_CUT, 200 },
                                          { "{\"error\":\"no\"}\n", MOCK_WHOLE, 403 } } };
    struct mock absent = { .answers = { { "", MOCK_HANG_UP, 0 }, { .body = AT("1") END } } };
    struct cms_error err;

    (void)unused;
    tail_gives(&refusing, "WF", &err);
    tail_gives(&absent, "F", &err);
    mock_release(&refusing);
    mock_release(&absent);
}

static void a_silent_connection_is_replaced(void **unused)
{
    struct mock mock = { .answers = { { NEW("1", "a"), MOCK_STALL, 200 }, { .body = NEW("2", "b") END } } };
    struct cms_error err;

    (void)unused;
    mock_start(&mock);
    struct cms *cms = mock_open(&mock, NULL);
    cms_set_timeout(cms, 3000);
    assert_events(cms_tail(cms, NULL, "0", &err), "aWb", &err);
    assert_text_has(err.text, "no answer for 3s");
    cms_close(cms);
    mock_stop(&mock);
    mock_release(&mock);
}

static void assert_next(struct cms_stream *stream, const char *json, const char *cursor)
{
    struct span line;

    assert_int_equal(cms_stream_next(stream, -1, NULL), CMS_ROW);
    line.data = cms_row_json(cms_stream_row(stream), &line.len);
    assert_span_is(line, json);
    assert_span_is(span_of(cms_stream_cursor(stream)), cursor);
}

static void *cancel(void *stream)
{
    cms_stream_cancel(stream);
    return NULL;
}

static void the_cursor_never_runs_ahead_and_a_wait_can_end(void **unused)
{
    struct mock mock = { .answers = { { ROW("a") ROW("b") AT("1") NEW("2", "c"), MOCK_STALL, 200 } } };
    pthread_t thread;

    (void)unused;
    mock_start(&mock);
    struct cms *cms = mock_open(&mock, NULL);
    struct cms_stream *stream = cms_tail(cms, NULL, NULL, NULL);
    assert_next(stream, "{\"message\":\"a\"}", NULL);
    assert_next(stream, "{\"message\":\"b\"}", "1");
    assert_next(stream, "{\"message\":\"c\"}", "2");
    assert_int_equal(cms_stream_next(stream, 0, NULL), CMS_TIMEOUT);
    assert_int_equal(cms_stream_next(stream, 10, NULL), CMS_TIMEOUT);
    pthread_create(&thread, NULL, cancel, stream);
    assert_int_equal(cms_stream_next(stream, -1, NULL), CMS_FAILED);
    assert_int_equal(errno, ECANCELED);
    pthread_join(thread, NULL);
    assert_string_equal(cms_stream_cursor(stream), "2");
    cms_stream_close(stream);
    cms_close(cms);
    mock_stop(&mock);
    mock_release(&mock);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_resumes_after_the_last_whole_line),
        cmocka_unit_test(a_cut_before_the_first_cursor_starts_again_at_the_same_time),
        cmocka_unit_test(a_cut_among_too_many_earlier_matches_fails_rather_than_repeats),
        cmocka_unit_test(a_gap_is_told_and_moves_the_cursor),
        cmocka_unit_test(a_refusal_or_a_failed_start_is_not_retried),
        cmocka_unit_test(a_silent_connection_is_replaced),
        cmocka_unit_test(the_cursor_never_runs_ahead_and_a_wait_can_end),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
