/* Each kind of rule, and each thing that keeps one from firing. */
#include "rule_fixture.h"

#include "common/take.h"

#include <errno.h>

/* A script is "SECOND HOST MESSAGE" items with commas between them. A host with a ? first is untrusted, and a
 * bare second advances the clock. */
static void play(struct rig *rig, const char *script)
{
    for (struct span rest = span_of(script); rest.len; take_char(&rest, ',')) {
        struct span item = span_trim(take_until(&rest, ','));
        int second = 0;
        assert_true(take_number(&item, 1, 9, &second));
        struct record record = line_at(second, NULL, NULL);
        if (!take_spaces(&item)) {
            rig_advance(rig, second);
            continue;
        }
        record.trusted = !take_char(&item, '?');
        record.host = take_until(&item, ' ');
        record.message = span_trim(item);
        rig_feed(rig, record);
    }
}

static void expect(struct rig *rig, const char *script, const char *transcript)
{
    play(rig, script);
    assert_string_equal(buffer_text(&rig->transcript), transcript);
    buffer_clear(&rig->transcript);
}

#define RULE(settings) "{ name = \"r\"; match = { text = \"A\"; }; " settings " }"
#define PER_HOST(settings) RULE("per = \"host\"; " settings)
#define DRAINS "actions = { state = \"drain\"; }; "
#define CAUSE "{ name = \"cause\"; match = { text = \"C\"; }; suppress = 1000; }"

