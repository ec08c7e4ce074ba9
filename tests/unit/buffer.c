#include "record_text.h"

static void a_zeroed_buffer_is_empty(void **unused)
{
    struct buffer buffer = { 0 };

    (void)unused;
    buffer_add(&buffer, NULL, 0);
    buffer_consume(&buffer, 5);
    buffer_clear(&buffer);
    assert_int_equal(buffer_len(&buffer), 0);
    assert_string_equal(buffer_text(&buffer), "");
    buffer_release(&buffer);
}

static void numbers_and_formats_are_appended(void **unused)
{
    struct buffer buffer = { 0 };

    (void)unused;
    buffer_add_number(&buffer, 0);
    buffer_printf(&buffer, " %s ", "to");
    buffer_add_number(&buffer, UINT64_MAX);
    assert_string_equal(buffer_text(&buffer), "0 to 18446744073709551615");
    buffer_printf(&buffer, "%1000d", 1);
    assert_int_equal(buffer_len(&buffer), 1025);
    buffer_release(&buffer);
}

static void a_failure_stays_until_cleared_and_keeps_the_bytes(void **unused)
{
    struct buffer buffer = { 0 };

    (void)unused;
    buffer_add_text(&buffer, "kept");
    assert_null(buffer_reserve(&buffer, SIZE_MAX));
    assert_null(buffer_reserve(&buffer, INT32_MAX));
    buffer_add_char(&buffer, '!');
    assert_true(buffer.failed);
    assert_span_is(buffer_span(&buffer), "kept!");
    buffer_clear(&buffer);
    assert_false(buffer.failed);
    buffer_release(&buffer);
}

static void random_edits_match_a_plain_array(void **unused)
{
    static char model[1 << 16];
    struct buffer buffer = { 0 }, piece = { 0 };
    uint64_t seed = 1;
    size_t len = 0;

    (void)unused;
    for (int i = 0; i < 20000; i++) {
        size_t count = random_below(&seed, len + 1), action = random_below(&seed, 20);
        struct span bytes = random_bytes(&seed, 300, &piece);
        if (action == 0) {
            buffer_release(&buffer);
            len = 0;
        } else if (action == 1) {
            buffer_truncate(&buffer, len = count);
        } else if (action == 2) {
            buffer_consume(&buffer, count);
            memmove(model, model + count, len -= count);
        } else if (bytes.len && len + bytes.len <= sizeof(model)) {
            buffer_add_span(&buffer, bytes);
            memcpy(model + len, bytes.data, bytes.len);
            len += bytes.len;
        }
        assert_span_equal(buffer_span(&buffer), span_make(model, len));
    }
    buffer_release(&buffer);
    buffer_release(&piece);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_zeroed_buffer_is_empty),
        cmocka_unit_test(numbers_and_formats_are_appended),
        cmocka_unit_test(a_failure_stays_until_cleared_and_keeps_the_bytes),
        cmocka_unit_test(random_edits_match_a_plain_array),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
