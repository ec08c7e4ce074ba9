#include "unit.h"

#include "common/pattern.h"
#include "common/string_table.h"
#include "common/text.h"

static void a_shape_masks_what_is_plainly_variable(void **unused)
{
    static const char *const cases[][2] = {
        { "", "" },
        { "link is up \r", "link is up" },
        { "LustreError: 11-0: scratch-OST0004-osc-ffff88: operation ost_write to node 10.1.0.7@o2ib failed: "
          "rc = -107",
          "LustreError: <*>: operation ost_write to node <*> failed: rc = <*>" },
        { "killed pid=48211 (UID:20001) after 3.5 s.", "killed pid=<*> (UID:<*>) after <*> s." },
        { "done with job 12.", "done with job <*>." },
        { "from ab:cd:9f:ef:01:ff via eth0", "from <*> via eth0" },
        { "peer fe80::face:1:b00c:dead gone", "peer <*> gone" },
        { "at Sun Jul  3 10:05:25 2005, Mon, 4 Dec 2006 by Marc 7", "at <*> by Marc <*>" },
        { "I/O error on /dev/sda and ./run in main.c", "I/O error on <*> and <*> in main.c" },
        { "java.io.IOException from login.hpc.example", "java.io.IOException from <*>" },
        { "\"GET /jobs?user=ann&all=yes HTTP/1.1\" 200", "\"GET <*>\" <*>" },
        { "parity errors.......0", "parity errors.......<*>" },
        { "lost n17 n18, n19: retrying...", "lost <*>: retrying..." },
    };
    struct buffer shape = { 0 };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        buffer_clear(&shape);
        buffer_add_text(&shape, "<*>"); /* an earlier shape, which must be left alone */
        pattern_add_shape(&shape, span_of(cases[i][0]));
        assert_span_is(span_after(buffer_span(&shape), 3), cases[i][1]);
    }
    buffer_release(&shape);
}

static void a_long_shape_is_never_cut_inside_a_mask(void **unused)
{
    struct buffer message = { 0 }, shape = { 0 };

    (void)unused;
    for (int lead = 495; lead < 515; lead++) {
        buffer_clear(&message);
        buffer_clear(&shape);
        buffer_printf(&message, "a%*s17 and a tail that does not fit", lead, "");
        pattern_add_shape(&shape, buffer_span(&message));
        for (const char *at = buffer_text(&shape); (at = strchr(at, '<')); at++)
            assert_true(span_starts_with(span_of(at), "<*>"));
        assert_string_equal(buffer_text(&shape) + buffer_len(&shape) - 3, "<*>");
    }
    buffer_release(&message);
    buffer_release(&shape);
}

/* Returns the clustered set. Shape i of it is string i of shapes, or the one as far from the end. */
static struct pattern_set *cluster(const struct string_table *shapes, bool reversed)
{
    struct pattern_set *set = pattern_set_create();

    for (size_t i = 0; i < shapes->count; i++)
        assert_int_equal(pattern_set_add(set, string_table_get(shapes, reversed ? shapes->count - 1 - i : i)),
                         0);
    assert_int_equal(pattern_set_cluster(set), 0);
    return set;
}

static void add_message(struct string_table *shapes, struct span message)
{
    struct buffer shape = { 0 };

    pattern_add_shape(&shape, message);
    assert_true(string_table_add(shapes, buffer_span(&shape)) >= 0);
    buffer_release(&shape);
}

/* Each row is a message, with a shape of its own, and its pattern; NULL stands for the row above's. */
static void check_patterns(const char *const (*rows)[2], size_t count)
{
    struct string_table shapes = { 0 };
    const char *expected = NULL;

    for (size_t i = 0; i < count; i++)
        add_message(&shapes, span_of(rows[i][0]));
    assert_int_equal(shapes.count, count);
    struct pattern_set *set = cluster(&shapes, false);
    for (size_t i = 0; i < count; i++) {
        expected = rows[i][1] ? rows[i][1] : expected;
        assert_span_is(pattern_set_text(set, i), expected);
    }
    pattern_set_destroy(set);
    string_table_release(&shapes);
}

static void words_that_take_one_place_become_a_mask(void **unused)
{
    static const char *const rows[][2] = {
        { "login of ann.", "login of <*>." },
        { "login of bob." },
        { "login of eve." },
        { "login of kim." },
        { "quota of u4127 is full", "quota of <*> is full" },
        { "quota of root is full" },
        { "eth0: no carrier", "<*>: no carrier" },
        { "eth1: no carrier" },
        { "call from 10.0.0.1 () ended", "call from <*> (<*>) ended" },
        { "call from 10.0.0.1 (a.b.example) ended" },
        { "wrote 12 KB to disk", "wrote <*> to disk" },
        { "wrote 3 GB to disk" },
        { "clock follows 10.0.0.1, good", "clock follows <*>, good" },
        { "clock follows LOCAL(0), good" },
    };
    (void)unused;
    check_patterns(rows, ARRAY_SIZE(rows));
}