static const struct story {
    const char *name, *rules, *script, *transcript;
} stories[] = {
    { "every match fires", RULE(""), "1 n1 A, 2 n2 B, 3 x A", "1 r n1; 3 r x; " },
    { "a window slides, excludes its far end and starts anew",
      PER_HOST("threshold = { count = 3; within = 10; };"),
      "0 n1 A, 5 n1 A, 6 n2 A, 10 n1 A, 14 n1 A, 15 n1 A, 16 n1 A", "14 r n1 x3; " },
    { "all names of a node are one key", PER_HOST("threshold = { count = 3; within = 10; };"),
      "0 n1 A, 1 N1.example.org A, 2 c0-0c0s0n1 A", "2 r n1 x3; " },
    { "distinct nodes of a chassis",
      RULE("per = \"chassis\"; threshold = { count = 7; within = 60; distinct = \"host\"; };"),
      "0 n1 A, 1 n2 A, 1 n2 A, 2 n3 A, 3 n4 A, 4 n9 A, 5 x A, 6 n5 A, 50 n1 A, 55 n6 A, 60 n7 A",
      "60 r n[1-7] x7; " },
    { "a pair counts from its latest first", PER_HOST("then = { match = { text = \"B\"; }; within = 10; };"),
      "0 n1 B, 1 n1 A, 1 n2 A, 8 n1 A, 11 n2 B, 17 n1 B, 17 n1 B", "17 r n1 x2; " },
    { "a missing follow-up counts from its earliest",
      PER_HOST("missing = { match = { text = \"B\"; }; within = 10; };"),
      "0 n1 A, 0 n2 A, 5 n1 A, 9 n2 B, 10 n1 B, 99", "10 r n1; " },
    { "a silence fires once, and the next match ends it", PER_HOST("silence = 10; recovery = { };"),
      "0 n1 A, 0 n2 A, 9 n2 A, 15 n2 A, 50 n1 A, 55", "10 r n1; 25 r n2; 50 r n1 recovered; " },
    { "a silence without a key starts at once", RULE("silence = 10;"), "30 n1 A, 99", "10 r -; 40 r n1; " },
    { "a node that its silence made suspect recovers",
      PER_HOST("silence = 10; node_state = \"up\"; actions = { state = \"suspect\"; };"
               "recovery = { actions = { clear = true; }; };"),
      "0 n1 A, 20 n1 A, 35", "10 r n1; 20 r n1 recovered; 30 r n1; " },
    { "a calendar",
      "{ name = \"r\"; calendar = \"30 1 * * tue,thu\"; zone = \"Europe/Paris\"; max_age = \"7d\"; }",
      "604800", "88200 r -; 261000 r -; " },
    { "recovery waits for a calm span", PER_HOST("recovery = { below = 2; within = 10; };"),
      "0 n1 A, 4 n1 A, 8 n1 A, 20 n1 A", "0 r n1; 14 r n1 recovered; 20 r n1; " },
    { "a drained node's lines keep it from recovering",
      PER_HOST(DRAINS "node_state = \"up\"; recovery = { within = 10; };"), "0 n1 A, 9 n1 A, 99",
      "0 r n1; 19 r n1 recovered; " },
    { "suppression is per key", PER_HOST("suppress = 10;"), "0 n1 A, 9 n1 A, 9 n2 A, 10 n1 A",
      "0 r n1; 9 r n2; 10 r n1; " },
    { "a cause inhibits its chassis, even while it is suppressed",
      RULE("inhibit = { by = \"cause\"; same = \"chassis\"; for = 10; };") "," CAUSE,
      "0 n1 A C, 1 n9 A, 9 n2 A, 10 n2 A, 20 n3 C, 21 n2 A", "0 cause n1; 1 r n9; 10 r n2; " },
    { "a symptom waits for its cause", CAUSE "," RULE("inhibit = { by = \"cause\"; for = 2; wait = 5; };"),
      "0 n1 A, 1 n2 A, 5 n3 C, 6 n4 A, 7 n5 A, 99", "5 r n1; 5 cause n3; 12 r n5; " },
    { "a forged cause does not keep a node in service",
      CAUSE "," RULE(DRAINS "inhibit = { by = \"cause\"; };"), "0 ?n1 C, 1 n2 A", "0 cause n1; 1 r n2; " },
    { "a limit counts gathered notices", RULE("gather = 5; limit = { count = 1; within = 60; };"),
      "0 n1 A, 1 n2 A, 4 n3 A, 5 n4 A, 6 n5 A, 99", "5 r n[1-3] x3 gathered3; 5 trigger.limit; " },
    { "a drain is not gathered", RULE(DRAINS "gather = 5;"), "0 n1 A, 1 n2 A, 9",
      "0 r n1; 1 r n2; 5 r n[1-2] x2 gathered2; " },
    { "recoveries are gathered too", PER_HOST("gather = 5; recovery = { within = 10; };"),
      "0 n1 A, 1 n2 A, 99", "5 r n[1-2] x2 gathered2; 15 r n[1-2] x2 recovered gathered2; " },
    { "an escalation repeats its last step, and starts over",
      PER_HOST("escalate = { within = 10; steps = ( { log = \"1\"; }, { log = \"2\"; } ); };"),
      "0 n1 A, 9 n1 A, 10 n2 A, 18 n1 A, 28 n1 A",
      "0 r n1 step1; 9 r n1 step2; 10 r n2 step1; 18 r n1 step2; 28 r n1 step1; " },
    { "a limit slides, and is announced once", RULE("limit = { count = 2; within = 10; };"),
      "0 n1 A, 5 n2 A, 6 n3 A, 9 n4 A, 10 n5 A, 11 n6 A", "0 r n1; 5 r n2; 6 trigger.limit; 10 r n5; " },
    { "the site's cap counts nodes, and is announced again after there was room",
      RULE(DRAINS) ", { name = \"fix\"; match = { text = \"F\"; }; actions = { clear = \"r\"; }; }",
      "0 n1 A, 0 n2 A, 0 n3 A, 0 n4 A, 1 n5 A, 2 n6 A, 3 n1 A, 4 n1 F, 5 n7 A, 6 n8 A",
      "0 r n1; 0 r n2; 0 r n3; 0 r n4; 1 trigger.site_limit; 3 r n1; 4 fix n1; 5 r n7; 6 "
      "trigger.site_limit; " },
    { "a forged line changes no node", RULE(DRAINS), "0 ?n1 A, 1 n2 A", "1 r n2; " },
    { "unless that is allowed", RULE(DRAINS "allow_untrusted = true;"), "0 ?n1 A", "0 r n1; " },
    { "a node's type and state", RULE(DRAINS "node_type = \"compute\"; node_state = \"up\";"),
      "0 n0 A, 1 x A, 2 n1 A, 3 n1 A", "2 r n1; " },
    { "the least recently used key is forgotten", PER_HOST("suppress = 99; max_keys = 2;"),
      "0 n1 A, 1 n2 A, 2 n1 A, 3 n3 A, 4 n1 A, 5 n2 A",
      "0 r n1; 1 r n2; 3 trigger.key_limit; 3 r n3; 5 r n2; " },
    { "a disabled rule", RULE("enabled = false;"), "0 n1 A", "" },
    { "a node set takes places", "{ name = \"r\"; match = { nodes = \"c1-0\"; }; }", "0 n7 A, 1 n8 A",
      "1 r n8; " },
    { "a runaway regex is cut off and reported", "{ name = \"r\"; match = { regex = \"^(a+)+$\"; }; }",
      "0 n1 aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!, 1 n1 aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!, 2 n2 "
      "aa",
      "0 trigger.regex_limit; 2 r n2; " },
};

