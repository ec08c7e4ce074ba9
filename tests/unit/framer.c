#include "logmgr/input/framer.h"

#include "unit.h"

#define BYTES(literal) span_make(literal, sizeof(literal) - 1)
#define CUT "[cut]"

/* Feeds a framer as a connection does, and writes each frame followed by a bar. */
struct stream {
    struct framer framer;
    struct buffer leftover, frames;
};

static void add_expected(struct buffer *frames, struct span text, bool cut)
{
    buffer_add_span(frames, text);
    buffer_add_text(frames, cut ? CUT "|" : "|");
}

static void feed(struct stream *stream, struct span fresh, enum framer_future future)
{
    struct frame frame;

    buffer_add_span(&stream->leftover, fresh);
    size_t len = buffer_len(&stream->leftover);
    if (!len)
        return;
    char *exact = malloc(len); /* so that a sanitizer sees any read past the end */
    assert_non_null(exact);
    struct span bytes = span_make(memcpy(exact, buffer_data(&stream->leftover), len), len);
    while (framer_next(&stream->framer, &bytes, future, &frame)) {
        assert_in_range(frame.text.len, 1, FRAME_MAX);
        add_expected(&stream->frames, frame.text, frame.cut);
    }
    assert_in_range(bytes.len, 0, future >= FRAMER_END ? 0 : FRAMER_LEFTOVER_MAX);
    buffer_consume(&stream->leftover, len - bytes.len);
    free(exact);
}

static void feed_in_pieces(struct stream *stream, struct span wire, uint64_t *seed)
{
    size_t most = (size_t)1 << random_below(seed, 19);

    while (wire.len) {
        size_t len = 1 + random_below(seed, most + wire.len / 256);
        len = len < wire.len ? len : wire.len;
        feed(stream, span_make(wire.data, len), FRAMER_MORE);
        wire = span_after(wire, len);
    }
}

static void release(struct stream *stream)
{
    buffer_release(&stream->leftover);
    buffer_release(&stream->frames);
}

static void expect(struct stream *stream, enum framer_future future, struct span frames)
{
    feed(stream, span_of(NULL), future);
    assert_span_equal(buffer_span(&stream->frames), frames);
    release(stream);
}

static void check_whole(struct span wire, enum framer_future future, struct span frames)
{
    struct stream stream = { 0 };

    feed(&stream, wire, FRAMER_MORE);
    expect(&stream, future, frames);
}

/* The same frames, wherever the stream is split, and a byte at a time. */
static void check(struct span wire, enum framer_future future, struct span frames)
{
    struct stream bytewise = { 0 };

    for (size_t at = 0; at < wire.len; at++) {
        struct stream stream = { 0 };
        feed(&stream, span_make(wire.data, at), FRAMER_MORE);
        feed(&stream, span_after(wire, at), FRAMER_MORE);
        expect(&stream, future, frames);
        feed(&bytewise, span_make(wire.data + at, 1), FRAMER_MORE);
    }
    expect(&bytewise, future, frames);
}

static void trailers_are_framing(void **unused)
{
    (void)unused;
    check(BYTES("\n<1>a\n\n\r\n<1>b\r\n<1>c\0\n<1>d\n\0"), FRAMER_MORE, BYTES("<1>a|<1>b|<1>c|<1>d|"));
    check(BYTES("<1>a\0<1>b\0"), FRAMER_MORE, BYTES("<1>a|<1>b|"));
    check(BYTES("<1>only\0"), FRAMER_PAUSE, BYTES("<1>only|"));
    check(BYTES("<1>a\0\0<1>b\0\0"), FRAMER_PAUSE, BYTES("<1>a|<1>b|"));
    check(BYTES("one\0two\0"), FRAMER_END, BYTES("one|two|"));
    check(BYTES("\xef\xbb\xbf<1>a\n"), FRAMER_MORE, BYTES("<1>a|"));
}

static void other_control_bytes_are_text(void **unused)
{
    (void)unused;
    check(BYTES("<1>argv\0--x\0"
                "12 y\rz\n<1>b\n"),
          FRAMER_MORE,
          BYTES("<1>argv\0--x\0"
                "12 y\rz|<1>b|"));
    check(BYTES("13 <1>a\n<1>b\0<1>4 <1>c"), FRAMER_MORE, BYTES("<1>a\n<1>b\0<1>|<1>c|"));
}

