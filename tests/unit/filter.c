#include "unit.h"

#include "common/clock.h"
#include "common/filter.h"

#define NOW (INT64_C(1798070400) * USEC_PER_SEC) /* 2026-12-24T00:00:00Z */

/* conditions is "key=value;key=value". */
static struct filter *try_build(const char *conditions, struct cms_error *err)
{
    struct filter *filter = filter_create(NOW, NULL);
    char *copy = strdup(conditions), *rest = copy;
    int status = 0;

    while (status == 0 && rest && *rest) {
        char *value = strsep(&rest, ";"), *key = strsep(&value, "=");
        status = filter_add(filter, key, span_of(value), err);
    }
    free(copy);
    if (status == 0 && filter_finish(filter, err) == 0)
        return filter;
    filter_destroy(filter);
    return NULL;
}

static struct filter *build(const char *conditions)
{
    struct cms_error err = { "unknown key" };
    struct filter *filter = try_build(conditions, &err);

    if (!filter)
        fail_msg("%s: %s", conditions, err.text);
    return filter;
}

static bool matches(const char *conditions, const struct record *record)
{
    struct filter *filter = build(conditions);
    struct filter_scratch *scratch = filter_scratch_create();
    bool matched = filter_match(filter, record, scratch);

    filter_scratch_destroy(scratch);
    filter_destroy(filter);
    return matched;
}

struct part_case {
    const char *conditions, *value;
    bool matches;
};

/* The whole record, the one part and the list of values must all agree. */
static void check_part(enum record_part part, const struct part_case *cases, size_t count)
{
    struct filter_scratch *scratch = filter_scratch_create();
    char key[RECORD_NAME_MAX];

    for (const struct part_case *c = cases; c < cases + count; c++) {
        struct filter *filter = build(c->conditions);
        const struct nodeset *values = filter_part_values(filter, part);
        struct record record = RECORD_INIT;
        struct span value = record.parts[part] = span_of(c->value);

        if (filter_match(filter, &record, scratch) != c->matches ||
            filter_match_part(filter, part, value, scratch) != c->matches)
            fail_msg("%s on '%s' should give %d", c->conditions, c->value, c->matches);
        for (enum record_part other = 0; !c->matches && other < RECORD_PARTS; other++)
            assert_int_equal(filter_tests_part(filter, other), other == part);
        if (values && c->matches)
            assert_true(nodeset_contains(values, part == PART_HOST ? filter_host_key(value, key) : value));
        filter_destroy(filter);
    }
    filter_scratch_destroy(scratch);
}

static void texts_are_literal_and_all_must_match(void **unused)
{
    static const struct part_case cases[] = {
        { "text=a.c;text=[x]", "[x] a.c", true },
        { "text=a.c", "abc", false },
        { "text=one;text=two", "one", false },
        { "text=", "", true },
        { "text=Error", "error", false },
        { "text=\xff", "a\xff", true },
        { "not=debug;not=trace", "a trace", false },
        { "text=a;not=debug", "a", true },
        { "text=eRRor;ignore_case=1", "ErrOR", true },
        { "ignore_case=1;not=DEBUG", "debug", false },
        { "ignore_case=1;text=\xffZ", "\xffz", true },
        { "ignore_case=1;text=ÉCHEC (1.", "\xff échec (1.", true },
        { "ignore_case=1;text=É.", "éa", false },
        { "ignore_case=1;not=ОШИБКА", "ошибка", false },
        { "text=É", "é", false },
    };
    (void)unused;
    check_part(PART_MESSAGE, cases, ARRAY_SIZE(cases));
}

static void word_tries_every_occurrence(void **unused)
{
    static const struct part_case cases[] = {
        { "word=1;text=err", "error stderr err_1 err2", false },
        { "word=1;text=err", "error stderr err.", true },
        { "word=1;text=a a", "aa a a", true },
        { "word=1;text=-107", "rc=x-107", true },
        { "word=1;text=-107", "rc = -1070", false },
        { "word=1;not=err", "error", true },
        { "word=1;not=err", "error err", false },
        { "word=1;regex=err;not=x", "error", true },
        { "word=1;ignore_case=1;text=aÉb", "xaéb aébx", false },
        { "word=1;ignore_case=1;text=aÉb", "xaéb Aéb", true },
    };
    (void)unused;
    check_part(PART_MESSAGE, cases, ARRAY_SIZE(cases));
}