static void story_holds(void **state)
{
    const struct story *story = *state;
    struct rig rig;

    /* Also with a clock that keeps being set back, by whole weeks for the calendar's sake. */
    for (int weeks = 0; weeks < 2; weeks++) {
        rig_start(&rig, ENGINE_LIVE, story->rules);
        rig.jolt = USEC_PER_DAY * 7 * weeks;
        expect(&rig, story->script, story->transcript);
        rig_stop(&rig);
    }
}

static void values_are_escaped_for_their_place(void **unused)
{
    struct rig rig;

    (void)unused;
    rig_start(
        &rig, ENGINE_LIVE,
        "{ name = \"r\"; match = { regex = \"job (?<id>\\d+) on (?<where>\\S+)\"; }; node = \"${where}\";"
        "  then = { match = { regex = \"(?s)(?<where>\\S+) says (?<words>.*)\"; }; within = 9; };"
        "  actions = ( { mail = \"a@b\"; subject = \"${id} ${words}\"; },"
        "              { webhook = \"https://u:secret@h/secret/${words}\"; },"
        "              { log = \"${first.host} ${host} ${node} ${slot} ${count} $${x}\"; } ); }");
    expect(&rig, "0 n0 job 7 on n5, 1 n1 n5 says ${host}\r\nBcc: x", "1 r n5 x2; ");
    assert_string_equal(buffer_text(&rig.does), "mail a@b: 7 ${host}\\x0d\\x0aBcc: x\n"
                                                "webhook https://h\n"
                                                "log n0 n1 n5 c0-0c0s1 2 ${x}");
    rig_stop(&rig);
}

static void a_node_is_never_a_set(void **unused)
{
    struct rig rig;

    (void)unused;
    rig_start(&rig, ENGINE_LIVE, RULE(DRAINS));
    play(&rig, "0 n[1-3] A");
    assert_int_equal(rig_nodes_out(rig.cluster), 0);
    play(&rig, "0 n1 A");
    assert_int_equal(rig_nodes_out(rig.cluster), 1);
    rig_stop(&rig);
}

static void marks_stop_loops_and_keep_distrust(void **unused)
{
    static const char *const marks[] = { "{\"trigger_depth\":\"3\"}", "{\"trigger_untrusted\":\"true\"}",
                                         "{\"trigger_depth\":\"2\"}" };
    struct rig rig;

    (void)unused;
    rig_start(&rig, ENGINE_LIVE, "{ name = \"r\"; match = { source = \"trigger\"; }; " DRAINS "}," CAUSE);
    for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
        struct record record = line_at((int64_t)i, "n1", "C");
        record.source = SOURCE_TRIGGER;
        record.fields = span_of(marks[i]);
        rig_feed(&rig, record);
    }
    expect(&rig, "", "2 r n1; ");
    assert_non_null(strstr(buffer_text(&rig.records), "\"trigger_depth\":\"3\""));
    rig_stop(&rig);
}

