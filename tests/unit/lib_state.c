/* lib_state.c - reads, changes and watches against two mirrors that fail in each way. */
#include "mock_daemon.h"

#define MARK(change) "{\"change\":" #change "}\n"
#define CHANGED "{\"change\":42,\"nodes\":2,\"changed\":1}\n"
#define AWAY                                                                                                 \
    {                                                                                                        \
        "{\"error\":\"the database is away\"}\n", MOCK_WHOLE, 503                                            \
    }

/* A mock without answers accepts nothing, like a daemon that was stopped with SIGSTOP. */
struct pair {
    struct mock a, b;
    struct cms *cms;
    struct cms_error err;
};

static void start(struct pair *pair)
{
    char settings[256];

    mock_start(&pair->a);
    mock_start(&pair->b);
    snprintf(settings, sizeof(settings), "mirrors = [ \"unix:socket\", \"unix:%s\" ];", pair->b.socket_path);
    pair->cms = mock_open_with(&pair->a, settings);
}

static void stop(struct pair *pair)
{
    cms_close(pair->cms);
    mock_stop(&pair->a);
    mock_stop(&pair->b);
}

static void release(struct pair *pair)
{
    mock_release(&pair->a);
    mock_release(&pair->b);
}

static void a_read_moves_on_and_repeats_nothing(void **unused)
{
    static const struct mock_answer failures[] = {
        { NULL, MOCK_WHOLE, 0 },
        { "", MOCK_HANG_UP, 0 },
        AWAY,
        { "{\"warning\":\"stale\"}\n" ROW("x"), MOCK_CUT, 200 },
        { ROW("x"), MOCK_STALL, 200 },
        { ROW("x") "{\"error\":\"stopping\"}\n", MOCK_WHOLE, 200 },
    };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(failures); i++) {
        struct pair pair = { .a.answers = { failures[i] },
                             .b.answers = { { .body = ROW("a") ROW("b") }, { .body = "" } } };
        start(&pair);
        assert_events(cms_nodes(pair.cms, NULL, &pair.err), "ab", &pair.err);
        assert_events(cms_jobs(pair.cms, NULL, &pair.err), "", &pair.err);
        stop(&pair);
        assert_true(mock_was_asked(&pair.b, 1, "GET /v1/jobs"));
        release(&pair);
    }
}

static void a_refusal_is_final(void **unused)
{
    struct pair pair = { .a.answers = { { "{\"error\":\"no node n9\"}\n", MOCK_WHOLE, 400 } },
                         .b.answers = { { .body = CHANGED } } };

    (void)unused;
    start(&pair);
    assert_int_equal(cms_node_set_state(pair.cms, "n9", CMS_NODE_UP, NULL, &pair.err), -1);
    assert_int_equal(errno, EINVAL);
    assert_string_equal(pair.err.text, "no node n9");
    stop(&pair);
    assert_int_equal(pair.b.request_count, 0);
    release(&pair);
}

static void the_highest_change_seen_is_asked_for(void **unused)
{
    struct pair pair = { .a = { .change = 41, .answers = { { .body = "" }, AWAY } },
                         .b = { .change = 7,
                                .answers = { { .body = "" }, { .body = CHANGED }, { .body = "" } } } };

    (void)unused;
    start(&pair);
    assert_events(cms_nodes(pair.cms, NULL, NULL), "", &pair.err);
    assert_events(cms_node_history(pair.cms, NULL, NULL), "", &pair.err);
    assert_int_equal(cms_node_set_state(pair.cms, "n1", CMS_NODE_UP, NULL, NULL), 0);
    assert_events(cms_reservations(pair.cms, NULL, NULL), "", &pair.err);
    stop(&pair);
    assert_false(mock_was_asked(&pair.a, 0, "min_change"));
    assert_true(mock_was_asked(&pair.b, 0, "min_change=41 "));
    assert_true(mock_was_asked(&pair.b, 1, "min_change=41 "));
    assert_true(mock_was_asked(&pair.b, 2, "min_change=42 "));
    release(&pair);
}

