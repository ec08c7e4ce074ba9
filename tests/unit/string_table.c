#include "unit.h"

#include "common/string_table.h"

#include <stdio.h>

static void numbers_each_string_once_as_it_grows(void **unused)
{
    struct string_table table = { 0 };
    char text[16];

    (void)unused;
    for (int i = 0; i < 10000; i++) {
        snprintf(text, sizeof(text), "%d", i % 5000);
        assert_int_equal(string_table_find(&table, span_of(text)), i < 5000 ? -1 : i - 5000);
        assert_int_equal(string_table_add(&table, span_of(text)), i % 5000);
        assert_string_equal(string_table_get(&table, (size_t)i % 5000).data, text);
    }
    assert_int_equal(table.count, 5000);
    string_table_release(&table);
    assert_int_equal(string_table_find(&table, span_of("1")), -1);
}

static void empty_strings_and_nuls_are_strings_too(void **unused)
{
    struct string_table table = { 0 };

    (void)unused;
    for (size_t len = 0; len < 4; len++)
        assert_int_equal(string_table_add(&table, span_make("\0\0\0", len)), len);
    assert_int_equal(string_table_find(&table, span_of(NULL)), 0);
    assert_span_equal(string_table_get(&table, 2), span_make("\0\0", 2));
    string_table_release(&table);
}

static void a_cleared_table_numbers_from_zero_again(void **unused)
{
    struct string_table table = { 0 };

    (void)unused;
    for (int count = 1000; count > 0; count /= 30) {
        for (int i = 0; i < count; i++) {
            int value = count - i;
            assert_int_equal(string_table_add(&table, span_make(&value, sizeof(value))), i);
        }
        string_table_clear(&table);
        assert_int_equal(string_table_find(&table, span_make(&count, sizeof(count))), -1);
    }
    string_table_release(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_each_string_once_as_it_grows),
        cmocka_unit_test(empty_strings_and_nuls_are_strings_too),
        cmocka_unit_test(a_cleared_table_numbers_from_zero_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
