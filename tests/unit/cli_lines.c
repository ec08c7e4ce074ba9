/* cli_lines.c - a file gives the same lines however it is packed, and however its bytes arrive. */
#include "common/line_reader.h"
#include "unit.h"

#include <sys/socket.h>
#include <unistd.h>

#include <zlib.h>

#define BYTES(literal) span_make(literal, sizeof(literal) - 1)

/* Each piece is a read of its own. Gathers the lines with a bar after each, and then any error. */
static void read_lines(struct span file, size_t piece, bool unpack, struct buffer *lines)
{
    struct cms_error err;
    struct span line;
    int ends[2], result;

    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
    for (size_t len; file.len; file = span_after(file, len)) {
        len = piece < file.len ? piece : file.len;
        assert_int_equal(send(ends[1], file.data, len, MSG_DONTWAIT), len);
    }
    close(ends[1]);
    struct line_reader reader = { .source = source_create(ends[0], unpack, NULL),
                                  .max_len = 8,
                                  .allows_cr = unpack };
    while ((result = line_reader_next(&reader, &line, &err)) > 0) {
        buffer_add_span(lines, line);
        buffer_add_char(lines, '|');
    }
    buffer_add_text(lines, result < 0 ? err.text : "");
    line_reader_release(&reader);
    close(ends[0]);
}

static void assert_lines(struct span file, bool unpack, struct span expected)
{
    struct buffer lines = { 0 };

    for (size_t piece = 1; piece <= file.len + 1; piece++) {
        buffer_clear(&lines);
        read_lines(file, piece, unpack, &lines);
        assert_span_equal(buffer_span(&lines), expected);
    }
    buffer_release(&lines);
}

static void add_gzip(struct buffer *out, struct span bytes)
{
    z_stream gzip = { .next_in = (Bytef *)bytes.data,
                      .avail_in = (uInt)bytes.len,
                      .next_out = (Bytef *)buffer_reserve(out, 256),
                      .avail_out = 256 };

    deflateInit2(&gzip, Z_NO_COMPRESSION, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
    assert_int_equal(deflate(&gzip, Z_FINISH), Z_STREAM_END);
    buffer_commit(out, gzip.total_out);
    deflateEnd(&gzip);
}

static void every_encoding_gives_the_same_lines(void **unused)
{
    const struct span files[] = {
        BYTES("a\n\n\xf0\x9f\x98\x80\n"),
        BYTES("a\r\r\xf0\x9f\x98\x80\r"),
        BYTES("\xef\xbb\xbf"
              "a\n\n\xf0\x9f\x98\x80"),
        BYTES("\xff\xfe"
              "a\0\n\0\n\0\x3d\xd8\x00\xde"),
        BYTES("\xfe\xff\0a\0\n\0\n\xd8\x3d\xde\x00\0\n"),
    };
    struct buffer packed = { 0 };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
        assert_lines(files[i], true, BYTES("a||\xf0\x9f\x98\x80|"));
        buffer_clear(&packed);
        add_gzip(&packed, span_make(files[i].data, 1));
        add_gzip(&packed, span_after(files[i], 1));
        buffer_add(&packed, "\0\0", 2);
        assert_lines(buffer_span(&packed), true, BYTES("a||\xf0\x9f\x98\x80|"));
    }
    buffer_release(&packed);
}

static void odd_bytes_are_kept(void **unused)
{
    const struct span marked = BYTES("\xff\xfe"
                                     "a\0b");

    (void)unused;
    assert_lines(marked, false,
                 BYTES("\xff\xfe"
                       "a\0b|"));
    assert_lines(marked, true, BYTES("a\xef\xbf\xbd|"));
    assert_lines(BYTES("\xff\xfe\x3d\xd8"
                       "a\0"),
                 true,
                 BYTES("\xef\xbf\xbd"
                       "a|"));
    assert_lines(BYTES("\x1f"), true, BYTES("\x1f|"));
    assert_lines(BYTES("\xef\xbb"), true, BYTES("\xef\xbb|"));
    assert_lines(BYTES("a\rb\nc\rd"), true, BYTES("a\rb|c\rd|"));
    assert_lines(BYTES("a\rb"), false, BYTES("a\rb|"));
    assert_lines(BYTES(""), true, BYTES(""));
}

static void a_long_line_costs_only_its_own_end(void **unused)
{
    const struct span file = BYTES("12345678\n123456789abcdefghij\nb\n123456789");

    (void)unused;
    assert_lines(file, true, BYTES("12345678|12345678|b|12345678|"));
    assert_lines(BYTES("a\r123456789abc\rb"), true, BYTES("a|12345678|b|"));
}

static void damaged_gzip_gives_its_whole_lines_and_then_the_cause(void **unused)
{
    struct buffer packed = { 0 };

    (void)unused;
    add_gzip(&packed, BYTES("one\ntwo\n"));
    assert_lines(span_make(buffer_data(&packed), buffer_len(&packed) - 10), true,
                 BYTES("one|the gzip data is cut short"));
    buffer_add_text(&packed, "junk");
    assert_lines(buffer_span(&packed), true,
                 BYTES("one|two|the gzip data is corrupt (incorrect header check)"));
    buffer_data(&packed)[buffer_len(&packed) - 10] ^= 1;
    assert_lines(buffer_span(&packed), true,
                 BYTES("one|two|the gzip data is corrupt (incorrect data check)"));
    assert_lines(BYTES("\3757zXZ\0"), true,
                 BYTES("it is compressed with xz; unpack it first, or pipe it to \"-\""));
    buffer_release(&packed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_encoding_gives_the_same_lines),
        cmocka_unit_test(odd_bytes_are_kept),
        cmocka_unit_test(a_long_line_costs_only_its_own_end),
        cmocka_unit_test(damaged_gzip_gives_its_whole_lines_and_then_the_cause),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