static void a_change_is_sent_again_under_its_own_id(void **unused)
{
    struct pair pair = { .a.answers = { { "", MOCK_HANG_UP, 0 } },
                         .b.answers = { { .body = CHANGED }, { .body = CHANGED } } };
    char id[sizeof("request=") + 32];

    (void)unused;
    start(&pair);
    struct cms_change *change = cms_change_open(pair.cms, NULL);
    assert_int_equal(cms_change_set(change, "reason", "a \"bad\"\nDIMM", NULL), 0);
    assert_int_equal(cms_change_set(change, "source", "ops", NULL), 0);
    assert_int_equal(cms_change_set(change, "colour", "red", NULL), -1);
    assert_int_equal(cms_change_set_attr(change, "rack", "", NULL), 0);
    assert_int_equal(cms_row_number(cms_node_set(change, "n[1-2]", NULL), "changed"), 1);
    assert_non_null(cms_node_clear(change, "n1", NULL));
    cms_change_close(change);
    stop(&pair);
    assert_string_equal(buffer_text(&pair.a.requests[0]), buffer_text(&pair.b.requests[0]));
    assert_true(mock_was_asked(&pair.b, 0,
                               "{\"nodes\":\"n[1-2]\",\"source\":\"ops\","
                               "\"reason\":\"a \\\"bad\\\"\\nDIMM\",\"attrs\":{\"rack\":\"\"}}"));
    assert_true(mock_was_asked(&pair.b, 1, "{\"nodes\":\"n1\",\"source\":\"ops\"}"));
    assert_true(mock_was_asked(&pair.b, 0, "request=") && mock_was_asked(&pair.b, 1, "request="));
    snprintf(id, sizeof(id), "%s", strstr(buffer_text(&pair.b.requests[0]), "request="));
    assert_false(mock_was_asked(&pair.b, 1, id));
    release(&pair);
}

static void a_failed_change_says_whether_it_may_have_been_made(void **unused)
{
    struct pair pair = { .a.answers = { AWAY, { "", MOCK_HANG_UP, 0 }, AWAY }, .b.answers = { AWAY, AWAY } };

    (void)unused;
    start(&pair);
    assert_int_equal(cms_node_set_state(pair.cms, "n1", CMS_NODE_DOWN, "x", &pair.err), -1);
    assert_int_equal(errno, EAGAIN);
    assert_int_equal(cms_node_set_state(pair.cms, "n1", CMS_NODE_DOWN, "x", &pair.err), -1);
    assert_int_equal(errno, ETIMEDOUT);
    assert_text_has(pair.err.text, "may or may not have been made: the database is away");
    unlink(pair.b.socket_path);
    assert_int_equal(cms_node_set_state(pair.cms, "n1", CMS_NODE_DOWN, "x", &pair.err), -1);
    assert_string_equal(pair.err.text, "the database is away");
    stop(&pair);
    release(&pair);
}

static void doubt_that_a_mirror_reports_is_kept(void **unused)
{
    struct pair pair = { .a.answers = { { "{\"error\":\"the change may or may not be made: lost\"}\n",
                                          MOCK_WHOLE, 503 } },
                         .b.answers = { AWAY } };

    (void)unused;
    start(&pair);
    assert_int_equal(cms_node_set_state(pair.cms, "n1", CMS_NODE_DOWN, "x", &pair.err), -1);
    assert_int_equal(errno, ETIMEDOUT);
    stop(&pair);
    release(&pair);
}

static void hung_mirrors_fail_a_call_in_the_end(void **unused)
{
    struct pair pair = { 0 };

    (void)unused;
    start(&pair);
    cms_set_timeout(pair.cms, 50);
    assert_events(cms_nodes(pair.cms, NULL, NULL), "F", &pair.err);
    assert_int_equal(errno, ETIMEDOUT);
    assert_text_has(pair.err.text, "the state mirror at unix:");
    stop(&pair);
    release(&pair);
}

