#include "record_text.h"

#include "common/clock.h"

#include <stdio.h>
#include <time.h>

static void written_times_agree_with_gmtime_and_read_back(void **unused)
{
    struct buffer out = { 0 };
    uint64_t seed = 1;

    (void)unused;
    for (int i = 0; i < 100000; i++) {
        time_t seconds = -62167219200 + (int64_t)random_below(&seed, 315569520000);
        int usec = (int)random_below(&seed, USEC_PER_SEC);
        char expected[80];
        struct tm tm;
        gmtime_r(&seconds, &tm);
        snprintf(expected, sizeof(expected), "%04d-%02d-%02dT%02d:%02d:%02d.%06dZ", tm.tm_year + 1900,
                 tm.tm_mon + 1, tm.tm_mday, tm.tm_hour, tm.tm_min, tm.tm_sec, usec);
        buffer_clear(&out);
        timestamp_add(&out, seconds * USEC_PER_SEC + usec);
        assert_span_is(buffer_span(&out), expected);
        assert_int_equal(time_of(expected), seconds * USEC_PER_SEC + usec);
        assert_int_equal(calendar_weekday(calendar_floor(seconds, CALENDAR_DAY_SECONDS)), tm.tm_wday);
    }
    buffer_release(&out);
}

static void whole_seconds_round_down_and_extremes_stay_readable(void **unused)
{
    struct buffer out = { 0 };

    (void)unused;
    timestamp_add_seconds(&out, -1);
    timestamp_add_seconds(&out, INT64_MIN);
    timestamp_add(&out, INT64_MAX);
    assert_span_is(buffer_span(&out), "1969-12-31T23:59:59Z0000-01-01T00:00:00Z9999-12-31T23:59:59.999999Z");
    buffer_release(&out);
}

static void rfc3339_variants_are_read(void **unused)
{
    static const char *const same[] = { "2026-11-17t08:15:30.5z",      "2026-11-17 08:15:30,500",
                                        "2026-11-17T09:15:30.5+0100",  "2026-11-17T09:15:30.500000999+01",
                                        "2026-11-16T23:45:30.5-08:30", "2026-11-17T08:15:30.5-00:00" };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(same); i++)
        assert_int_equal(time_of(same[i]), INT64_C(1794903330500000));
    assert_int_equal(time_of("2016-12-31T23:59:60.2Z"), time_of("2017-01-01T00:00:00Z") - 1);
}

static void impossible_stamps_are_refused(void **unused)
{
    static const char *const bad[] = { "",
                                       "2026-11-17",
                                       "2026-02-29T00:00:00Z",
                                       "2100-02-29T00:00:00Z",
                                       "2026-04-31T00:00:00Z",
                                       "2026-00-01T00:00:00Z",
                                       "2026-13-01T00:00:00Z",
                                       "2026-11-17T24:00:00Z",
                                       "2026-11-17T08:60:00Z",
                                       "2026-11-17T08:15:61Z",
                                       "2026-11-17T08:15:30.Z",
                                       "2026-11-17T08:15:30+25:00",
                                       "2026-11-17T08:15:30Z " };
    int64_t time;

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
        if (timestamp_parse_rfc3339(span_of(bad[i]), NULL, &time))
            fail_msg("took '%s'", bad[i]);
}

static void typed_times_are_read_in_the_zone(void **unused)
{
    static const struct {
        const char *zone, *now, *text, *expected;
    } cases[] = {
        { "Europe/Paris", "2026-12-24T23:30:00Z", "2026-07-01", "2026-06-30T22:00:00Z" },
        { "Europe/Paris", "2026-12-24T23:30:00Z", "2026-12-24 13:05", "2026-12-24T12:05:00Z" },
        { "Europe/Paris", "2026-12-24T23:30:00Z", "2026-12-24T13:05:07.25", "2026-12-24T12:05:07.25Z" },
        { "Europe/Paris", "2026-12-24T23:30:00Z", "2026-12-24T13:05:07Z", "2026-12-24T13:05:07Z" },
        { "Europe/Paris", "2026-12-24T23:30:00Z", "2026-12-24 13:05:07 -0500", "2026-12-24T18:05:07Z" },
        { "Europe/Paris", "2026-12-24T23:30:00Z", "2026-12-24 13:05 UTC", "2026-12-24T13:05:00Z" },
        { "Europe/Paris", "2026-12-24T23:30:00Z", "0:15", "2026-12-24T23:15:00Z" },
        { "Europe/Paris", "2026-12-24T23:30:00Z", "today", "2026-12-24T23:00:00Z" },
        { "Europe/Paris", "2026-12-24T23:30:00Z", "Yesterday 13:05", "2026-12-24T12:05:00Z" },
        { "Europe/Paris", "2026-03-29T22:30:00Z", "yesterday",
          "2026-03-28T23:00:00Z" }, /* a day of 23 hours */
        { "Europe/Paris", "2026-10-25T22:30:00Z", "yesterday", "2026-10-23T22:00:00Z" }, /* and one of 25 */
        { "America/Sao_Paulo", "2018-11-04T15:00:00Z", "today",
          "2018-11-04T03:00:00Z" }, /* it had no midnight */
        { "UTC", "2026-12-24T12:00:00Z", "@1798070400.5", "2026-12-24T00:00:00.5Z" },
        { "UTC", "2026-12-24T12:00:00Z", "90s", "2026-12-24T11:58:30Z" },
        { "UTC", "2026-12-24T12:00:00Z", "7d", "2026-12-17T12:00:00Z" },
        { "UTC", "2026-12-24T12:00:00Z", "now", "2026-12-24T12:00:00Z" },
    };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct zone *zone = zone_open(cases[i].zone, NULL);
        int64_t time = 0;
        if (timestamp_parse(cases[i].text, time_of(cases[i].now), zone, &time, NULL) < 0 ||
            time != time_of(cases[i].expected))
            fail_msg("'%s' is not %s", cases[i].text, cases[i].expected);
        zone_close(zone);
    }
}

static void a_bad_typed_time_is_named(void **unused)
{
    static const char *const bad[] = { "",
                                       "2026",
                                       "2026-02-30",
                                       "25:00",
                                       "13:05:",
                                       "todays",
                                       "@",
                                       "@1x",
                                       "@99999999999999999999",
                                       "5 fortnights" };
    struct cms_error err;
    int64_t time;

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
        char quoted[64];
        snprintf(quoted, sizeof(quoted), "bad time '%s'", bad[i]);
        assert_int_equal(timestamp_parse(bad[i], 0, NULL, &time, &err), -1);
        assert_non_null(strstr(err.text, quoted));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(written_times_agree_with_gmtime_and_read_back),
        cmocka_unit_test(whole_seconds_round_down_and_extremes_stay_readable),
        cmocka_unit_test(rfc3339_variants_are_read),
        cmocka_unit_test(impossible_stamps_are_refused),
        cmocka_unit_test(typed_times_are_read_in_the_zone),
        cmocka_unit_test(a_bad_typed_time_is_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
