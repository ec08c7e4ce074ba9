#include "common/units.h"

#include "common/clock.h"
#include "unit.h"

#include <errno.h>

struct example {
    const char *text;
    int64_t value;
};

static void durations_are_read(void **unused)
{
    static const struct example examples[] = {
        { "250ms", 250000 },         { "90s", 90000000 },
        { "90", 90000000 },          { "0", 0 },
        { "0.1", 100000 },           { ".5s", 500000 },
        { "15m", 900000000 },        { "15 min", 900000000 },
        { "1h30m", 5400000000 },     { "1h 30m", 5400000000 },
        { "1.5h", 5400000000 },      { "7d", 7 * USEC_PER_DAY },
        { "2w", 14 * USEC_PER_DAY },
    };
    int64_t duration;

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
        assert_int_equal(units_parse_duration(examples[i].text, &duration, NULL), 0);
        assert_int_equal(duration, examples[i].value);
    }
}

static void bad_durations_are_named(void **unused)
{
    static const char *const bad[] = { "",      "s",   "-1s", "1x",   "1M", "1h30",
                                       "1..5h", "1.h", "1e3", "1,5h", "nan" };
    struct cms_error err;
    int64_t duration;

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
        assert_int_equal(units_parse_duration(bad[i], &duration, &err), -1);
        assert_int_equal(errno, EINVAL);
        assert_true(span_starts_with(span_of(err.text + 1), bad[i]));
    }
    assert_int_equal(units_parse_duration("99999999999d", &duration, &err), -1);
    assert_string_equal(err.text, "the duration '99999999999d' is too long");
    assert_int_equal(units_parse_duration("18446744073709551617us", &duration, &err), -1);
}

static void sizes_are_read(void **unused)
{
    static const struct example examples[] = {
        { "4096", 4096 },
        { "12B", 12 },
        { "64K", 65536 },
        { "64kb", 65536 },
        { "512 MiB", 1 << 29 },
        { "4G", 4294967296 },
        { "1.5T", INT64_C(3) << 39 },
    };
    static const char *const bad[] = { "",    "G",   "-1",   "1.5", "4X",
                                       "4GG", "4Gi", "0x10", "8E",  "9223372036854775808" };
    uint64_t bytes;

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
        assert_int_equal(units_parse_size(examples[i].text, &bytes, NULL), 0);
        assert_int_equal(bytes, examples[i].value);
    }
    for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
        assert_int_equal(units_parse_size(bad[i], &bytes, NULL), -1);
}

static void numbers_are_decimal_and_in_range(void **unused)
{
    static const char *const bad[] = { "", " 1", "1 ", "+1", "0x1", "1.0", "-", "9223372036854775808" };
    struct cms_error err;
    int64_t number;

    (void)unused;
    assert_int_equal(units_parse_number("010", -10, 10, &number, NULL), 0);
    assert_int_equal(number, 10);
    assert_int_equal(units_parse_number("-10", -10, 10, &number, NULL), 0);
    assert_int_equal(number, -10);
    assert_int_equal(units_parse_number("11", -10, 10, &number, &err), -1);
    assert_string_equal(err.text, "'11' is not from -10 to 10");
    for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
        assert_int_equal(units_parse_number(bad[i], INT64_MIN, INT64_MAX, &number, NULL), -1);
}

static void amounts_are_shown_for_people(void **unused)
{
    static const int64_t durations[] = { 0, 12, 250000, 59999999, 3600000000, 11107000000, -90000000 };
    static const uint64_t amounts[] = { 0, 1023, 41030, 1048575, 1288490189, UINT64_MAX };
    struct buffer out = { 0 };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(durations); i++, buffer_add_char(&out, '|'))
        units_add_duration(&out, durations[i]);
    assert_string_equal(buffer_text(&out), "0s|12us|250ms|59s|1h|3h 5m|-1m 30s|");
    buffer_clear(&out);
    for (size_t i = 0; i < ARRAY_SIZE(amounts); i++, buffer_add_char(&out, '|'))
        units_add_size(&out, amounts[i]);
    assert_string_equal(buffer_text(&out), "0 B|1023 B|40.1 KiB|1.0 MiB|1.2 GiB|16.0 EiB|");
    buffer_clear(&out);
    for (size_t i = 0; i < ARRAY_SIZE(amounts); i++, buffer_add_char(&out, '|'))
        units_add_count(&out, amounts[i]);
    assert_string_equal(buffer_text(&out),
                        "0|1,023|41,030|1,048,575|1,288,490,189|18,446,744,073,709,551,615|");
    buffer_release(&out);
}

static void what_is_shown_reads_back_closely(void **unused)
{
    struct buffer out = { 0 };
    uint64_t seed = 1, bytes;
    int64_t duration;

    (void)unused;
    for (int i = 0; i < 10000; i++) {
        uint64_t value = random_next(&seed);
        value >>= 2 + random_below(&seed, 62);
        buffer_clear(&out);
        units_add_duration(&out, (int64_t)value);
        assert_int_equal(units_parse_duration(buffer_text(&out), &duration, NULL), 0);
        assert_in_range(duration, value / 2, value);
        buffer_clear(&out);
        units_add_size(&out, value);
        assert_int_equal(units_parse_size(buffer_text(&out), &bytes, NULL), 0);
        assert_in_range(bytes, value - value / 19, value + value / 19);
    }
    buffer_release(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_are_read),
        cmocka_unit_test(bad_durations_are_named),
        cmocka_unit_test(sizes_are_read),
        cmocka_unit_test(numbers_are_decimal_and_in_range),
        cmocka_unit_test(amounts_are_shown_for_people),
        cmocka_unit_test(what_is_shown_reads_back_closely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