static void the_framing_may_change_with_each_frame(void **unused)
{
    (void)unused;
    check(BYTES("<1>a\n4 <1>b<1>c\n5 <1>d\n4 <1>e\n6 <1>f\r\n4 <1>g\r\n004 <1>h"), FRAMER_MORE,
          BYTES("<1>a|<1>b|<1>c|<1>d|<1>e|<1>f|<1>g|<1>h|"));
}

static void a_line_may_start_with_a_number(void **unused)
{
    (void)unused;
    check(BYTES("<1>a\n128 ranks died\n<1>b\n2 of 3 failed\n5 nodes\n42\n3 <b>\n0 left\n"), FRAMER_MORE,
          BYTES("<1>a|128 ranks died|<1>b|2 of 3 failed|5 nodes|42|3 <b>|0 left|"));
    check(BYTES("4 <1>a3 nodes down\n<1>b\n"), FRAMER_MORE, BYTES("<1>a|3 nodes down|<1>b|"));
    check(BYTES("4 <1>a128 ranks died\n<1>b\n"), FRAMER_PAUSE, BYTES("<1>a|128 ranks died|<1>b|"));
}

static void a_count_needs_no_pri_if_it_fits(void **unused)
{
    (void)unused;
    check(BYTES("9 door open"), FRAMER_PAUSE, BYTES("door open|"));
    check(BYTES("3 one3 two5 three4 four"), FRAMER_END, BYTES("one|two|three|four|"));
    check(BYTES("4 <1>a9 two\nlines4 <1>b"), FRAMER_MORE, BYTES("<1>a|two\nlines|<1>b|"));
    check(BYTES("9 door open4 <1>b"), FRAMER_MORE, BYTES("door open|<1>b|"));
    check(BYTES("4 <1>a0 4 <1>b"), FRAMER_MORE, BYTES("<1>a|<1>b|"));
}

static void the_last_frame_is_kept(void **unused)
{
    (void)unused;
    check(BYTES("<1>a\n<1>b"), FRAMER_PAUSE, BYTES("<1>a|"));
    check(BYTES("<1>a\n<1>b"), FRAMER_END, BYTES("<1>a|<1>b|"));
    check(BYTES("4 <1>a50 <1>b"), FRAMER_PAUSE, BYTES("<1>a|"));
    check(BYTES("4 <1>a50 <1>b"), FRAMER_END, BYTES("<1>a|<1>b" CUT "|"));
    check(BYTES("4 <1>a50 <1"), FRAMER_END, BYTES("<1>a|50 <1|"));
    check(BYTES("128 ranks"), FRAMER_END, BYTES("128 ranks|"));
}

static void a_wrong_count_costs_no_other_frame(void **unused)
{
    (void)unused;
    check(BYTES("99999999999999999 <1>a\n0 <1>b\n<1>c\n"), FRAMER_MORE, BYTES("<1>a|<1>b|<1>c|"));
    check(BYTES("99999999999 <1>a4 <1>b4 <1>c"), FRAMER_END, BYTES("<1>a|<1>b|<1>c|"));
    check(BYTES("900 <1>a\n<1>b\n"), FRAMER_PAUSE, BYTES("<1>a|<1>b|"));
    check(BYTES("900 <1>a4 <1>b4 <1>c"), FRAMER_END, BYTES("<1>a|<1>b|<1>c|"));
    check(BYTES("5 <1>abcd4 <1>e4 <1>f"), FRAMER_MORE, BYTES("<1>ab|cd|<1>e|<1>f|"));
    check_whole(BYTES("10 <1>a8 <1>bcdef4 <1>g"), FRAMER_MORE, BYTES("<1>a|<1>bcdef|<1>g|"));
    check_whole(BYTES("7 <1>a\n<1>bcdef\n"), FRAMER_MORE, BYTES("<1>a|<1>bcdef|"));
}

static void a_frame_cut_for_room_keeps_the_stream_in_step(void **unused)
{
    static const char *const halves[][2] = { { "<1>abc", "def\n<1>g\n" }, { "9 <1>abc", "d\nf4 <1>g" } };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(halves); i++) {
        struct stream stream = { 0 };
        feed(&stream, span_of(halves[i][0]), FRAMER_NO_ROOM);
        feed(&stream, span_of(halves[i][1]), FRAMER_MORE);
        expect(&stream, FRAMER_MORE, BYTES("<1>abc" CUT "|<1>g|"));
    }
}

