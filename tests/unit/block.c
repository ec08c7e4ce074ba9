/* Windows, the block format and word filters: what goes in comes out, and damage is noticed. */
#include "record_text.h"

#include "common/clock.h"
#include "logmgr/query/selection.h"
#include "logmgr/query/word_test.h"
#include "logmgr/store/block_encoder.h"
#include "logmgr/store/word_filter.h"

#define NOON (INT64_C(1798113600) * USEC_PER_SEC)

enum {
    MAX_RECORDS = 3000,
    TEXT_BYTES = 96
};

struct bench {
    struct window *window;
    struct block_encoder *encoder;
    struct block_reader *reader;
    struct block block;
    struct selection selection;
    struct record records[MAX_RECORDS];
    char texts[MAX_RECORDS][TEXT_BYTES];
    size_t count;
};

static int set_up(void **state)
{
    struct bench *bench = *state = calloc(1, sizeof(struct bench));

    assert_non_null(bench);
    bench->window = window_create();
    bench->encoder = block_encoder_create();
    bench->reader = block_reader_create();
    return 0;
}

static int tear_down(void **state)
{
    struct bench *bench = *state;

    window_destroy(bench->window);
    block_encoder_destroy(bench->encoder);
    block_reader_destroy(bench->reader);
    block_release(&bench->block);
    free(bench);
    return 0;
}

static const char *const pieces[] = { "disk", "Disk",     " ",    " ",      "-",       "\"", "\\",
                                      "\n",   "\\x41",    "\xff", "\xc3",   "é",       "n",  "x",
                                      "\x1b", "\\u005cx", "0070", "failed", ",",       "[",  "]",
                                      "\t",   "_1",       "7",    "\xa9",   "\xc2\x9b" };

static struct span random_text(uint64_t *seed, char *text, size_t max_pieces)
{
    size_t len = 0;

    for (size_t left = random_below(seed, max_pieces + 1); left > 0; left--) {
        struct span piece = random_below(seed, 40) ? span_of(pieces[random_below(seed, ARRAY_SIZE(pieces))])
                                                   : span_make("", 1);
        memcpy(text + len, piece.data, piece.len);
        len += piece.len;
    }
    return span_make(text, len);
}

static struct record random_record(uint64_t *seed, char *text, int64_t unit)
{
    static const char *const names[] = { "",    "cn1",        "cn01", "CN1.example", "0", "007",
                                         "812", "4294967296", "é" };
    struct record record = RECORD_INIT;

    record.time = NOON - (int64_t)random_below(seed, random_below(seed, 50) ? 300 : 700000000) * unit;
    record.received = NOON + (int64_t)random_below(seed, 3) * USEC_PER_SEC;
    record.count = random_below(seed, 50) ? 1 : INT32_MAX;
    record.priority = (uint8_t)random_below(seed, 192);
    record.source = (uint8_t)random_below(seed, RECORD_SOURCES);
    record.trusted = random_below(seed, 2);
    record.imported = random_below(seed, 2);
    for (int part = 0; part < PART_FIELDS; part++)
        record.parts[part] = span_of(names[random_below(seed, ARRAY_SIZE(names))]);
    record.fields = span_of(random_below(seed, 2) ? "" : "{\"k\":\"v\"}");
    record.message = random_text(seed, text, TEXT_BYTES / 8);
    return record;
}

static void encode_and_open(struct bench *bench)
{
    block_encode(bench->encoder, bench->window, &bench->block);
    assert_int_equal(
        block_reader_open(bench->reader, &bench->block.info, buffer_span(&bench->block.data), NULL), 0);
}

static void make_random_block(struct bench *bench, uint64_t seed)
{
    static const int64_t units[] = { 1, 1000, USEC_PER_SEC };

    window_clear(bench->window);
    bench->count = seed % 2 ? 1 + random_below(&seed, 5) : MAX_RECORDS;
    for (size_t i = 0, unit = random_below(&seed, 3); i < bench->count; i++) {
        bench->records[i] = random_record(&seed, bench->texts[i], units[unit]);
        window_add(bench->window, &bench->records[i], false);
    }
    encode_and_open(bench);
}

static int by_time_then_arrival(const void *left, const void *right)
{
    const struct record *a = left, *b = right;

    return a->time != b->time ? (a->time > b->time) - (a->time < b->time)
                              : (a->message.data > b->message.data) - (a->message.data < b->message.data);
}