static void regexes_read_utf8_and_pass_over_other_bytes(void **unused)
{
    static const struct part_case cases[] = {
        { "regex=^rc = -\\d+$", "rc = -107", true },
        { "regex=a;regex=b", "a", false },
        { "regex=^$", "", true },
        { "regex=^.$", "é", true },
        { "regex=^\\D\\W\\S$", "é€é", true },
        { "regex=^[\\D][^\\d]\\D+$", "éééé", true },
        { "regex=a\\Wb", "\xff a€b", true },
        { "regex=fail(ed|ure)", "\xff\xfe failure \xc3", true },
        { "regex=(*NO_JIT)fail(ed|ure)", "\xff\xfe failure \xc3", true },
        { "regex=É+X;ignore_case=1", "ééx", true },
        { "regex=disk;ignore_case=1", "di\xc5\xbf\xe2\x84\xaa", true },
        { "regex=(?i)Oops", "OOPS", true },
    };
    (void)unused;
    check_part(PART_MESSAGE, cases, ARRAY_SIZE(cases));
}

static void a_short_name_and_a_full_one_stand_for_each_other(void **unused)
{
    static const struct part_case cases[] = {
        { "nodes=cn[1-3]", "CN2", true },
        { "nodes=cn01", "cn001", false },
        { "nodes=cn1", "cn10", false },
        { "nodes=cn1", "", false },
        { "nodes=cn1", "cn1.HPC.example", true },
        { "nodes=CN1.hpc.example", "cn1", true },
        { "nodes=cn1.hpc.example", "cn1.hpc.example", true },
        { "nodes=cn1.hpc.example", "cn1.other.example", false },
        { "nodes=bn1", "bn1/bn1", true },
        { "nodes=bn1", "src@bn1.hpc.example/relay", true },
        { "nodes=relay", "bn1/relay", false },
        { "nodes=bn1/relay", "bn1/relay", true },
        { "nodes=10.0.0.1", "10.0.0.1/relay", true },
        { "nodes=a;nodes=b", "b", true },
        { "nodes=N[1-3]!n2", "N2", false },
        { "nodes=a&b", "a", false },
        { "nodes=10.0.0.[1-2]", "10.0.0.2", true },
        { "nodes=10.0.0.1", "10.0.0.2", false },
        { "nodes=10.0.0.1", "10", false },
        { "nodes=10", "10.0.0.1", false },
        { "nodes=FE80::1", "fe80::1", true },
        { "nodes=::ffff:10", "::ffff:10.0.0.1", false },
        { "nodes=odd\\[1\\]\\,\\ name", "odd[1], name", true },
    };
    (void)unused;
    check_part(PART_HOST, cases, ARRAY_SIZE(cases));
}

static void programs_types_and_jobs_match_exactly(void **unused)
{
    static const struct part_case programs[] = {
        { "program=sshd;program=cron", "cron", true },
        { "program=ssh", "sshd", false },
        { "program=cron", "CRON", false },
        { "program=a,b[1]", "a,b[1]", true },
    };
    static const struct part_case types[] = {
        { "type=job", "job.end", false },
        { "type=job.*", "job.end", true },
        { "type=job.*;type=oom", "oom", true },
        { "type=*", "oom", true },
        { "type=*", "", false },
    };
    static const struct part_case jobs[] = { { "job=41", "41", true }, { "job=41", "4127", false } };

    (void)unused;
    check_part(PART_PROGRAM, programs, ARRAY_SIZE(programs));
    check_part(PART_TYPE, types, ARRAY_SIZE(types));
    check_part(PART_JOB, jobs, ARRAY_SIZE(jobs));
}

static void a_field_is_a_key_with_or_without_its_value(void **unused)
{
    static const char fields[] = "{\"uid\":\"12\",\"cmd\":\"a=\\\"b\\\"\",\"none\":\"\"}";
    static const struct part_case cases[] = {
        { "field=uid=12;field=cmd", fields, true },
        { "field=uid=1", fields, false },
        { "field=uid=", fields, false },
        { "field=none=", fields, true },
        { "field=cmd=a=\"b\"", fields, true },
        { "field=uid;field=gid", fields, false },
        { "field=uid", "", false },
    };
    (void)unused;
    check_part(PART_FIELDS, cases, ARRAY_SIZE(cases));
}

static void bounds_select_by_time_priority_source_and_trust(void **unused)
{
    static const char *const passing[] = {
        "",
        "severity=err",
        "severity=WARN",
        "severity=crit;severity=info",
        "facility=kern, daemon",
        "source=app;source=console",
        "trusted=0",
        "trusted=1;trusted=0",
        "since=1h",
        "until=59m",
        "received=1;since=@1798070400;until=@1798070401",
    };
    static const char *const failing[] = {
        "severity=crit", "facility=kern,user", "source=syslog",     "trusted=true",
        "since=59m",     "until=1h",           "since=1h;until=1h", "received=1;since=2026-12-24T00:00:00.2Z",
    };
    struct record record = { .time = NOW - 3600 * USEC_PER_SEC,
                             .received = NOW + USEC_PER_SEC / 2,
                             .priority = 3 * 8 + 3,
                             .source = SOURCE_CONSOLE };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(passing); i++)
        if (!matches(passing[i], &record))
            fail_msg("%s should match", passing[i]);
    for (size_t i = 0; i < ARRAY_SIZE(failing); i++)
        if (matches(failing[i], &record))
            fail_msg("%s should not match", failing[i]);
}

