#include "record_text.h"

#include <jansson.h>

enum {
    ROUNDS = 50000
};

struct buffers {
    struct buffer input, encoded, decoded;
};

static void for_random_bytes(void (*check)(struct span bytes, struct buffers *buffers))
{
    struct buffers buffers = { 0 };
    uint64_t seed = 1;

    for (int i = 0; i < ROUNDS; i++) {
        buffer_clear(&buffers.encoded);
        buffer_clear(&buffers.decoded);
        check(random_bytes(&seed, 40, &buffers.input), &buffers);
    }
    buffer_release(&buffers.input);
    buffer_release(&buffers.encoded);
    buffer_release(&buffers.decoded);
}

static void check_json(struct span bytes, struct buffers *buffers)
{
    json_t *checked = json_stringn(bytes.len ? bytes.data : "", bytes.len);
    bool valid = text_add_json(&buffers->encoded, bytes);
    json_t *read = json_loads(buffer_text(&buffers->encoded), JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);

    assert_non_null(read);
    assert_int_equal(valid, checked != NULL);
    assert_int_equal(text_is_utf8(bytes), valid);
    assert_true(!valid || json_equal(read, checked));
    json_decref(checked);
    json_decref(read);
}

static void jansson_agrees_on_utf8_and_reads_our_strings(void **unused)
{
    (void)unused;
    for_random_bytes(check_json);
}

static void check_exact_json(struct span bytes, struct buffers *buffers)
{
    text_encode_json(&buffers->encoded, bytes);
    assert_true(text_is_clean(buffer_span(&buffers->encoded)));
    text_decode_json(&buffers->decoded, buffer_span(&buffers->encoded));
    assert_span_equal(buffer_span(&buffers->decoded), bytes);
}

static void encoded_json_gives_back_the_exact_bytes(void **unused)
{
    (void)unused;
    for_random_bytes(check_exact_json);
}

static void check_base64(struct span bytes, struct buffers *buffers)
{
    text_add_base64(&buffers->encoded, bytes);
    assert_true(text_decode_base64(&buffers->decoded, buffer_span(&buffers->encoded)));
    assert_span_equal(buffer_span(&buffers->decoded), bytes);
}

static void base64_gives_back_the_exact_bytes(void **unused)
{
    struct buffer out = { 0 };

    (void)unused;
    for_random_bytes(check_base64);
    text_add_base64(&out, span_of("foob\xff"));
    assert_span_is(buffer_span(&out), "Zm9vYv8=");
    assert_false(text_decode_base64(&out, span_of("Zm9vY")));
    assert_false(text_decode_base64(&out, span_make("Zm\0v", 4)));
    buffer_release(&out);
}

static void check_cleaning(struct span bytes, struct buffers *buffers)
{
    text_add_clean(&buffers->encoded, bytes);
    struct span clean = buffer_span(&buffers->encoded), cut = text_cut(clean, 10);
    assert_true(text_is_clean(clean));
    assert_int_equal(span_equal(clean, bytes), text_is_clean(bytes));
    assert_true(text_is_clean(cut) && cut.len <= 10 && (cut.len >= 7 || cut.len == clean.len));

    text_add_printable(&buffers->decoded, bytes);
    struct span printable = buffer_span(&buffers->decoded);
    assert_true(text_is_clean(printable));
    for (size_t i = 0; i < printable.len; i++)
        assert_true(printable.data[i] == '\t' ||
                    ((unsigned char)printable.data[i] >= ' ' && printable.data[i] != 0x7f));
}

static void cleaned_cut_and_printable_text_is_clean(void **unused)
{
    (void)unused;
    for_random_bytes(check_cleaning);
}

static void a_terminal_gets_no_controls(void **unused)
{
    struct buffer out = { 0 };

    (void)unused;
    text_add_printable(&out, span_of("\x1b[2J\t\"\\ \xc3\xa9 \xc2\x9b \xe2\x80\xae \xe9"));
    assert_span_is(buffer_span(&out), "\\x1b[2J\t\"\\ \xc3\xa9 \\xc2\\x9b \\xe2\\x80\\xae \\xe9");
    buffer_release(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jansson_agrees_on_utf8_and_reads_our_strings),
        cmocka_unit_test(encoded_json_gives_back_the_exact_bytes),
        cmocka_unit_test(base64_gives_back_the_exact_bytes),
        cmocka_unit_test(cleaned_cut_and_printable_text_is_clean),
        cmocka_unit_test(a_terminal_gets_no_controls),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
