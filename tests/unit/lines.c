#include "file_parts.h"

#include "common/clock.h"

#include <time.h>

static void add_line(struct buffer *out, const struct record *record)
{
    add_record_text(out, record);
    buffer_add_char(out, '\n');
}

static void read_part(const struct line_settings *settings, struct span part, struct buffer *state,
                      struct buffer *out)
{
    read_part_with(&(struct part_reading){ *settings, .write = add_line }, part, state, out);
}

static void check_file(struct line_settings settings, const char *file, const char *expected)
{
    struct buffer state = { 0 }, out = { 0 };

    read_part(&settings, span_of(file), &state, &out);
    assert_string_equal(buffer_text(&out), expected);
    buffer_release(&state);
    buffer_release(&out);
}

static void check_detected(const char *file, const char *expected)
{
    check_file((struct line_settings){ 0 }, file, expected);
}

static void a_syslog_file_may_mix_its_forms(void **unused)
{
    (void)unused;
    check_detected("\xef\xbb\xbf-- Logs begin --\r\n"
                   "Nov 17 08:15:30 h a[1]: one\r\n"
                   "  \r\n"
                   "\tat a second line\r\n"
                   "Nov 17 08:15:31 Zeus two\n"
                   "2026-11-17T09:15:32.5+01:00 h a: three\n"
                   "<30>1 2026-11-17T08:15:33Z h a - - - four\n"
                   "<30>five",
                   "?2026-11-17T08:15:30|13||||||-- Logs begin --\n"
                   "2026-11-17T08:15:30|13|h|a|1|||one\n"
                   "?2026-11-17T08:15:30|13||||||\tat a second line\n"
                   "2026-11-17T08:15:31|13|Zeus|||||two\n"
                   "2026-11-17T08:15:32.500000|13|h|a||||three\n"
                   "2026-11-17T08:15:33|30|h|a||||four\n"
                   "2026-11-17T08:15:33|30||||||five\n");
}

/* dates are such as "Dec 31,Jan 1"; years are the ones that they must get, in the same form. */
static void check_years(int first_year, const char *dates, const char *years)
{
    struct buffer file = { 0 }, state = { 0 }, out = { 0 }, found = { 0 };
    struct span rest = span_of(dates), line;

    do {
        buffer_add_span(&file, take_until(&rest, ','));
        buffer_add_text(&file, " 06:00:00 h a: t\n");
    } while (take_char(&rest, ','));
    read_part(&(struct line_settings){ .year = first_year }, buffer_span(&file), &state, &out);
    for (rest = buffer_span(&out); take_line(&rest, &line);)
        buffer_printf(&found, "%s%.4s", buffer_len(&found) ? "," : "", line.data);
    assert_string_equal(buffer_text(&found), years);
    buffer_release(&file);
    buffer_release(&state);
    buffer_release(&out);
    buffer_release(&found);
}

static void a_given_year_is_that_of_the_first_stamp(void **unused)
{
    (void)unused;
    check_years(2005, "Dec 31,Jan 1,Dec 31,Jan 1", "2005,2006,2005,2006");
    check_years(2005, "Jan 2,Aug 9,Dec 20,Mar 1,Nov 1,Feb 1", "2005,2005,2005,2006,2006,2007");
    check_years(2005, "Jul 1,May 1,Mar 1", "2005,2005,2005");
    check_years(2005, "Nov 17,Jan 1,Jan 1,Nov 17", "2005,2006,2006,2005");
    check_years(2026, "Dec 31,Jan 1", "2026,2027");
}

static void a_guessed_year_keeps_the_order_and_avoids_the_future(void **unused)
{
    (void)unused;
    check_years(0, "Jun 14,Dec 25", "2026,2026");
    check_years(0, "Dec 24,Dec 31,Jan 1", "2025,2025,2026");
    check_years(0, "Dec 1,Dec 28", "2025,2025");
    check_years(0, "Oct 1,Feb 1,Jul 1,Nov 1", "2025,2026,2026,2026");
    check_years(0, "Feb 28,Feb 29,Mar 1", "2024,2024,2024");
}

static void an_impossible_date_costs_only_itself(void **unused)
{
    (void)unused;
    check_file((struct line_settings){ .year = 2025 },
               "Feb 28 23:00:00 h a: one\nFeb 29 01:00:00 h a: two\n1970-01-01T00:00:00Z h a: three\nfour\n",
               "2025-02-28T23:00:00|13|h|a||||one\n"
               "2025-02-28T23:00:00|13|h|a|||{\"stamp\":\"Feb 29 01:00:00\"}|two\n"
               "1970-01-01T00:00:00|13|h|a||||three\n"
               "?2025-02-28T23:00:00|13||||||four\n");
}

