#include "common/record_scan.h"

#include "common/fields.h"
#include "common/record_json.h"
#include "record_text.h"

struct sample {
    struct record record;
    struct record_scratch scratch;
    struct buffer texts[RECORD_PARTS], json;
};

static struct span draw_text(uint64_t *seed, struct buffer *out)
{
    static const char *const pieces[] = { "a",        "\\",   "\"",          "}",   "\n",
                                          "\xc3\xa9", "\xff", ",\"count\":", "\x01" };

    buffer_clear(out);
    for (size_t left = random_below(seed, 6); left > 0; left--)
        buffer_add_text(out, pieces[random_below(seed, ARRAY_SIZE(pieces))]);
    return buffer_span(out);
}

static struct span draw_sample(uint64_t *seed, struct sample *sample)
{
    struct record *record = &sample->record;

    *record = RECORD_INIT;
    record->received = INT64_C(1798070400000000);
    record->time = record->received - (int64_t)random_below(seed, 1000000000);
    record->priority = (uint8_t)random_below(seed, 192);
    record->source = (uint8_t)random_below(seed, RECORD_SOURCES);
    record->count = 1 + (uint32_t)random_below(seed, INT32_MAX);
    record->trusted = random_below(seed, 2);
    record->imported = random_below(seed, 2);
    for (int part = 0; part < RECORD_PARTS; part++)
        if (part != PART_FIELDS)
            record->parts[part] = draw_text(seed, &sample->texts[part]);
    for (size_t left = random_below(seed, 3); left > 0; left--)
        record_set_field(record, &sample->scratch, span_of(left == 1 ? "}" : "k"),
                         draw_text(seed, &sample->texts[PART_FIELDS]));
    record_settle(record, &sample->scratch);
    record->cname = span_of(random_below(seed, 2) ? "c0-0c0s0n1" : NULL);
    buffer_clear(&sample->json);
    record_add_json_members(&sample->json, record);
    buffer_add_char(&sample->json, '}');
    return buffer_span(&sample->json);
}

static void release_sample(struct sample *sample)
{
    for (int part = 0; part < RECORD_PARTS; part++)
        buffer_release(&sample->texts[part]);
    buffer_release(&sample->json);
    record_scratch_release(&sample->scratch);
}

static void reads_back_whatever_was_written(void **unused)
{
    struct record_scanner scanner = { 0 };
    struct sample sample = { 0 };
    struct record read;
    uint64_t seed = 5;

    (void)unused;
    for (int round = 0; round < 20000; round++) {
        assert_true(record_scan(&read, draw_sample(&seed, &sample), &scanner));
        assert_records_equal(&read, &sample.record);
        assert_span_equal(read.cname, sample.record.cname);
    }
    release_sample(&sample);
    record_scanner_release(&scanner);
}

static void refuses_a_line_that_is_cut_anywhere(void **unused)
{
    struct record_scanner scanner = { 0 };
    struct sample sample = { 0 };
    struct record read;
    uint64_t seed = 6;

    (void)unused;
    for (int round = 0; round < 200; round++) {
        struct span whole = draw_sample(&seed, &sample);
        for (size_t len = 0; len < whole.len; len++)
            assert_false(record_scan(&read, span_make(whole.data, len), &scanner));
    }
    release_sample(&sample);
    record_scanner_release(&scanner);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_back_whatever_was_written),
        cmocka_unit_test(refuses_a_line_that_is_cut_anywhere),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