static void statements_that_differ_in_a_word_stay_apart(void **unused)
{
    static const char *const rows[][2] = {
        { "port 1 is up", "port <*> is up" },
        { "port 1 is down", "port <*> is down" },
        { "the job 7", "the job <*>" },
        { "the job 7 started", "the job <*> started" },
        { "the job 7 stopped", "the job <*> stopped" },
        { "the job 7 failed", "the job <*> failed" },
        { "the job 7 pending", "the job <*> pending" },
        { "listen on 22", "listen on <*>" },
        { "listen on port 22", "listen on port <*>" },
        { "ok", "ok" },
        { "17", "<*>" },
        { "", "" },
    };
    (void)unused;
    check_patterns(rows, ARRAY_SIZE(rows));
}

static void add_random_name(struct buffer *out, const char *before, uint64_t *seed)
{
    buffer_add_text(out, before);
    for (int i = 0; i < 7; i++)
        buffer_add_char(out, (char)('a' + random_below(seed, 26)));
}

static void several_values_in_one_message_become_masks(void **unused)
{
    struct string_table shapes = { 0 };
    struct buffer message = { 0 };
    uint64_t seed = 1;

    (void)unused;
    for (int i = 0; i < 20000; i++) {
        buffer_clear(&message);
        add_random_name(&message, "job 1 ended: user=", &seed);
        add_random_name(&message, " group=", &seed);
        add_random_name(&message, " queue=main on ", &seed);
        add_message(&shapes, buffer_span(&message));
    }
    struct pattern_set *set = cluster(&shapes, false);
    for (size_t i = 0; i < shapes.count; i++)
        assert_span_is(pattern_set_text(set, i), "job <*> ended: user=<*> group=<*> queue=main on <*>");
    pattern_set_destroy(set);
    string_table_release(&shapes);
    buffer_release(&message);
}

static void clustering_again_takes_in_later_shapes(void **unused)
{
    struct pattern_set *set = pattern_set_create();

    (void)unused;
    assert_int_equal(pattern_set_cluster(set), 0);
    assert_int_equal(pattern_set_add(set, span_of("hello from ann")), 0);
    assert_int_equal(pattern_set_cluster(set), 0);
    assert_int_equal(pattern_set_add(set, span_of("hello from <*>")), 0);
    assert_span_is(pattern_set_text(set, 0), "hello from ann");
    assert_span_is(pattern_set_text(set, 1), "hello from <*>");
    assert_int_equal(pattern_set_cluster(set), 0);
    assert_span_is(pattern_set_text(set, 0), "hello from <*>");
    pattern_set_destroy(set);
}

/* In memory of its exact size, so that a sanitizer sees any read outside it. */
static void add_random_message(struct string_table *shapes, size_t most_pieces, uint64_t *seed)
{
    static const char *const pieces[] = { " ",    " ",    " ",      "ann ", "bob ", "eve", "kim", "eth0",
                                          "eth1", "7",    "ab",     ":",    ".",    "..",  "/",   "?",
                                          "=",    "(",    ")",      "<",    "*",    ">",   "<*>", ", ",
                                          " KB",  "Jul ", "failed", "é",    "" };
    struct buffer message = { 0 };

    for (size_t count = 1 + random_below(seed, most_pieces); count > 0; count--) {
        const char *piece = pieces[random_below(seed, ARRAY_SIZE(pieces))];
        buffer_add(&message, piece, *piece ? strlen(piece) : 1);
    }
    char *exact = malloc(buffer_len(&message));
    assert_non_null(exact);
    memcpy(exact, buffer_data(&message), buffer_len(&message));
    add_message(shapes, span_make(exact, buffer_len(&message)));
    free(exact);
    buffer_release(&message);
}

static void any_messages_give_bounded_text_whatever_their_order(void **unused)
{
    uint64_t seed = 2;

    (void)unused;
    for (int round = 0; round < 100; round++) {
        struct string_table shapes = { 0 };
        for (int i = 0; i < 500; i++)
            add_random_message(&shapes, i % 50 ? 10 : 2000, &seed);
        struct pattern_set *forward = cluster(&shapes, false), *backward = cluster(&shapes, true);
        for (size_t i = 0; i < shapes.count; i++) {
            assert_in_range(string_table_get(&shapes, i).len, 0, 512);
            assert_true(text_is_utf8(pattern_set_text(forward, i)));
            assert_span_equal(pattern_set_text(forward, i), pattern_set_text(backward, shapes.count - 1 - i));
        }
        pattern_set_destroy(forward);
        pattern_set_destroy(backward);
        string_table_release(&shapes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shape_masks_what_is_plainly_variable),
        cmocka_unit_test(a_long_shape_is_never_cut_inside_a_mask),
        cmocka_unit_test(words_that_take_one_place_become_a_mask),
        cmocka_unit_test(statements_that_differ_in_a_word_stay_apart),
        cmocka_unit_test(several_values_in_one_message_become_masks),
        cmocka_unit_test(clustering_again_takes_in_later_shapes),
        cmocka_unit_test(any_messages_give_bounded_text_whatever_their_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