/* Two years of lines, over every change of the clocks and a leap day, cut into parts at random. */
static void parts_of_a_long_file_give_the_times_that_were_logged(void **unused)
{
    struct zone *zone = zone_open("Europe/Paris", NULL);
    struct line_settings settings = { .zone = zone, .year = 2023 };
    struct buffer part = { 0 }, state = { 0 }, out = { 0 }, expected = { 0 };
    uint64_t seed = 1;

    (void)unused;
    assert_non_null(zone);
    for (int64_t time = time_of("2023-06-01T00:00:00Z"); time < time_of("2025-06-01T00:00:00Z");
         time += (int64_t)random_below(&seed, 1500) * USEC_PER_SEC) {
        struct record record = RECORD_INIT;
        time_t wall = time / USEC_PER_SEC + zone_offset(zone, time);
        char line[64];
        buffer_add(&part, line, strftime(line, sizeof(line), "%b %e %T\n", gmtime(&wall)));
        record.time = time;
        add_record_text(&expected, &record);
        buffer_add_char(&expected, '\n');
        if (random_below(&seed, 3) == 0) {
            read_part(&settings, buffer_span(&part), &state, &out);
            assert_span_equal(buffer_span(&out), buffer_span(&expected));
            buffer_clear(&part);
            buffer_clear(&out);
            buffer_clear(&expected);
        }
    }
    buffer_release(&part);
    buffer_release(&state);
    buffer_release(&out);
    buffer_release(&expected);
    zone_close(zone);
}

static void every_form_of_dmesg_is_detected(void **unused)
{
    static const char *const cases[][2] = {
        { "[   12.345678]  sda: t", "|5||kernel|||{\"uptime\":\"12.345678\"}| sda: t\n" },
        { "<3>[12.5] t", "|3||kernel|||{\"uptime\":\"12.5\"}|t\n" },
        { "[Sun Feb 23 16:24:18 2025] t", "2025-02-23T16:24:18|5||kernel||||t\n" },
        { "[Di Aug  5 03:54:03 2025] t", "2025-08-05T03:54:03|5||kernel||||t\n" },
        { "daemon:err   : [1.5] t", "|27||kernel|||{\"uptime\":\"1.5\"}|t\n" },
        { "kern  :warn  : 2025-01-21T05:41:44,283302+01:00 t",
          "2025-01-21T04:41:44.283302|4||kernel||||t\n" },
        { "2025-01-21T04:41:44,283302+0000 usb hub: t",
          "2025-01-21T04:41:44.283302|5||kernel||||usb hub: t\n" },
        { "6,3964,206064307,-,caller=T1;a; b", "|6||kernel|||{\"uptime\":\"206.064307\"}|a; b\n" },
        { "Nov 17 08:15:30 h a: odd\n[1.5] one\n[1.5] two\nthree",
          "|5||kernel||||Nov 17 08:15:30 h a: odd\n|5||kernel|||{\"uptime\":\"1.5\"}|one\n"
          "|5||kernel|||{\"uptime\":\"1.5\"}|two\n|5||kernel||||three\n" },
    };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        check_detected(cases[i][0], cases[i][1]);
}

static void a_console_line_stays_whole(void **unused)
{
    (void)unused;
    check_file((struct line_settings){ .format = "console" },
               "2026-11-17 08:15:30 login: root\n"
               "[Tue Nov 17 08:15:31 2026]Booting\n"
               "2026-11-17T02:15:32-06:00 c0-0c1s8n2 panic\n"
               "Jan  5 01:00:00 h a: shown by cat\n",
               "2026-11-17T08:15:30|13||||||2026-11-17 08:15:30 login: root\n"
               "2026-11-17T08:15:31|13||||||[Tue Nov 17 08:15:31 2026]Booting\n"
               "2026-11-17T08:15:32|13|c0-0c1s8n2|||||2026-11-17T02:15:32-06:00 c0-0c1s8n2 panic\n"
               "2026-11-17T08:15:32|13||||||Jan  5 01:00:00 h a: shown by cat\n");
}

static void journal_values_have_every_shape(void **unused)
{
    (void)unused;
    check_detected(
        "{\"__REALTIME_TIMESTAMP\":\"1794903330000001\",\"_HOSTNAME\":\"h\",\"_COMM\":\"c\",\"SYSLOG_"
        "IDENTIFIER\":\"a\","
        "\"_PID\":\"7\",\"PRIORITY\":\"3\",\"SYSLOG_FACILITY\":\"3\",\"_SYSTEMD_UNIT\":\"u\",\"_GID\":\"0\","
        "\"MESSAGE\":\"t\"}\n"
        "{\"_SOURCE_REALTIME_TIMESTAMP\":\"1794903331000000\",\"__REALTIME_TIMESTAMP\":\"1794903339000000\","
        "\"_TRANSPORT\":\"kernel\",\"PRIORITY\":\"6\",\"MESSAGE\":[97,0,255]}\n"
        "{\"_COMM\":[\"c\",\"d\"],\"SYSLOG_FACILITY\":\"DHCP4\",\"JOB\":[\"1\",[50]],\"MESSAGE\":[\"a\",null,"
        "[98]]}\n"
        "{\"__REALTIME_TIMESTAMP\":\"1794903332000000\",\"MESSAGE\":null}\n"
        "{\"MESSAGE\":\"cut\n",
        "2026-11-17T08:15:30.000001|27|h|a|7||{\"_SYSTEMD_UNIT\":\"u\"}|t\n"
        "2026-11-17T08:15:31|6||||||a\\x00\\xff\n"
        "2026-11-17T08:15:31|13||c|||{\"JOB\":\"1\\n2\"}|a\nb\n"
        "2026-11-17T08:15:32|13|||||{\"truncated\":\"true\"}|\n"
        "?2026-11-17T08:15:32|13||||||{\"MESSAGE\":\"cut\n");
}

