/* lib_sender.c - logged records are delivered once, or their loss is told. */
#include "mock_daemon.h"

#define TAKEN "{\"accepted\":1,\"rejected\":0}\n"

static void a_batch_is_repeated_unchanged_and_only_where_it_may_be_known(void **unused)
{
    struct mock first = { .answers = { { "", MOCK_HANG_UP, 0 },
                                       { "{\"error\":\"full\"}\n", MOCK_WHOLE, 503 },
                                       { .body = TAKEN },
                                       { .body = TAKEN } } };
    struct mock second = { .answers = { { .body = TAKEN } } };

    (void)unused;
    mock_start(&first);
    mock_start(&second);
    struct cms *cms = mock_open(&second, first.socket_path);
    assert_int_equal(cms_log(cms, LOG_ERR, "test", "one", NULL), 0);
    assert_int_equal(cms_flush(cms, NULL), 0);
    assert_int_equal(cms_log(cms, LOG_LOCAL0 | LOG_INFO, NULL, "two", NULL), 0);
    cms_close(cms);
    mock_stop(&first);
    mock_stop(&second);
    assert_true(mock_was_asked(&first, 0, "&batch=1 "));
    assert_true(mock_was_asked(&first, 0, "\"facility\":\"user\",\"severity\":\"err\""));
    assert_span_equal(buffer_span(&first.requests[1]), buffer_span(&first.requests[0]));
    assert_span_equal(buffer_span(&first.requests[2]), buffer_span(&first.requests[0]));
    assert_true(mock_was_asked(&first, 3, "&batch=2 ") && mock_was_asked(&first, 3, "\"two\""));
    assert_int_equal(second.request_count, 0);
    mock_release(&first);
}

static void a_manager_that_is_down_is_passed_over(void **unused)
{
    struct mock mock = { .answers = { { .body = TAKEN } } };

    (void)unused;
    mock_start(&mock);
    struct cms *cms = mock_open(&mock, "absent");
    assert_int_equal(cms_log(cms, LOG_ERR, "test", "one", NULL), 0);
    assert_int_equal(cms_flush(cms, NULL), 0);
    cms_close(cms);
    mock_stop(&mock);
    assert_true(mock_was_asked(&mock, 0, "\"one\""));
    mock_release(&mock);
}

static void a_manager_without_power_is_passed_over_in_time(void **unused)
{
    struct mock mock = { .answers = { { .body = TAKEN } } };
    struct cms_error err = { "" };
    char settings[128];
    int dead[2];

    (void)unused;
    mock_start(&mock);
    snprintf(settings, sizeof(settings), "managers = [ \"127.0.0.1:%d\", \"unix:socket\" ];",
             mock_dead_port(dead));
    struct cms *cms = mock_open_with(&mock, settings);
    assert_int_equal(cms_log(cms, LOG_ERR, "test", "one", NULL), 0);
    cms_flush(cms, &err);
    assert_string_equal(err.text, "");
    cms_close(cms);
    mock_stop(&mock);
    assert_true(mock_was_asked(&mock, 0, "\"one\""));
    mock_release(&mock);
    close(dead[0]);
    close(dead[1]);
}

static void a_loss_fails_every_later_flush(void **unused)
{
    static const struct mock_answer losses[] = {
        { "{\"error\":\"not you\"}\n", MOCK_WHOLE, 403 },
        { "{\"accepted\":0,\"rejected\":1,\"errors\":[{\"error\":\"not you\"}]}\n", MOCK_WHOLE, 200 },
    };
    struct cms_error err;

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(losses); i++) {
        struct mock mock = { .answers = { losses[i], { .body = TAKEN } } };
        mock_start(&mock);
        struct cms *cms = mock_open(&mock, NULL);
        for (int round = 0; round < 2; round++) {
            assert_int_equal(cms_log(cms, LOG_ERR, "test", "one", NULL), 0);
            assert_int_equal(cms_flush(cms, &err), -1);
            assert_text_has(err.text, "1 record was refused: ");
            assert_text_has(err.text, "not you");
        }
        cms_close(cms);
        mock_stop(&mock);
        assert_int_equal(mock.request_count, 2);
        mock_release(&mock);
    }
}

static void a_silent_manager_fills_the_buffer_and_times_out(void **unused)
{
    static char message[60000];
    struct mock mock = { 0 };
    struct cms_record *record = cms_record_create(NULL);
    struct cms_error err;
    size_t logged = 0;

    (void)unused;
    memset(message, 'x', sizeof(message) - 1);
    mock_start(&mock);
    struct cms *cms = mock_open(&mock, NULL);
    cms_set_timeout(cms, 50);
    while (logged < 1000 && cms_log(cms, LOG_ERR, "test", message, &err) == 0)
        logged++;
    assert_int_equal(errno, ENOBUFS);
    assert_text_has(err.text, "the buffer is full");
    assert_in_range(logged * sizeof(message), 31 << 20, 32 << 20);
    assert_int_equal(cms_log_record(cms, record, message, sizeof(message), CMS_LOG_WAIT, &err), -1);
    assert_int_equal(errno, ETIMEDOUT);
    assert_int_equal(cms_flush(cms, &err), -1);
    assert_text_has(err.text, "not yet safe");
    cms_record_destroy(record);
    cms_close(cms);
    mock_stop(&mock);
}

static void bad_values_are_refused_at_the_call(void **unused)
{
    struct cms_record *record = cms_record_create(NULL);
    struct cms_error err;

    (void)unused;
    assert_int_equal(cms_record_set(record, "severity", "loud", &err), -1);
    assert_text_has(err.text, "unknown severity 'loud'");
    assert_int_equal(cms_record_set(record, "origin", "me", &err), -1);
    assert_int_equal(cms_record_set_field(record, "", "x", &err), -1);
    cms_record_destroy(record);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_is_repeated_unchanged_and_only_where_it_may_be_known),
        cmocka_unit_test(a_manager_that_is_down_is_passed_over),
        cmocka_unit_test(a_manager_without_power_is_passed_over_in_time),
        cmocka_unit_test(a_loss_fails_every_later_flush),
        cmocka_unit_test(a_silent_manager_fills_the_buffer_and_times_out),
        cmocka_unit_test(bad_values_are_refused_at_the_call),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
