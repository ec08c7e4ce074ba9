/* cli_state.c - how node sets, the summary of nodes and a post-mortem look. */
#include "cli/node_summary.h"
#include "cli/post_mortem.h"
#include "cli/show.h"
#include "lib/row.h"
#include "unit.h"

#include <time.h>

static void a_long_node_set_is_cut_between_names(void **unused)
{
    static const char *const cases[][2] = {
        { "", "-" },
        { "nid[00001-00004,00006]", "nid[00001-00004,00006]" },
        { "nid[00001-00004,00006,00008-00010,00012,00014-03416]",
          "nid[00001-00004,00006,...] (3,412 nodes)" },
        { "admin,gpu[1-4],login-west-wing,nid[00001-00064,00100]", "admin,gpu[1-4],... (71 nodes)" },
        { "a-name-that-is-far-too-long-to-show.example.org[1,3],b",
          "a-name-that-is-far-too-long-to-show.example.org[1,...] (3 nodes)" },
        { "one\\,name-that-is-far-too-long-to-show.example.org",
          "one\\,name-that-is-far-too-long-to-show.example.org" },
    };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct buffer out = { 0 };
        show_add_short_nodes(&out, span_of(cases[i][0]), true);
        assert_string_equal(buffer_text(&out), cases[i][1]);
        buffer_release(&out);
    }
}

static void add_group(struct node_summary *summary, const char *state, int first, int count, int reason)
{
    struct buffer line = { 0 };

    buffer_printf(&line,
                  "{\"state\":\"%s\",\"reason\":\"fault\\u001b %d\",\"set_by\":\"root\",\"source\":\"admin\","
                  "\"count\":%d,\"nodes\":\"n[%d-%d]\",\"since\":\"2026-12-24T07:00:00Z\"}",
                  state, reason, count, first, first + count - 1);
    struct cms_row row = { .json = buffer_span(&line) };
    node_summary_add(summary, &row);
    row_release(&row);
    buffer_release(&line);
}

static size_t summarize(bool whole, struct output *output)
{
    struct node_summary summary = { .whole = whole };
    size_t lines = 0;

    add_group(&summary, "up", 1001, 9000, 0);
    for (int i = 0; i < 450; i++)
        add_group(&summary, "drain", 1 + 2 * i, 2, i);
    add_group(&summary, "drain", 901, 90, 999);
    add_group(&summary, "down", 991, 10, 0);
    node_summary_finish(&summary, output);
    for (const char *c = buffer_text(&output->text); *c; c++)
        lines += *c == '\n';
    return lines;
}

static void many_reasons_fit_a_screen_and_every_node_is_counted(void **unused)
{
    struct output output = { .fd = OUTPUT_KEEP };

    (void)unused;
    assert_int_equal(summarize(false, &output), 23);
    assert_true(span_starts_with(buffer_span(&output.text),
                                 "10,000 nodes: 10 down, 990 drain, 9,000 up\n\n"
                                 "STATE  COUNT  SINCE                BY    NODES          REASON\n"
                                 "down      10  2026-12-24 07:00:00  root  n[991-1000]    fault\\x1b 0\n"
                                 "drain     90  2026-12-24 07:00:00  root  n[901-990]     fault\\x1b 999\n"));
    assert_non_null(
        strstr(buffer_text(&output.text),
               "drain    870  2026-12-24 07:00:00  -     n[31-900]      (435 other reasons)\nup     9,000"));
    buffer_clear(&output.text);
    assert_int_equal(summarize(true, &output), 3 + 453);
    buffer_release(&output.text);
}

static void assert_post_mortem(const char *json, const char *expected)
{
    struct output output = { .fd = OUTPUT_KEEP };
    struct cms_row job = { .json = span_of(json) };

    post_mortem_show(&job, &output);
    assert_string_equal(buffer_text(&output.text), expected);
    row_release(&job);
    buffer_release(&output.text);
}