static void errors_name_their_cause(void **unused)
{
    static const char *const cases[][2] = {
        { "regex=ab(c", "bad regex 'ab(c' at offset 4: missing closing parenthesis" },
        { "regex=\xff", "UTF-8" },
        { "severity=loud", "'loud' (use emerg," },
        { "facility=kern,", "unknown facility ''" },
        { "source=app,web", "'web' (use syslog," },
        { "nodes=n[1-", "bad node set 'n[1-'" },
        { "nodes=", "'nodes' needs a value" },
        { "program=", "'program' needs a value" },
        { "not=", "excludes every record" },
        { "field==1", "needs a key" },
        { "word=maybe", "'word' takes 1 or 0, not 'maybe'" },
        { "since=soon", "soon" },
        { "since=1h;since=2h", "'since' is given twice" },
        { "since=1h;until=2h",
          "'since' (2026-12-23T23:00:00Z) is later than 'until' (2026-12-23T22:00:00Z)" },
    };
    struct filter *filter = filter_create(NOW, NULL);
    struct cms_error err;

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_null(try_build(cases[i][0], &err));
        if (!strstr(err.text, cases[i][1]))
            fail_msg("%s", err.text);
    }
    assert_int_equal(filter_add(filter, "limit", span_of("1"), &err), 1);
    assert_int_equal(filter_add(filter, "nodes", span_make("a\0b", 3), &err), -1);
    filter_destroy(filter);
}

static void a_regex_gives_up_on_endless_work_but_not_on_a_long_message(void **unused)
{
    static char message[RECORD_MESSAGE_MAX];
    struct filter *endless = build("regex=^(a|aa)+$"), *deep = build("regex=^(a|b)*!$");
    struct filter_scratch *scratch = filter_scratch_create();

    (void)unused;
    memset(message, 'a', sizeof(message) - 1);
    message[sizeof(message) - 1] = '!';
    assert_true(filter_match_part(deep, PART_MESSAGE, span_make(message, sizeof(message)), scratch));
    assert_int_equal(filter_scratch_gave_up(scratch), 0);
    assert_false(
        filter_match_part(endless, PART_MESSAGE, span_make(message + sizeof(message) - 80, 80), scratch));
    assert_int_equal(filter_scratch_gave_up(scratch), 1);
    filter_scratch_destroy(scratch);
    filter_destroy(endless);
    filter_destroy(deep);
}

static void literals_come_from_texts_and_simple_regexes(void **unused)
{
    static const struct {
        const char *conditions, *text;
        bool ignore_case, whole_word;
    } cases[] = {
        { "text=Off;not=x;word=1;ignore_case=1", "off", true, true },
        { "regex=^Xid \\d+: fallen (off|on);word=1;not=x", ": fallen ", false, false },
        { "regex=errors?", "error", false, false },
        { "regex=(?i)SegFault", "egfault", true, false },
        { "text=ÉCHEC;ignore_case=1;word=1", "chec", true, false },
        { "regex=oops|panic", NULL, false, false },
        { "not=x;text=", NULL, false, false },
    };
    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct filter *filter = build(cases[i].conditions);
        const struct filter_literal *literals;

        assert_int_equal(filter_literals(filter, &literals), cases[i].text != NULL);
        if (cases[i].text) {
            assert_span_is(literals->text, cases[i].text);
            assert_int_equal(literals->ignore_case, cases[i].ignore_case);
            assert_int_equal(literals->whole_word, cases[i].whole_word);
        }
        filter_destroy(filter);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(texts_are_literal_and_all_must_match),
        cmocka_unit_test(word_tries_every_occurrence),
        cmocka_unit_test(regexes_read_utf8_and_pass_over_other_bytes),
        cmocka_unit_test(a_short_name_and_a_full_one_stand_for_each_other),
        cmocka_unit_test(programs_types_and_jobs_match_exactly),
        cmocka_unit_test(a_field_is_a_key_with_or_without_its_value),
        cmocka_unit_test(bounds_select_by_time_priority_source_and_trust),
        cmocka_unit_test(errors_name_their_cause),
        cmocka_unit_test(a_regex_gives_up_on_endless_work_but_not_on_a_long_message),
        cmocka_unit_test(literals_come_from_texts_and_simple_regexes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
