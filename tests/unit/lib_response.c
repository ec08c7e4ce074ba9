/* lib_response.c - HTTP responses give the same lines however they arrive, and a cut one never ends well. */
#include "lib/response.h"
#include "unit.h"

#include <errno.h>

#define CHUNKED "HTTP/1.1 200 OK\r\ntransfer-encoding:  Chunked\r\n\r\n"

/* Feeds pieces of random sizes, and gathers the lines with a bar after each. */
static enum response_step decode(struct span wire, uint64_t seed, struct buffer *lines)
{
    struct response response = { 0 };
    enum response_step step;
    struct span line;

    buffer_clear(lines);
    while ((step = response_next(&response, &line, NULL)) > RESPONSE_END) {
        size_t len = wire.len ? 1 + random_below(&seed, wire.len) / (1 + random_below(&seed, 20)) : 0;
        if (step == RESPONSE_LINE) {
            buffer_add_span(lines, line);
            buffer_add_char(lines, '|');
            continue;
        }
        assert_false(response.closed);
        buffer_add(&response.input, wire.data, len);
        wire = span_after(wire, len);
        response.closed = len == 0;
    }
    response_release(&response);
    return step;
}

static const char *const framings[] = {
    CHUNKED "2\r\non\r\nA;x=y\r\ne\n\ntwo\r\nth\r\n4\r\nree\n\r\n0\r\n",
    "HTTP/1.1 200 OK\r\nContent-Length: 13\r\n\r\none\ntwo\nthree",
    "HTTP/1.0 200 OK\n\none\ntwo\nthree\n",
};

static void every_framing_and_split_gives_the_same_lines(void **unused)
{
    struct buffer lines = { 0 };

    (void)unused;
    for (uint64_t seed = 0; seed < 900; seed++) {
        assert_int_equal(decode(span_of(framings[seed % 3]), seed, &lines), RESPONSE_END);
        assert_string_equal(buffer_text(&lines), "one|two|three|");
    }
    buffer_release(&lines);
}

static void a_cut_at_any_byte_fails_and_gives_only_whole_lines(void **unused)
{
    struct buffer lines = { 0 };

    (void)unused;
    for (size_t i = 0; i < 2; i++) {
        for (size_t len = 0; len < strlen(framings[i]); len++) {
            assert_int_equal(decode(span_make(framings[i], len), len, &lines), RESPONSE_FAILED);
            assert_int_equal(errno, ECONNRESET);
            assert_true(span_starts_with(span_of("one|two|three|"), buffer_text(&lines)));
        }
    }
    assert_int_equal(decode(span_of("HTTP/1.0 200 OK\n\none\ntw"), 1, &lines), RESPONSE_FAILED);
    buffer_release(&lines);
}

static void what_is_not_http_is_refused(void **unused)
{
    static const char *const wires[] = {
        "SSH-2.0-OpenSSH_9.2\r\n",
        "HTTP/1.1 abc OK\r\n\r\n",
        "HTTP/1.1 200 OK\r\nContent-Length: -1\r\n\r\n",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip\r\n\r\n",
        CHUNKED "\r\n",
        CHUNKED "ffffffffffffffffff\r\n",
        CHUNKED "1\r\nab\r\n",
    };
    struct buffer lines = { 0 };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(wires); i++) {
        assert_int_equal(decode(span_of(wires[i]), i, &lines), RESPONSE_FAILED);
        assert_int_equal(errno, EPROTO);
    }
    buffer_release(&lines);
}

static void an_endless_header_is_refused(void **unused)
{
    struct buffer wire = { 0 }, lines = { 0 };

    (void)unused;
    buffer_printf(&wire, "HTTP/1.1 200 OK\r\nX: %*s", 200000, "");
    assert_int_equal(decode(buffer_span(&wire), 1, &lines), RESPONSE_FAILED);
    assert_int_equal(errno, EPROTO);
    buffer_release(&wire);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_framing_and_split_gives_the_same_lines),
        cmocka_unit_test(a_cut_at_any_byte_fails_and_gives_only_whole_lines),
        cmocka_unit_test(what_is_not_http_is_refused),
        cmocka_unit_test(an_endless_header_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