static void records_come_back_whole_and_in_order(void **state)
{
    struct bench *bench = *state;
    struct record got;

    for (uint64_t seed = 0; seed < 12; seed++) {
        make_random_block(bench, seed);
        qsort(bench->records, bench->count, sizeof(got), by_time_then_arrival);
        selection_fill(&bench->selection, bench->reader);
        assert_int_equal(bench->selection.count, bench->count);
        block_sort_rows(bench->reader, bench->selection.rows, bench->count);
        for (size_t i = 0; i < bench->count; i++) {
            block_record(bench->reader, bench->selection.rows[i], &got);
            assert_records_equal(&got, &bench->records[i]);
        }
        assert_int_equal(block_reader_check(bench->reader, NULL), 0);
    }
}

static struct filter *random_filter(uint64_t *seed)
{
    static const char *const conditions[][2] = {
        { "ignore_case", "1" }, { "word", "1" },     { "nodes", "cn1" },  { "program", "007" },
        { "severity", "err" },  { "not", "failed" }, { "trusted", "1" },  { "source", "app" },
        { "facility", "kern" }, { "field", "k=v" },  { "regex", "k.?f" }, { "since", "@1798113599" },
    };
    struct filter *filter = filter_create(NOON, NULL);
    char text[TEXT_BYTES];
    struct span wanted = random_text(seed, text, 3);

    if (wanted.len)
        assert_int_equal(filter_add(filter, "text", wanted, NULL), 0);
    for (size_t i = 0; i < ARRAY_SIZE(conditions); i++)
        if (random_below(seed, i < 2 ? 3 : 10) == 0 && (wanted.len || strcmp(conditions[i][0], "word") != 0))
            assert_int_equal(filter_add(filter, conditions[i][0], span_of(conditions[i][1]), NULL), 0);
    assert_int_equal(filter_finish(filter, NULL), 0);
    return filter;
}

/* Returns how many rows matched. */
static size_t check_selection(struct bench *bench, const struct filter *filter)
{
    struct selector *selector = selector_create(filter);
    struct word_test *test = word_test_create(filter);
    struct filter_scratch *scratch = filter_scratch_create();
    struct record record;
    size_t found = 0;

    selection_fill(&bench->selection, bench->reader);
    selection_keep_bounds(&bench->selection, bench->reader, filter_bounds(filter));
    selection_keep_parts(&bench->selection, bench->reader, selector);
    for (size_t row = 0; row < bench->count; row++) {
        block_record(bench->reader, row, &record);
        if (filter_match(filter, &record, scratch))
            assert_int_equal(bench->selection.rows[found++], row);
    }
    assert_int_equal(bench->selection.count, found);
    if (found) {
        assert_true(bounds_touch_block(filter_bounds(filter), &bench->block.info));
        assert_true(!test || word_test_passes(test, buffer_span(&bench->block.words)));
    }
    filter_scratch_destroy(scratch);
    word_test_destroy(test);
    selector_destroy(selector);
    return found;
}

static void columns_select_what_the_filter_matches(void **state)
{
    struct bench *bench = *state;
    size_t with_matches = 0;

    for (uint64_t round = 0; round < 600; round++) {
        uint64_t seed = round;
        if (round % 100 == 0)
            make_random_block(bench, round + (round == 500));
        struct filter *filter = random_filter(&seed);
        with_matches += check_selection(bench, filter) > 0;
        filter_destroy(filter);
    }
    assert_in_range(with_matches, 150, 550);
}

static void any_flipped_byte_is_noticed(void **state)
{
    struct bench *bench = *state;
    struct cms_error err;

    make_random_block(bench, 1);
    bench->block.info.id = 42;
    for (size_t at = 0; at < buffer_len(&bench->block.data); at++) {
        buffer_data(&bench->block.data)[at] ^= 4;
        assert_int_equal(
            block_reader_open(bench->reader, &bench->block.info, buffer_span(&bench->block.data), &err), -1);
        assert_string_equal(err.text, "block 42 is damaged");
        buffer_data(&bench->block.data)[at] ^= 4;
    }
}

