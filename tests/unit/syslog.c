#include "record_text.h"
#include "syslog_cases.h"

#include "common/clock.h"
#include "common/fields.h"
#include "logmgr/parse/syslog.h"

#include <time.h>

#include <jansson.h>

#define NOW "2026-12-25T12:00:00Z"

static const struct {
    const struct syslog_case *cases;
    size_t count;
} tables[] = {
    { rfc5424_cases, ARRAY_SIZE(rfc5424_cases) },
    { structured_data_cases, ARRAY_SIZE(structured_data_cases) },
    { stamp_cases, ARRAY_SIZE(stamp_cases) },
    { host_cases, ARRAY_SIZE(host_cases) },
    { tag_cases, ARRAY_SIZE(tag_cases) },
    { priority_cases, ARRAY_SIZE(priority_cases) },
    { device_cases, ARRAY_SIZE(device_cases) },
};

static void check_cases(const struct syslog_case *cases, size_t count, const char *local_host)
{
    struct syslog_context context = { .now = time_of(NOW), .local = local_host };
    struct record_scratch scratch = { 0 };
    struct buffer text = { 0 };
    size_t wrong = 0;

    for (size_t i = 0; i < count; i++) {
        struct record record = RECORD_INIT;
        record.host = span_of(local_host);
        syslog_parse(span_of(cases[i].line), &context, &record, &scratch);
        buffer_clear(&text);
        add_record_text(&text, &record);
        if (!span_is(buffer_span(&text), cases[i].record)) {
            print_error("%s\n  gives %s\n    not %s\n", cases[i].line, buffer_text(&text), cases[i].record);
            wrong++;
        }
    }
    buffer_release(&text);
    record_scratch_release(&scratch);
    assert_int_equal(wrong, 0);
}

static void what_senders_write_is_understood(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
        check_cases(tables[i].cases, tables[i].count, NULL);
}

static void a_local_line_has_no_host(void **unused)
{
    (void)unused;
    check_cases(local_cases, ARRAY_SIZE(local_cases), "node7.hpc.example");
}

/* Clocks change in these zones, and their New Year is far from UTC's. */
static void a_fresh_stamp_without_year_or_zone_gives_its_own_time(void **unused)
{
    static const char *const names[] = { "Pacific/Auckland", "America/Los_Angeles" };
    struct record_scratch scratch = { 0 };
    uint64_t seed = 1;

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        struct zone *zone = zone_open(names[i], NULL);
        assert_non_null(zone);
        for (int64_t sent = time_of("2027-12-01T00:00:00Z"); sent < time_of("2029-02-01T00:00:00Z");
             sent += 1201 * USEC_PER_SEC) {
            struct syslog_context context = {
                .now = sent + ((int64_t)random_below(&seed, 1200) - 600) * USEC_PER_SEC, .zone = zone
            };
            struct record record = RECORD_INIT;
            time_t wall = sent / USEC_PER_SEC + zone_offset(zone, sent);
            char line[64];
            strftime(line, sizeof(line), "<30>%b %e %T h a: t", gmtime(&wall));
            assert_int_equal(syslog_parse(span_of(line), &context, &record, &scratch), SYSLOG_RFC3164);
            assert_int_equal(record.time, sent);
        }
        zone_close(zone);
    }
    record_scratch_release(&scratch);
}

static size_t count_distinct_fields(struct span fields)
{
    json_t *object = json_loadb(fields.data, fields.len, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, NULL);
    size_t count = json_object_size(object);

    json_decref(object);
    return count;
}

static void thousands_of_parameters_are_all_kept(void **unused)
{
    struct syslog_context context = { .now = time_of(NOW) };
    struct record_scratch scratch = { 0 };
    struct record record = RECORD_INIT;
    struct buffer line = { 0 };

    (void)unused;
    buffer_add_text(&line, NEW "h a - - [x");
    for (int i = 0; i < 4000; i++)
        buffer_printf(&line, " k=\"\" k.%d=\"\"", i);
    buffer_add_text(&line, "] text");
    assert_int_equal(syslog_parse(buffer_span(&line), &context, &record, &scratch), SYSLOG_RFC5424);
    assert_int_equal(count_distinct_fields(record.fields), 8000);
    assert_span_is(record.message, "text");
    buffer_release(&line);
    record_scratch_release(&scratch);
}

static const char *random_case(uint64_t *seed)
{
    size_t table = random_below(seed, ARRAY_SIZE(tables));

    return tables[table].cases[random_below(seed, tables[table].count)].line;
}

/* The start of one case and the end of another, with a few bytes changed. */
static void make_damaged_line(uint64_t *seed, struct buffer *line)
{
    static const char awkward[] = " :[]\"\\=-<>%*.0\xff";
    const char *head = random_case(seed), *tail = random_case(seed);

    buffer_clear(line);
    buffer_add(line, head, random_below(seed, strlen(head) + 1));
    if (random_below(seed, 4))
        buffer_add_text(line, tail + random_below(seed, strlen(tail) + 1));
    for (size_t changes = random_below(seed, 3); changes && buffer_len(line); changes--)
        buffer_data(line)[random_below(seed, buffer_len(line))] =
            awkward[random_below(seed, sizeof(awkward))];
}

static void check_damaged_line(struct span line, struct record_scratch *scratch)
{
    struct syslog_context context = { .now = time_of(NOW) };
    struct record record = RECORD_INIT;

    if (syslog_parse(line, &context, &record, scratch) == SYSLOG_NO_HEADER) {
        assert_true(record.time == RECORD_NO_TIME);
        for (int part = 0; part < PART_MESSAGE; part++)
            assert_int_equal(record.parts[part].len, 0);
        assert_true(line.len - record.message.len <= strlen(BOM "<000191>"));
    }
    assert_true(record.message.len <= line.len);
    assert_ptr_equal(record.message.data, span_after(line, line.len - record.message.len).data);
    assert_true(!record.fields.len || count_distinct_fields(record.fields) > 0);
}

static void the_message_is_always_the_end_of_the_line(void **unused)
{
    struct record_scratch scratch = { 0 };
    struct buffer line = { 0 };
    uint64_t seed = 2;

    (void)unused;
    for (int i = 0; i < 300000; i++) {
        make_damaged_line(&seed, &line);
        size_t len = buffer_len(&line);
        char *exact = len ? malloc(len) : NULL; /* so that a sanitizer sees a read past the end */
        if (exact)
            memcpy(exact, buffer_data(&line), len);
        check_damaged_line(span_make(exact, exact ? len : 0), &scratch);
        free(exact);
    }
    buffer_release(&line);
    record_scratch_release(&scratch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_senders_write_is_understood),
        cmocka_unit_test(a_local_line_has_no_host),
        cmocka_unit_test(a_fresh_stamp_without_year_or_zone_gives_its_own_time),
        cmocka_unit_test(thousands_of_parameters_are_all_kept),
        cmocka_unit_test(the_message_is_always_the_end_of_the_line),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
