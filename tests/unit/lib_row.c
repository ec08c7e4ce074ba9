/* lib_row.c - reading values from a JSON line. */
#include "common/fields.h"
#include "common/record_json.h"
#include "lib/row.h"
#include "unit.h"

static void values_of_every_kind_read_as_text(void **unused)
{
    struct cms_row row = {
        .json = span_of("{ \"a\" : \"x\\\\\\\"\\u00e9\\b\", \"n\":-12,\"t\":true,\"none\":null,\"empty\":{},"
                        "\"list\":[{\"k\":\"]\"},2],\"fields\":{\"a\":\"1\",\"b.c\":\"\"},"
                        "\"fields.z\":\"key\",\"time\":\"1970-01-01T00:00:01.5Z\"}")
    };
    const char *value;

    (void)unused;
    assert_string_equal(cms_row_text(&row, "a"), "x\\\"\xc3\xa9\b");
    assert_int_equal(cms_row_number(&row, "n"), -12);
    assert_string_equal(cms_row_text(&row, "t"), "true");
    assert_null(cms_row_text(&row, "none"));
    assert_null(cms_row_text(&row, "k"));
    assert_string_equal(cms_row_text(&row, "list"), "[{\"k\":\"]\"},2]");
    assert_string_equal(cms_row_text(&row, "fields.b.c"), "");
    assert_string_equal(cms_row_text(&row, "fields.z"), "key");
    assert_int_equal(cms_row_time(&row, "time"), 1500000);
    assert_int_equal(cms_row_time(&row, "received"), 0);
    assert_string_equal(cms_row_field(&row, 0, &value), "a");
    assert_string_equal(value, "1");
    assert_null(cms_row_field(&row, 2, NULL));
    assert_null(cms_row_message(&row, NULL));
    row_release(&row);
}

static struct span random_bytes(uint64_t *seed, char *bytes, size_t size)
{
    static const char awkward[] = "\"\\{}[],: \n\0\x1b\xff\xc3\xa9u0";
    size_t len = random_below(seed, size);

    for (size_t i = 0; i < len; i++)
        bytes[i] = awkward[random_below(seed, sizeof(awkward) - 1)];
    return span_make(bytes, len);
}

static void any_message_comes_back_exactly(void **unused)
{
    struct buffer line = { 0 }, fields = { 0 };
    struct cms_row row = { 0 };
    char bytes[24];

    (void)unused;
    for (uint64_t i = 0, seed = 1; i < 5000; i++) {
        struct record record = { .count = 7 };
        struct span message;
        buffer_clear(&fields);
        fields_add(&fields, span_of("message"), random_bytes(&seed, bytes, sizeof(bytes)));
        record.fields = buffer_span(&fields);
        record.message = random_bytes(&seed, bytes, sizeof(bytes));
        buffer_clear(&line);
        record_add_json_line(&line, &record);
        row_set(&row, buffer_span(&line));
        message.data = cms_row_message(&row, &message.len);
        assert_span_equal(message, record.message);
        assert_int_equal(message.data[message.len], 0);
        assert_int_equal(cms_row_number(&row, "count"), 7);
    }
    buffer_release(&line);
    buffer_release(&fields);
    row_release(&row);
}

static void junk_after_a_member_leaves_it_readable(void **unused)
{
    char line[64] = "{\"a\":1,";
    const size_t start = strlen(line);

    (void)unused;
    for (uint64_t i = 0, seed = 2; i < 20000; i++) {
        size_t len = start + random_bytes(&seed, line + start, sizeof(line) - start).len;
        char *exact = memcpy(malloc(len), line, len); /* so that a sanitiser sees a read past the end */
        struct cms_row row = { .json = span_make(exact, len) };
        assert_int_equal(cms_row_number(&row, "a"), 1);
        row_release(&row);
        free(exact);
    }
}

static void lists_and_objects_can_be_walked_in_any_order(void **unused)
{
    struct cms_row row = { .json = span_of(
                               "{\"o\":[ {\"k\":\"],\",\"in\":[{\"n\":7}]} , {\"k\":\"b\"}],\"none\":[],"
                               "\"t\":[\"x\\\"\",\"\",3],\"attrs\":{\"cpu\":\"EPYC\"},\"k\":\"v\"}") };
    const char *value;

    (void)unused;
    assert_string_equal(cms_row_text(cms_row_item(&row, "o", 1), "k"), "b");
    assert_null(cms_row_item(&row, "o", 2));
    assert_string_equal(cms_row_text(cms_row_item(&row, "o", 0), "k"), "],");
    assert_int_equal(cms_row_number(cms_row_item(cms_row_item(&row, "o", 0), "in", 0), "n"), 7);
    assert_string_equal(cms_row_item_text(&row, "t", 0), "x\"");
    assert_string_equal(cms_row_item_text(&row, "t", 1), "");
    assert_string_equal(cms_row_item_text(&row, "t", 2), "3");
    assert_null(cms_row_item_text(&row, "t", 9));
    assert_null(cms_row_item(&row, "none", 0));
    assert_null(cms_row_item(&row, "k", 0));
    assert_null(cms_row_item(&row, "absent", 0));
    assert_string_equal(cms_row_member(&row, "attrs", 0, &value), "cpu");
    assert_string_equal(value, "EPYC");
    assert_null(cms_row_member(&row, "attrs", 1, NULL));
    row_release(&row);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_of_every_kind_read_as_text),
        cmocka_unit_test(any_message_comes_back_exactly),
        cmocka_unit_test(lists_and_objects_can_be_walked_in_any_order),
        cmocka_unit_test(junk_after_a_member_leaves_it_readable),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