static void a_post_mortem_marks_and_quotes_the_first_failure(void **unused)
{
    (void)unused;
    assert_post_mortem(
        "{\"id\":\"4127\",\"name\":\"ocean\",\"user\":\"u1\",\"account\":\"geo\",\"state\":\"FAILED\",\"exit_"
        "code\":3,"
        "\"submit\":\"2026-12-24T06:59:00Z\",\"start\":\"2026-12-24T07:00:00Z\",\"end\":\"2026-12-24T07:30:"
        "00Z\","
        "\"nodes\":\"n[1-64]\",\"node_count\":64,\"exec_host\":\"n1\",\"scheduler\":\"slurm\",\"events\":["
        "{\"kind\":\"warning\",\"time\":\"2026-12-24T07:00:05Z\",\"host\":\"n2\",\"program\":\"ntpd\","
        "\"message\":\"no peers\",\"count\":1200,\"nodes\":\"n[2-9]\",\"last\":\"2026-12-24T07:02:05Z\"},"
        "{\"kind\":\"hardware\",\"time\":\"2026-12-24T07:29:00Z\",\"host\":\"n17\",\"cname\":\"c0-0c0s4n1\","
        "\"program\":\"kernel\",\"type\":\"kernel.oom\",\"message\":\"Killed "
        "\\u001b[2J\",\"first_failure\":true}]}",
        "Job 4127 (ocean): FAILED, exit code 3\n"
        "  user         u1, account geo\n"
        "  nodes        n[1-64] (64 nodes), launched from n1\n"
        "  submitted    2026-12-24 06:59:00\n"
        "  started      2026-12-24 07:00:00, after waiting 1m\n"
        "  ended        2026-12-24 07:30:00, after running 30m\n"
        "  scheduler    slurm\n\n"
        "    TIME                 AFTER  KIND      NODES   EVENT\n"
        "    2026-12-24 07:00:05    +5s  warning   n[2-9]  ntpd: no peers  (1,200 times in 2m)\n"
        "=>  2026-12-24 07:29:00   +29m  hardware  n17     kernel: Killed \\x1b[2J\n\n"
        "First failure on n17/c0-0c0s4n1, 29m after the start and 1m before the end (kernel.oom):\n"
        "  Killed \\x1b[2J\n");
    assert_post_mortem("{\"id\":\"9\",\"events\":[]}",
                       "Job 9: state unknown\n\nNo failure was logged on its nodes.\n");
}

#define MILESTONE(type, clock, more)                                                                         \
    "{\"kind\":\"job\",\"job\":\"7\",\"type\":\"job." type "\",\"time\":\"2026-12-24T" clock "Z\"" more "}"

static void a_milestone_is_told_once_and_only_of_this_run(void **unused)
{
    static const char *const events[] = {
        MILESTONE("end", "06:59:00", ""),
        MILESTONE("start", "07:00:00.5", ""),
        MILESTONE("end", "07:00:03", ",\"fields\":{\"start\":\"2026-12-24T06:00:00Z\"}"),
        MILESTONE("start", "07:00:08", ""),
        MILESTONE("end", "07:09:00", ",\"fields\":{\"step\":\"0\",\"state\":\"CANCELLED\"}"),
        MILESTONE("end", "07:10:00", ",\"fields\":{\"state\":\"FAILED\"}"),
        MILESTONE("end", "07:10:07", ""),
    };
    struct buffer json = { 0 };

    (void)unused;
    buffer_add_text(&json, "{\"id\":\"7\",\"state\":\"TIMEOUT\",\"start\":\"2026-12-24T07:00:00Z\","
                           "\"end\":\"2026-12-24T07:10:00Z\",\"events\":[");
    for (size_t i = 0; i < ARRAY_SIZE(events); i++)
        buffer_printf(&json, "%s%s", events[i], i + 1 < ARRAY_SIZE(events) ? "," : "]}");
    assert_post_mortem(buffer_text(&json),
                       "Job 7: TIMEOUT\n"
                       "  started      2026-12-24 07:00:00\n"
                       "  ended        2026-12-24 07:10:00, after running 10m\n\n"
                       "  TIME                 AFTER  KIND  NODES  EVENT\n"
                       "  2026-12-24 07:00:00    +0s  job   -      started\n"
                       "  2026-12-24 07:09:00    +9m  job   -      step 0 ended: CANCELLED\n"
                       "  2026-12-24 07:10:00   +10m  job   -      ended: TIMEOUT\n\n"
                       "No failure was logged on its nodes.\n");
    buffer_release(&json);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_node_set_is_cut_between_names),
        cmocka_unit_test(many_reasons_fit_a_screen_and_every_node_is_counted),
        cmocka_unit_test(a_post_mortem_marks_and_quotes_the_first_failure),
        cmocka_unit_test(a_milestone_is_told_once_and_only_of_this_run),
    };

    setenv("TZ", "UTC", 1);
    tzset();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
