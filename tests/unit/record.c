#include "record_text.h"

#include "common/clock.h"
#include "common/fields.h"
#include "common/record_json.h"

#define NOW "2026-12-25T12:00:00Z"

static char filler[2 * RECORD_MESSAGE_MAX];

static struct record fresh_record(void)
{
    struct record record = RECORD_INIT;

    memset(filler, 'x', sizeof(filler));
    record.received = time_of(NOW);
    return record;
}

static void an_unbelievable_stamp_moves_to_the_fields(void **unused)
{
    static const struct {
        const char *stamp, *fields;
    } cases[] = {
        { "2000-01-01T00:00:00Z", "" },
        { "2026-12-26T12:00:00Z", "" },
        { "1999-12-31T23:59:59.999999Z", "{\"stamp\":\"1999-12-31T23:59:59.999999Z\"}" },
        { "2026-12-26T12:00:00.000001Z", "{\"stamp\":\"2026-12-26T12:00:00.000001Z\"}" },
    };
    struct record_scratch scratch = { 0 };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct record record = fresh_record();
        record.time = time_of(cases[i].stamp);
        assert_int_equal(record_settle(&record, &scratch), *cases[i].fields ? RECORD_BAD_STAMP : 0);
        assert_span_is(record.fields, cases[i].fields);
        assert_int_equal(record.time, time_of(*cases[i].fields ? NOW : cases[i].stamp));
    }
    record_scratch_release(&scratch);
}

static void parts_at_their_limits_are_kept_and_longer_ones_cut(void **unused)
{
    struct record_scratch scratch = { 0 };

    (void)unused;
    for (size_t extra = 0; extra < 2; extra++) {
        struct record record = fresh_record();
        record.message = span_make(filler, RECORD_MESSAGE_MAX + extra);
        record.host = span_make(filler, RECORD_NAME_MAX + extra);
        assert_int_equal(record_settle(&record, &scratch), extra ? RECORD_TRUNCATED : 0);
        assert_int_equal(record.message.len, RECORD_MESSAGE_MAX);
        assert_int_equal(record.host.len, RECORD_NAME_MAX);
        assert_span_is(record.fields, extra ? "{\"truncated\":\"true\"}" : "");
        assert_int_equal(record.time, record.received);
    }
    record_scratch_release(&scratch);
}

static void a_huge_field_does_not_cost_the_others(void **unused)
{
    struct record_scratch scratch = { 0 };
    struct record record = fresh_record();

    (void)unused;
    record_set_field(&record, &scratch, span_of("a"), span_of("1"));
    record_set_field(&record, &scratch, span_of("huge"), span_make(filler, sizeof(filler)));
    record_set_field(&record, &scratch, span_of("b"), span_of("2"));
    record.program = span_make("a\0\xff", 3);
    assert_int_equal(record_settle(&record, &scratch), RECORD_TRUNCATED | RECORD_BAD_TEXT);
    assert_span_is(record.fields, "{\"a\":\"1\",\"b\":\"2\",\"truncated\":\"true\"}");
    assert_span_is(record.program, "a\\x00\\xff");
    record_scratch_release(&scratch);
}

static void no_amount_of_other_fields_crowds_out_the_uid(void **unused)
{
    struct record_scratch scratch = { 0 };
    struct buffer uid = { 0 };

    (void)unused;
    for (size_t len = RECORD_FIELDS_MAX - 4200; len < RECORD_FIELDS_MAX - 4000; len++) {
        struct record record = fresh_record();
        record_set_field(&record, &scratch, span_of("fits"), span_make(filler, len));
        record_set_field(&record, &scratch, span_of("too_much"), span_make(filler, 3000));
        record_set_field(&record, &scratch, span_of("uid"), span_of("4294967295"));
        assert_int_equal(record_settle(&record, &scratch), RECORD_TRUNCATED);
        buffer_clear(&uid);
        assert_true(fields_get(record.fields, span_of("uid"), &uid));
        assert_span_is(buffer_span(&uid), "4294967295");
    }
    buffer_release(&uid);
    record_scratch_release(&scratch);
}

static void names_read_back_and_aliases_are_known(void **unused)
{
    struct cms_error err;

    (void)unused;
    for (unsigned i = 0; i < RECORD_FACILITIES; i++) {
        assert_int_equal(record_facility_parse(span_of(record_facility_name(i)), NULL), i);
        assert_int_equal(record_severity_parse(span_of(record_severity_name(i)), NULL),
                         i % RECORD_SEVERITIES);
        assert_int_equal(record_source_parse(span_of(record_source_name(i)), NULL), i % RECORD_SOURCES);
    }
    assert_int_equal(record_severity_parse(span_of("WARN"), NULL), 4);
    assert_int_equal(record_facility_parse(span_of("23"), NULL), 23);
    assert_int_equal(record_severity_parse(span_of("8"), &err), -1);
    assert_non_null(strstr(err.text, "unknown severity '8'"));
}

