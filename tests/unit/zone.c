#include "record_text.h"
#include "workdir.h"

#include "common/clock.h"
#include "common/zone_file.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define DATABASE "/usr/share/zoneinfo"

static int library_offset(int64_t seconds)
{
    time_t time = seconds;
    struct tm local;

    assert_non_null(localtime_r(&time, &local));
    return (int)local.tm_gmtoff;
}

static void check_second(const char *name, const struct zone *zone, int64_t seconds)
{
    int64_t time = seconds * USEC_PER_SEC + 999999;
    int offset = zone_offset(zone, time);

    if (offset != library_offset(seconds))
        fail_msg("%s at %lld: %d, not %d", name, (long long)seconds, offset, library_offset(seconds));
    if (zone_to_utc_near(zone, time + offset * USEC_PER_SEC, time) != time)
        fail_msg("%s at %lld does not convert back", name, (long long)seconds);
}

/* Random times, and both sides of a change wherever one lies within the next months. */
static void compare_with_library(const char *name, int64_t first, int64_t last, uint64_t *seed)
{
    struct zone *zone = zone_open(name, NULL);

    assert_non_null(zone);
    setenv("TZ", name, 1);
    tzset();
    for (int i = 0; i < 100; i++) {
        int64_t low = first + (int64_t)random_below(seed, last - first), high = low + 180 * 86400;
        check_second(name, zone, low);
        while (high - low > 1 && library_offset(low) != library_offset(high))
            *(library_offset((low + high) / 2) == library_offset(low) ? &low : &high) = (low + high) / 2;
        check_second(name, zone, low);
        check_second(name, zone, high);
    }
    zone_close(zone);
}

static void every_zone_agrees_with_the_c_library(void **unused)
{
    FILE *list = fopen(DATABASE "/zone1970.tab", "r");
    char line[512], name[100];
    uint64_t seed = 1;
    int zones = 0;

    (void)unused;
    assert_non_null(list);
    while (fgets(line, sizeof(line), list)) {
        if (line[0] != '#' && sscanf(line, "%*s %*s %99s", name) == 1) {
            compare_with_library(name, -1000000000, 5000000000, &seed);
            zones++;
        }
    }
    fclose(list);
    assert_true(zones > 250);
}

static void posix_rules_agree_with_the_c_library(void **unused)
{
    static const char *const rules[] = { "CET-1CEST,M3.5.0,M10.5.0/3",
                                         "<+0545>-5:45",
                                         "AAA3BBB,J60/1:30,J300",
                                         "AAA-10BBB-10:30,280,95/-2",
                                         "IST-1GMT0,M10.5.0,M3.5.0/1",
                                         "<-02>2<-01>,M3.5.0/-1,M10.5.0/0",
                                         "AAA4:30:15",
                                         "IST-2IDT,M3.4.4/26,M10.5.0" };
    uint64_t seed = 2;

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
        compare_with_library(rules[i], 100000000, 5000000000, &seed);
}

static void skipped_and_repeated_hours_have_one_answer(void **unused)
{
    struct zone *zone = zone_open("America/New_York", NULL);
    int64_t twice = time_of("2026-11-01T01:30:00Z");

    (void)unused;
    assert_int_equal(zone_to_utc(zone, time_of("2026-03-08T02:30:00Z")),
                     time_of("2026-03-08T03:30:00-04:00"));
    assert_int_equal(zone_to_utc(zone, twice), time_of("2026-11-01T01:30:00-04:00"));
    assert_int_equal(zone_to_utc_near(zone, twice, time_of("2026-11-01T06:20:00Z")),
                     time_of("2026-11-01T01:30:00-05:00"));
    zone_close(zone);
}

static void offsets_count_eastwards(void **unused)
{
    static const struct {
        const char *name;
        int offset;
    } cases[] = { { "+05:45", 20700 }, { "-0330", -12600 },     { "+01", 3600 },
                  { "utc", 0 },        { "Etc/GMT+5", -18000 }, { "GMT+0", 0 } };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct zone *zone = zone_open(cases[i].name, NULL);
        assert_non_null(zone);
        assert_int_equal(zone_offset(zone, 0), cases[i].offset);
        zone_close(zone);
    }
}

static void paths_and_other_bad_names_are_refused(void **unused)
{
    static const char *const names[] = { "",
                                         "/usr/share/zoneinfo/UTC",
                                         ":/usr/share/zoneinfo/UTC",
                                         "../zoneinfo/UTC",
                                         "Europe/../UTC",
                                         "Europe",
                                         "leapseconds",
                                         "Mars/Olympus",
                                         "+24:00",
                                         "+05:60",
                                         "+05:",
                                         "CET-1CEST,M13.1.0,M10.5.0" };
    struct cms_error err;

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        assert_null(zone_open(names[i], &err));
        assert_non_null(strstr(err.text, "unknown time zone"));
    }
}

static void a_sign_that_could_mean_either_way_is_refused(void **unused)
{
    static const char *const names[] = {
        "UTC+3", "UTC+03:00", "utc-5", "GMT+1", "CET+1", "JST-9", "IST+5:30"
    };
    struct cms_error err;

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        assert_null(zone_open(names[i], &err));
        assert_non_null(strstr(err.text, "may mean east or west"));
    }
}

static void check_local(const char *setting, const char *expected_name, int offset)
{
    char name[128];

    setenv("TZ", setting, 1);
    zone_local_name(name, sizeof(name));
    assert_string_equal(name, expected_name);
    struct zone *zone = zone_open(NULL, NULL);
    assert_int_equal(zone_offset(zone, time_of("2026-07-01T00:00:00Z")), offset);
    zone_close(zone);
}

/* Copies a zone to the file "sample", and returns its size. */
static size_t copy_sample(void)
{
    FILE *file = fopen(DATABASE "/Europe/Paris", "r");
    char bytes[8192];

    assert_non_null(file);
    size_t size = fread(bytes, 1, sizeof(bytes), file);
    fclose(file);
    workdir_write("sample", span_make(bytes, size));
    return size;
}

static void the_local_zone_has_a_portable_name(void **unused)
{
    (void)unused;
    check_local(":Asia/Tokyo", "Asia/Tokyo", 32400);
    check_local(DATABASE "/Asia/Tokyo", "Asia/Tokyo", 32400);
    check_local("", "UTC", 0);
    check_local("JST-9", "+09:00", 32400);
    check_local("UTC+3:30", "-03:30", -12600);
    check_local("Mars/Olympus", "UTC", 0);
    copy_sample();
    check_local(workdir_path("sample"), "CET-1CEST,M3.5.0,M10.5.0/3", 7200);
}

static void a_cut_file_is_refused(void **unused)
{
    size_t len = copy_sample();
    struct zone_history history;

    (void)unused;
    assert_true(zone_file_read("sample", &history));
    free(history.transitions);
    while (len--) {
        assert_int_equal(truncate("sample", (off_t)len), 0);
        assert_false(zone_file_read("sample", &history));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_zone_agrees_with_the_c_library),
        cmocka_unit_test(posix_rules_agree_with_the_c_library),
        cmocka_unit_test(skipped_and_repeated_hours_have_one_answer),
        cmocka_unit_test(offsets_count_eastwards),
        cmocka_unit_test(a_sign_that_could_mean_either_way_is_refused),
        cmocka_unit_test(paths_and_other_bad_names_are_refused),
        cmocka_unit_test(the_local_zone_has_a_portable_name),
        cmocka_unit_test(a_cut_file_is_refused),
    };

    return cmocka_run_group_tests(tests, workdir_enter, workdir_leave);
}