static void states_and_counts_come_as_numbers(void **unused)
{
    struct mock manager = { .answers = {
                                { .body =
                                      "{\"warning\":\"stale\"}\n{\"name\":\"n1\",\"state\":\"drain\"}\n" },
                                { .body = "{\"warning\":\"unknown: n9\"}\n" },
                                { .body = "{\"state\":\"up\"}\n{\"state\":\"up\"}\n" },
                                { .body = "{\"count\":9,\"up\":7,\"maint\":2}\n" },
                            } };
    const int64_t expected[CMS_NODE_STATES + 1] = { [CMS_NODE_UP] = 7, [CMS_NODE_MAINT] = 2 };
    int64_t counts[CMS_NODE_STATES + 1];
    enum cms_node_state state;
    struct cms_error err;

    (void)unused;
    memset(counts, 1, sizeof(counts));
    mock_start(&manager);
    struct cms *cms = mock_open(&manager, NULL);
    assert_int_equal(cms_node_get_state(cms, "n1", &state, &err), CMS_WARNING);
    assert_int_equal(state, CMS_NODE_DRAIN);
    assert_string_equal(err.text, "stale");
    assert_int_equal(cms_node_get_state(cms, "n9", &state, &err), -1);
    assert_int_equal(errno, ENODEV);
    assert_int_equal(cms_node_get_state(cms, "c0-0", &state, &err), -1);
    assert_int_equal(errno, EINVAL);
    assert_int_equal(cms_nodes_count(cms, NULL, counts, ARRAY_SIZE(counts), &err), 0);
    assert_memory_equal(counts, expected, sizeof(counts));
    cms_close(cms);
    mock_stop(&manager);
    mock_release(&manager);
}

static void assert_next(struct cms_stream *watch, const char *message, const char *cursor)
{
    assert_int_equal(cms_stream_next(watch, -1, NULL), CMS_ROW);
    assert_string_equal(cms_row_message(cms_stream_row(watch), NULL), message);
    assert_string_equal(cms_stream_cursor(watch), cursor);
}

static void a_watch_resumes_after_its_last_whole_change(void **unused)
{
    static const enum mock_ending endings[] = { MOCK_CUT, MOCK_STALL };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
        struct pair pair = {
            .a = { .change = 5,
                   .answers = { { .body = "{\"count\":0}\n" },
                                { ROW("a") MARK(6) ROW("b"), endings[i], 200 } } },
            .b.answers = { { MARK(6) ROW("b") ROW("c") MARK(7), MOCK_STALL, 200 } },
        };
        start(&pair);
        struct cms_stream *watch = cms_watch(pair.cms, NULL, NULL, NULL);
        assert_string_equal(cms_stream_cursor(watch), "5");
        assert_next(watch, "a", "6");
        assert_next(watch, "b", "6");
        assert_next(watch, "c", "7");
        cms_stream_close(watch);
        stop(&pair);
        assert_true(mock_was_asked(&pair.a, 1, "/v1/watch?after=5&"));
        assert_true(mock_was_asked(&pair.b, 0, "/v1/watch?after=6&min_change=6 "));
        release(&pair);
    }
}

static void a_watch_warns_once_while_no_mirror_answers(void **unused)
{
    struct pair pair = {
        .a.answers = { { MARK(3), MOCK_CUT, 200 }, AWAY, AWAY, { ROW("a") MARK(4), MOCK_STALL, 200 } },
        .b.answers = { AWAY, AWAY, AWAY }
    };

    (void)unused;
    start(&pair);
    assert_null(cms_watch(pair.cms, NULL, "5f0c-7", &pair.err));
    struct cms_stream *watch = cms_watch(pair.cms, NULL, "3", NULL);
    assert_int_equal(cms_stream_next(watch, -1, &pair.err), CMS_WARNING);
    assert_text_has(pair.err.text, "reconnecting");
    assert_next(watch, "a", "4");
    cms_stream_close(watch);
    stop(&pair);
    release(&pair);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_read_moves_on_and_repeats_nothing),
        cmocka_unit_test(a_refusal_is_final),
        cmocka_unit_test(the_highest_change_seen_is_asked_for),
        cmocka_unit_test(a_change_is_sent_again_under_its_own_id),
        cmocka_unit_test(a_failed_change_says_whether_it_may_have_been_made),
        cmocka_unit_test(doubt_that_a_mirror_reports_is_kept),
        cmocka_unit_test(hung_mirrors_fail_a_call_in_the_end),
        cmocka_unit_test(states_and_counts_come_as_numbers),
        cmocka_unit_test(a_watch_resumes_after_its_last_whole_change),
        cmocka_unit_test(a_watch_warns_once_while_no_mirror_answers),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