static struct record random_record(uint64_t *seed, struct record_scratch *scratch)
{
    struct record record = fresh_record();
    struct buffer key = { 0 }, value = { 0 };

    record.time = (int64_t)random_below(seed, record.received + 2 * USEC_PER_DAY);
    record.count = 1 + random_below(seed, 1000);
    record.priority = random_below(seed, RECORD_FACILITIES * RECORD_SEVERITIES);
    record.source = random_below(seed, RECORD_SOURCES);
    record.trusted = random_below(seed, 2);
    record.imported = random_below(seed, 2);
    for (int part = 0; part < RECORD_PARTS; part++)
        if (part != PART_FIELDS)
            record.parts[part] = random_bytes(seed, random_below(seed, 4) ? 3 : 300, &scratch->parts[part]);
    for (size_t count = random_below(seed, 4); count; count--)
        record_set_field(&record, scratch, random_bytes(seed, 3, &key), random_bytes(seed, 20, &value));
    buffer_release(&key);
    buffer_release(&value);
    return record;
}

static void check_round_trip(const struct record *record, struct record_scratch *scratch)
{
    struct buffer first = { 0 }, second = { 0 };
    struct record read = RECORD_INIT;

    record_add_json_line(&first, record);
    json_t *object = json_loads(buffer_text(&first), JSON_ALLOW_NUL, NULL);
    if (!object)
        fail_msg("jansson refuses %s", buffer_text(&first));
    assert_int_equal(record_from_json(&read, object, scratch, NULL), 0);
    assert_int_equal(record_settle(&read, scratch), 0);
    for (int part = 0; part < RECORD_PARTS; part++)
        assert_span_equal(read.parts[part], record->parts[part]);
    record_add_json_line(&second, &read);
    assert_span_equal(buffer_span(&second), buffer_span(&first));
    json_decref(object);
    buffer_release(&first);
    buffer_release(&second);
}

static void a_settled_record_of_any_bytes_survives_json(void **unused)
{
    struct record_scratch written = { 0 }, read = { 0 };
    uint64_t seed = 1;

    (void)unused;
    for (int i = 0; i < 5000; i++) {
        struct record record = random_record(&seed, &written);
        record_settle(&record, &written);
        check_round_trip(&record, &read);
    }
    record_scratch_release(&written);
    record_scratch_release(&read);
}

static void json_is_read_generously_and_refused_with_a_cause(void **unused)
{
    static const char *const cases[][2] = {
        { "{\"message\":\"t\",\"host\":\"\",\"pid\":7,\"severity\":3,\"program\":null,\"other\":1}",
          "|11|default||7||{\"other\":\"1\"}|t" },
        { "{\"message\":\"t\",\"fields\":{\"a\":0.1,\"b\":true,\"c\":null,\"d\":[1]}}",
          "|13|default||||{\"a\":\"0.1\",\"b\":\"true\",\"d\":\"[1]\"}|t" },
        { "[]", "a record must be a JSON object" },
        { "{}", "\"message\" is missing" },
        { "{\"message\":1}", "\"message\" must be a string" },
        { "{\"message_base64\":\"!\"}", "\"message_base64\" is not base64" },
        { "{\"message\":\"t\",\"host\":[]}", "\"host\" must be a string" },
        { "{\"message\":\"t\",\"fields\":1}", "\"fields\" must be an object" },
        { "{\"message\":\"t\",\"count\":0}", "\"count\" must be a whole number from 1 to 2147483647" },
        { "{\"message\":\"t\",\"time\":1}",
          "\"time\" must be an RFC 3339 time, such as 2026-12-24T07:26:24Z" },
    };
    struct record_scratch scratch = { 0 };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        json_t *object = json_loads(cases[i][0], 0, NULL);
        struct record record = RECORD_INIT;
        struct buffer text = { 0 };
        struct cms_error err;
        record.host = span_of("default");
        if (record_from_json(&record, object, &scratch, &err) == 0)
            add_record_text(&text, &record);
        else
            buffer_add_text(&text, err.text);
        assert_string_equal(buffer_text(&text), cases[i][1]);
        buffer_release(&text);
        json_decref(object);
    }
    record_scratch_release(&scratch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unbelievable_stamp_moves_to_the_fields),
        cmocka_unit_test(parts_at_their_limits_are_kept_and_longer_ones_cut),
        cmocka_unit_test(a_huge_field_does_not_cost_the_others),
        cmocka_unit_test(no_amount_of_other_fields_crowds_out_the_uid),
        cmocka_unit_test(names_read_back_and_aliases_are_known),
        cmocka_unit_test(a_settled_record_of_any_bytes_survives_json),
        cmocka_unit_test(json_is_read_generously_and_refused_with_a_cause),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