static void other_json_is_not_taken_for_an_export(void **unused)
{
    (void)unused;
    check_detected(
        "{\"message\":\"t\",\"host\":\"h\"}\n{\"message\":\"t\",\"host\":\"h\",\"severity\":\"loud\"}",
        "|13|h|||||t\n?|13||||||{\"message\":\"t\",\"host\":\"h\",\"severity\":\"loud\"}\n");
    check_detected("{\"message\":\"t\",\"trace\":7}", "?|13||||||{\"message\":\"t\",\"trace\":7}\n");
}

static struct record parse_at(struct line_parser *parser, const char *line, int64_t received,
                              struct record_scratch *scratch)
{
    struct record record = RECORD_INIT;

    record.received = received;
    record.origin = span_of("here");
    line_parser_parse(parser, span_of(line), &record, scratch);
    return record;
}

static void an_export_sets_origin_and_trust_only_if_allowed(void **unused)
{
    struct record_scratch scratch = { 0 };

    (void)unused;
    for (int allowed = 0; allowed < 2; allowed++) {
        struct line_parser *parser =
            line_parser_create(&(struct line_settings){ .keep_origin = allowed }, NULL);
        struct record record =
            parse_at(parser,
                     "{\"message\":\"t\",\"received\":\"2020-01-01T00:00:00Z\",\"count\":4,"
                     "\"origin\":\"there\",\"trusted\":true}",
                     time_of(NOW), &scratch);
        assert_span_is(record.origin, allowed ? "there" : "here");
        assert_int_equal(record.trusted, allowed);
        assert_int_equal(record.count, 4);
        assert_int_equal(record.received, time_of(NOW));
        line_parser_destroy(parser);
    }
    record_scratch_release(&scratch);
}

static void a_followed_line_does_not_take_a_stale_time(void **unused)
{
    struct line_parser *parser = line_parser_create(&(struct line_settings){ 0 }, NULL);
    struct record_scratch scratch = { 0 };
    int64_t now = time_of(NOW);

    (void)unused;
    assert_true(parse_at(parser, "odd", now, &scratch).time == RECORD_NO_TIME);
    assert_int_equal(parse_at(parser, "[Fri Dec 25 12:00:00 2026] one", now, &scratch).time, now);
    assert_string_equal(line_parser_format(parser), "dmesg");
    assert_int_equal(parse_at(parser, "two", now + 8 * USEC_PER_SEC, &scratch).time, now);
    assert_true(parse_at(parser, "three", now + 16 * USEC_PER_SEC, &scratch).time == RECORD_NO_TIME);
    line_parser_destroy(parser);
    record_scratch_release(&scratch);
}

static void bad_formats_and_states_are_named(void **unused)
{
    static const char *const states[] = { "",
                                          "syslog",
                                          "csv_0_0_0_0",
                                          "syslog_0_0_0",
                                          "syslog_0_0_0_0_0",
                                          "syslog_0_x_0_0",
                                          "syslog_0_9223372036854775807_0_0" };
    struct line_parser *parser = line_parser_create(&(struct line_settings){ 0 }, NULL);
    struct cms_error err;

    (void)unused;
    assert_null(line_parser_create(&(struct line_settings){ .format = "csv" }, &err));
    assert_string_equal(err.text, "unknown format 'csv' (use journal, export, slurmctld, slurmd, sacct, "
                                  "jobcomp, pbs, alps, apsched, hwerr, hss, dmesg, syslog or console)");
    for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
        assert_int_equal(line_parser_restore(parser, states[i], &err), -1);
        assert_non_null(strstr(err.text, "bad state"));
    }
    line_parser_destroy(parser);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_syslog_file_may_mix_its_forms),
        cmocka_unit_test(a_given_year_is_that_of_the_first_stamp),
        cmocka_unit_test(a_guessed_year_keeps_the_order_and_avoids_the_future),
        cmocka_unit_test(an_impossible_date_costs_only_itself),
        cmocka_unit_test(parts_of_a_long_file_give_the_times_that_were_logged),
        cmocka_unit_test(every_form_of_dmesg_is_detected),
        cmocka_unit_test(a_console_line_stays_whole),
        cmocka_unit_test(journal_values_have_every_shape),
        cmocka_unit_test(other_json_is_not_taken_for_an_export),
        cmocka_unit_test(an_export_sets_origin_and_trust_only_if_allowed),
        cmocka_unit_test(a_followed_line_does_not_take_a_stale_time),
        cmocka_unit_test(bad_formats_and_states_are_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