static void imported_and_old_records_run_nothing(void **unused)
{
    struct record record = line_at(1, "n1", "A");
    struct rig rig;

    (void)unused;
    rig_start(&rig, ENGINE_LIVE, RULE("max_age = 60; suppress = 999;"));
    engine_feed(rig.engine, &record, record.received + 61 * USEC_PER_SEC);
    record.imported = true;
    rig_feed(&rig, record);
    expect(&rig, "2 n2 A", "1 trigger.stale; 2 r n2; ");
    rig_stop(&rig);
}

static void the_wait_at_a_relay_counts_towards_the_age(void **unused)
{
    struct record record = line_at(1, "n1", "A");
    struct rig rig;

    (void)unused;
    rig_start(&rig, ENGINE_LIVE, RULE("max_age = 120;"));
    record.fields = span_of("{\"delay_minutes\":\"3\"}");
    rig_feed(&rig, record);
    record.fields = span_of("{\"delay_minutes\":\"2\"}");
    record.host = span_of("n3");
    rig_feed(&rig, record);
    expect(&rig, "2 n2 A", "1 trigger.stale; 1 r n3; 2 r n2; ");
    rig_stop(&rig);
}

static void mutes_end_and_survive_an_edit(void **unused)
{
    struct buffer muted = { 0 };
    struct rig rig;

    (void)unused;
    rig_start(&rig, ENGINE_LIVE, RULE(""));
    assert_int_equal(engine_mute(rig.engine, "other", NULL, 1, NULL), -1);
    assert_int_equal(errno, ENOENT);
    assert_int_equal(engine_mute(rig.engine, "r", "n[1", 1, NULL), -1);
    assert_int_equal(engine_mute(rig.engine, "r", "c0-0c0s0,x", START + 20 * USEC_PER_SEC, NULL), 0);
    assert_int_equal(engine_mute(rig.engine, "r", NULL, START + 10 * USEC_PER_SEC, NULL), 0);
    rig_reload(&rig, PER_HOST(""));
    expect(&rig, "9 n9 A, 10 n9 A, 11 n1 A, 12 x A", "10 r n9; ");
    assert_int_equal(engine_status(rig.engine, 0, START, &muted).counters[COUNT_MUTED], 3);
    assert_string_equal(buffer_text(&muted), "n[0-3],x");
    assert_int_equal(engine_mute(rig.engine, "r", "n2", 0, NULL), 0);
    expect(&rig, "13 n2 A, 19 n1 A, 20 n1 A", "13 r n2; 20 r n1; ");
    buffer_release(&muted);
    rig_stop(&rig);
}

static void a_muted_silence_is_tried_again(void **unused)
{
    struct rig rig;

    (void)unused;
    rig_start(&rig, ENGINE_LIVE, PER_HOST("silence = 10;"));
    assert_int_equal(engine_mute(rig.engine, "r", NULL, START + 25 * USEC_PER_SEC, NULL), 0);
    expect(&rig, "0 n1 A, 99", "30 r n1; ");
    rig_stop(&rig);
}

static void an_edit_keeps_caps_and_only_windows_that_still_fit(void **unused)
{
#define COUNTS(count) "threshold = { count = " #count "; within = 99; }; limit = { count = 2; within = 99; };"
    struct rig rig;

    (void)unused;
    rig_start(&rig, ENGINE_LIVE, PER_HOST(COUNTS(3) "suppress = 50;"));
    play(&rig, "0 n1 A, 0 n1 A, 0 n2 A, 0 n2 A");
    rig_reload(&rig, CAUSE "," PER_HOST(COUNTS(3) "suppress = 60; actions = { log = \"x\"; };"));
    expect(&rig, "1 n1 A", "1 r n1 x3; ");
    rig_reload(&rig, PER_HOST(COUNTS(2) "suppress = 60;"));
    expect(&rig, "2 n2 A, 3 n1 A, 3 n1 A, 4 n2 A, 5 n3 A, 5 n3 A", "4 r n2 x2; 5 trigger.limit; ");
    rig_stop(&rig);
}