static void a_newer_format_is_refused_by_name(void **state)
{
    struct bench *bench = *state;
    struct cms_error err;

    make_random_block(bench, 1);
    bench->block.info.format = 7;
    assert_int_equal(
        block_reader_open(bench->reader, &bench->block.info, buffer_span(&bench->block.data), &err), -1);
    assert_string_equal(err.text, "block 0 has format 7, and this version reads 1");
}

static size_t rows_after(struct bench *bench, const char *host, const char *type, const char *message,
                         int64_t delay)
{
    struct record record = RECORD_INIT;

    record.time = record.received = NOON + delay;
    record.host = span_of(host);
    record.type = span_of(type);
    record.message = span_of(message);
    window_add(bench->window, &record, true);
    return bench->window->row_count;
}

static void only_a_prompt_untyped_repeat_folds(void **state)
{
    struct bench *bench = *state;

    assert_int_equal(rows_after(bench, "a", "", "x", 0), 1);
    assert_int_equal(rows_after(bench, "b", "", "x", 1), 2);
    assert_int_equal(rows_after(bench, "a", "", "x", USEC_PER_SEC - 1), 2);
    assert_int_equal(bench->window->rows[0].count, 2);
    assert_int_equal(rows_after(bench, "a", "", "x", USEC_PER_SEC), 3);
    assert_int_equal(rows_after(bench, "a", "", "y", USEC_PER_SEC), 4);
    assert_int_equal(rows_after(bench, "a", "", "x", USEC_PER_SEC), 5);
    assert_int_equal(rows_after(bench, "a", "t", "x", USEC_PER_SEC), 6);
    assert_int_equal(rows_after(bench, "a", "t", "x", USEC_PER_SEC), 7);
    window_clear(bench->window);
    assert_int_equal(rows_after(bench, "b", "", "x", 1), 1);
    assert_int_equal(bench->window->rows[0].count, 1);
}

static void a_full_window_of_distinct_names_comes_back(void **state)
{
    struct bench *bench = *state;
    struct buffer name = { 0 };

    for (uint64_t i = 0; !window_is_full(bench->window); i++) {
        buffer_clear(&name);
        buffer_add_number(&name, i);
        rows_after(bench, buffer_text(&name), "", buffer_text(&name), 0);
    }
    encode_and_open(bench);
    assert_int_equal(bench->block.info.weight, BLOCK_FULL_WEIGHT);
    for (size_t row = 0; row < BLOCK_MAX_ROWS; row++) {
        struct span message = block_part(bench->reader, PART_MESSAGE, row);
        assert_span_equal(block_part(bench->reader, PART_HOST, row), message);
        assert_int_equal(column_get(block_numbers(bench->reader, COLUMN_TIE), row),
                         strtoul(message.data, NULL, 10));
    }
    buffer_release(&name);
}

static void the_word_filter_holds_every_word_and_few_others(void **state)
{
    struct word_set set = { 0 };
    struct buffer text = { 0 }, filter = { 0 }, word = { 0 };
    size_t false_hits = 0;

    (void)state;
    for (int i = 0; i < 20000; i++)
        buffer_printf(&text, "%sW%0*d", i ? ": " : "", i % 90, i);
    word_set_add_text(&set, buffer_span(&text));
    word_set_finish(&set, &filter);
    for (int i = 0; i < 40000; i++) {
        buffer_clear(&word);
        buffer_printf(&word, "w%0*d", i % 90, i);
        bool holds = word_filter_may_hold(buffer_span(&filter), word_hash(buffer_span(&word)));
        assert_true(holds || i >= 20000);
        false_hits += holds && i >= 20000;
    }
    assert_in_range(false_hits, 0, 120);
    word_set_release(&set);
    buffer_release(&text);
    buffer_release(&filter);
    buffer_release(&word);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(records_come_back_whole_and_in_order, set_up, tear_down),
        cmocka_unit_test_setup_teardown(columns_select_what_the_filter_matches, set_up, tear_down),
        cmocka_unit_test_setup_teardown(any_flipped_byte_is_noticed, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_newer_format_is_refused_by_name, set_up, tear_down),
        cmocka_unit_test_setup_teardown(only_a_prompt_untyped_repeat_folds, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_full_window_of_distinct_names_comes_back, set_up, tear_down),
        cmocka_unit_test(the_word_filter_holds_every_word_and_few_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
