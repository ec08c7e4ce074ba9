#include "record_text.h"

#include "common/fields.h"

#include <jansson.h>

static void members_keep_their_order_when_replaced(void **unused)
{
    struct buffer object = { 0 }, value = { 0 };

    (void)unused;
    assert_false(fields_get(buffer_span(&object), span_of("a"), &value));
    fields_set(&object, span_of("a"), span_of("\"b\":\"1\""));
    fields_add(&object, span_of("b"), span_of(NULL));
    assert_true(fields_get(buffer_span(&object), span_of("b"), &value));
    assert_int_equal(buffer_len(&value), 0);
    fields_set(&object, span_of("a"), span_of("\xff\\"));
    assert_span_is(buffer_span(&object), "{\"a\":\"\\\\xff\\\\\",\"b\":\"\"}");
    buffer_release(&object);
    buffer_release(&value);
}

static void check_against(const json_t *model, struct span object, const char *key)
{
    json_t *read = json_loadb(object.data, object.len, JSON_REJECT_DUPLICATES, NULL);
    const char *expected = json_string_value(json_object_get(model, key));
    struct buffer value = { 0 };

    assert_true(json_equal(read, model));
    assert_int_equal(fields_get(object, span_of(key), &value), expected != NULL);
    assert_span_is(buffer_span(&value), expected);
    buffer_release(&value);
    json_decref(read);
}

static const char *random_clean(uint64_t *seed, size_t max_len, struct buffer *out)
{
    struct buffer bytes = { 0 };

    buffer_clear(out);
    text_add_clean(out, random_bytes(seed, max_len, &bytes));
    buffer_release(&bytes);
    return buffer_text(out);
}

static void random_changes_match_a_jansson_object(void **unused)
{
    struct buffer object = { 0 }, key = { 0 }, value = { 0 };
    json_t *model = json_object();
    uint64_t seed = 1;

    (void)unused;
    for (int i = 0; i < 10000; i++) {
        if (i % 20 == 0) {
            json_object_clear(model);
            buffer_clear(&object);
        }
        json_object_set_new(model, random_clean(&seed, 2, &key),
                            json_string(random_clean(&seed, 12, &value)));
        fields_set(&object, buffer_span(&key), buffer_span(&value));
        check_against(model, buffer_span(&object), random_clean(&seed, 2, &key));
    }
    json_decref(model);
    buffer_release(&object);
    buffer_release(&key);
    buffer_release(&value);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(members_keep_their_order_when_replaced),
        cmocka_unit_test(random_changes_match_a_jansson_object),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