static void a_held_forgery_does_not_drain_after_an_edit(void **unused)
{
#define WAITS "inhibit = { by = \"cause\"; wait = 5; };"
    struct rig rig;

    (void)unused;
    rig_start(&rig, ENGINE_LIVE, CAUSE "," RULE(WAITS));
    play(&rig, "0 ?n1 A, 1 n2 A");
    rig_reload(&rig, CAUSE "," RULE(WAITS DRAINS));
    expect(&rig, "9", "6 r n2; ");
    rig_stop(&rig);
}

static void a_storm_stays_inside_its_caps_across_restarts(void **unused)
{
    struct buffer unmuted = { 0 };
    struct rig rig;
    char host[16];

    (void)unused;
    rig_start(&rig, ENGINE_LIVE, PER_HOST("suppress = \"1h\";"));
    for (int i = 0; i < 100000; i++) {
        snprintf(host, sizeof(host), "n%d", i % 4000);
        rig_feed(&rig, line_at(i / 1000, host, "A"));
        if (i % 9973 == 50)
            rig_reload(&rig, NULL);
    }
    struct rule_status status = engine_status(rig.engine, 0, START, &unmuted);
    assert_int_equal(status.counters[COUNT_FIRED], 100);
    assert_int_equal(status.counters[COUNT_SUPPRESSED], 2400);
    assert_int_equal(status.counters[COUNT_LIMITED], 97500);
    assert_int_equal(status.keys, 100);
    rig_advance(&rig, 3600);
    assert_int_equal(engine_status(rig.engine, 0, START, &unmuted).keys, 0);
    assert_int_equal(engine_next_deadline(rig.engine), ENGINE_NEVER);
    buffer_release(&unmuted);
    rig_stop(&rig);
}

/* No single start of the match reaches PCRE2's limit, which it counts for each start anew. */
static void a_regex_that_is_slow_at_every_start_is_cut_off(void **unused)
{
    struct buffer line = { 0 };
    struct rig rig;

    (void)unused;
    while (buffer_len(&line) < 60000)
        buffer_add_text(&line, "aaaaaaaaaaaaaaa!");
    rig_start(&rig, ENGINE_LIVE,
              "{ name = \"r\"; match = { regex = \"(a+)+$\"; }; },"
              "{ name = \"long\"; match = { regex = \"(?<first>a+)!.*?Z\"; }; actions = { log = "
              "\"${first}\"; }; }");
    buffer_add_text(&line, "Z");
    rig_feed(&rig, line_at(0, "n1", buffer_text(&line)));
    expect(&rig, "", "0 trigger.regex_limit; 0 long n1; ");
    assert_string_equal(buffer_text(&rig.does), "log aaaaaaaaaaaaaaa");
    buffer_release(&line);
    rig_stop(&rig);
}

static void a_regex_that_only_scans_again_and_again_is_cut_off(void **unused)
{
    static char line[60000];
    struct rig rig;

    (void)unused;
    memset(line, 'a', sizeof(line) - 1);
    rig_start(&rig, ENGINE_LIVE, "{ name = \"r\"; match = { regex = \"x?[a-z]*\\s?[0-9]\"; }; }");
    rig_feed(&rig, line_at(0, "n1", line));
    expect(&rig, "", "0 trigger.regex_limit; ");
    rig_stop(&rig);
}

static void forged_lines_do_not_make_a_rule_skip_trusted_ones(void **unused)
{
    struct rig rig;

    (void)unused;
    rig_start(&rig, ENGINE_LIVE, "{ name = \"r\"; match = { regex = \"^(a+)+$\"; }; " DRAINS "}");
    for (int i = 0; i < 200; i++)
        play(&rig, "0 ?n1 aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!");
    expect(&rig, "0 n2 aa", "0 r n2; ");
    rig_stop(&rig);
}