static void a_datagram_loses_one_trailer(void **unused)
{
    (void)unused;
    assert_span_is(frame_trim(BYTES("a\nb\r\n\0")), "a\nb");
    assert_span_is(frame_trim(BYTES("a\n\n")), "a\n");
    assert_span_is(frame_trim(BYTES("a\r")), "a\r");
    assert_span_is(frame_trim(BYTES("\n")), "");
    assert_span_is(frame_trim(span_of(NULL)), "");
}

static void add_random_frame(struct buffer *wire, struct buffer *frames, uint64_t *seed)
{
    static const char *const pieces[] = { "word", " ",  "12 ", "<13>",  "7",
                                          "\xff", "\r", "\n",  "\n<1>", "5 <1>" };
    static const size_t sizes[] = { RECORD_MESSAGE_MAX, FRAME_MAX - 4, 3 * FRAME_MAX };
    bool counted = random_below(seed, 2);
    size_t size = random_below(seed, 40) ? random_below(seed, 200)
                                         : sizes[random_below(seed, 3)] - random_below(seed, 8);
    const char *trailer = (const char *[]){ "\n", "\r\n", "" }[random_below(seed, counted ? 3 : 2)];
    struct buffer text = { 0 };

    buffer_add_text(&text, "<13>");
    while (buffer_len(&text) < size)
        buffer_add_text(&text, pieces[random_below(seed, counted ? ARRAY_SIZE(pieces) : 7)]);
    buffer_add_char(&text, '.');
    size_t len = buffer_len(&text);
    if (counted)
        buffer_printf(wire, "%zu ", len + random_below(seed, 2) * strlen(trailer));
    buffer_add_span(wire, buffer_span(&text));
    buffer_add_text(wire, trailer);
    add_expected(frames, span_make(buffer_data(&text), len < FRAME_MAX ? len : FRAME_MAX), len > FRAME_MAX);
    buffer_release(&text);
}

static void random_frames_survive_random_splits(void **unused)
{
    (void)unused;
    for (uint64_t round = 0; round < 200; round++) {
        struct buffer wire = { 0 }, frames = { 0 };
        struct stream stream = { 0 };
        uint64_t seed = round;
        for (int i = 0; i < 30; i++)
            add_random_frame(&wire, &frames, &seed);
        feed_in_pieces(&stream, buffer_span(&wire), &seed);
        if (!span_equal(buffer_span(&stream.frames), buffer_span(&frames)))
            fail_msg("the frames differ with seed %d", (int)round);
        release(&stream);
        buffer_release(&wire);
        buffer_release(&frames);
    }
}

static size_t count_letters(struct span bytes)
{
    size_t count = 0;

    for (size_t i = 0; i < bytes.len; i++)
        count += bytes.data[i] == 'x';
    return count;
}

static void garbage_loses_no_text(void **unused)
{
    static const char *const pieces[] = { "x", "xx", " ", "0", "3", "12 ", "<", ">", "<1>", "\r", "\n", "" };

    (void)unused;
    for (uint64_t round = 0; round < 20000; round++) {
        struct buffer wire = { 0 };
        struct stream stream = { 0 };
        uint64_t seed = round;
        for (int i = 0; i < 40; i++) {
            const char *piece = pieces[random_below(&seed, ARRAY_SIZE(pieces))];
            buffer_add(&wire, piece, *piece ? strlen(piece) : 1);
        }
        size_t half = random_below(&seed, buffer_len(&wire));
        feed(&stream, span_make(buffer_data(&wire), half), FRAMER_PAUSE);
        feed_in_pieces(&stream, span_after(buffer_span(&wire), half), &seed);
        feed(&stream, span_of(NULL), FRAMER_END);
        assert_int_equal(count_letters(buffer_span(&stream.frames)), count_letters(buffer_span(&wire)));
        release(&stream);
        buffer_release(&wire);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trailers_are_framing),
        cmocka_unit_test(other_control_bytes_are_text),
        cmocka_unit_test(the_framing_may_change_with_each_frame),
        cmocka_unit_test(a_line_may_start_with_a_number),
        cmocka_unit_test(a_count_needs_no_pri_if_it_fits),
        cmocka_unit_test(the_last_frame_is_kept),
        cmocka_unit_test(a_wrong_count_costs_no_other_frame),
        cmocka_unit_test(a_frame_cut_for_room_keeps_the_stream_in_step),
        cmocka_unit_test(a_datagram_loses_one_trailer),
        cmocka_unit_test(random_frames_survive_random_splits),
        cmocka_unit_test(garbage_loses_no_text),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