static void a_firing_saves_little_however_large_the_windows(void **unused)
{
    struct buffer saved = { 0 };
    struct rig rig;

    (void)unused;
    rig_start(&rig, ENGINE_LIVE, PER_HOST("threshold = { count = 99999; within = 99; };") "," CAUSE);
    for (int i = 0; i < 20000; i++) {
        char host[16];
        snprintf(host, sizeof(host), "h%d", i);
        rig_feed(&rig, line_at(0, host, "A"));
        rig_feed(&rig, line_at(0, "n1", "A"));
    }
    engine_save(rig.engine, &saved);
    assert_true(buffer_len(&saved) > 1 << 20);
    buffer_clear(&saved);
    expect(&rig, "1 n1 A, 1 n1 C", "1 cause n1; ");
    engine_save_changes(rig.engine, &saved);
    assert_in_range(buffer_len(&saved), 1, 1000);
    buffer_release(&saved);
    rig_stop(&rig);
}

static void an_outage_is_no_silence_no_missing_line_and_no_recovery(void **unused)
{
    static const char *const cases[][2] = {
        { PER_HOST("silence = 10;"), "110 r n2; 115 r n1; " },
        { PER_HOST("missing = { match = { text = \"B\"; }; within = 10; };"), "110 r n1; 110 r n2; " },
        { PER_HOST("recovery = { within = 10; };"),
          "0 r n1; 1 r n2; 110 r n2 recovered; 115 r n1 recovered; " },
    };
    struct rig rig;

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        rig_start(&rig, ENGINE_LIVE, cases[i][0]);
        play(&rig, "0 n1 A, 1 n2 A");
        engine_excuse_outage(rig.engine, START + 100 * USEC_PER_SEC);
        expect(&rig, "105 n1 A, 200", cases[i][1]);
        rig_stop(&rig);
    }
}

static void a_silence_in_an_old_backlog_runs_nothing(void **unused)
{
    struct rig rig;

    (void)unused;
    rig_start(&rig, ENGINE_LIVE, RULE("silence = 10;"));
    engine_advance_to(rig.engine, START + 10 * USEC_PER_SEC, START + USEC_PER_DAY);
    expect(&rig, "", "10 trigger.stale; ");
    rig_stop(&rig);
}

int main(void)
{
    static const struct CMUnitTest others[] = {
        cmocka_unit_test(values_are_escaped_for_their_place),
        cmocka_unit_test(a_node_is_never_a_set),
        cmocka_unit_test(marks_stop_loops_and_keep_distrust),
        cmocka_unit_test(imported_and_old_records_run_nothing),
        cmocka_unit_test(the_wait_at_a_relay_counts_towards_the_age),
        cmocka_unit_test(mutes_end_and_survive_an_edit),
        cmocka_unit_test(a_muted_silence_is_tried_again),
        cmocka_unit_test(an_edit_keeps_caps_and_only_windows_that_still_fit),
        cmocka_unit_test(a_held_forgery_does_not_drain_after_an_edit),
        cmocka_unit_test(a_storm_stays_inside_its_caps_across_restarts),
        cmocka_unit_test(a_regex_that_is_slow_at_every_start_is_cut_off),
        cmocka_unit_test(a_regex_that_only_scans_again_and_again_is_cut_off),
        cmocka_unit_test(a_firing_saves_little_however_large_the_windows),
        cmocka_unit_test(an_outage_is_no_silence_no_missing_line_and_no_recovery),
        cmocka_unit_test(a_silence_in_an_old_backlog_runs_nothing),
        cmocka_unit_test(forged_lines_do_not_make_a_rule_skip_trusted_ones),
    };
    struct CMUnitTest tests[ARRAY_SIZE(stories) + ARRAY_SIZE(others)];

    for (size_t i = 0; i < ARRAY_SIZE(stories); i++)
        tests[i] = (struct CMUnitTest){ stories[i].name, story_holds, NULL, NULL, (void *)&stories[i] };
    memcpy(tests + ARRAY_SIZE(stories), others, sizeof(others));
    return cmocka_run_group_tests(tests, workdir_enter, workdir_leave);
}
