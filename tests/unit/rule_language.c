/* What a rule file's writer is told, and the times of calendars. */
#include "rule_fixture.h"

#include "common/timestamp.h"
#include "triggers/language/schedule.h"

#include <sys/stat.h>

/* The settings are on line 2. */
#define RULE(settings) "{ name = \"r\"; match = { };\n" settings " }"
#define ACTION(settings) RULE("actions = ( { " settings " } );")

static void assert_on_line_two(const char *said, const char *cause)
{
    if (!strstr(said, "rules.conf:2: ") || !strstr(said, cause))
        fail_msg("\"%s\" lacks line 2 or \"%s\"", said, cause);
}

static void mistakes_are_named_with_their_line(void **unused)
{
    static const char *const cases[][2] = {
        { RULE("supress = \"1h\";"), "did you mean 'suppress'" },
        { RULE("suppress = \"soon\";"), "soon" },
        { RULE("threshold = { count = 2; };"), "needs 'within'" },
        { RULE("threshold = { count = 0; within = 1; };"), "count" },
        { RULE("threshold = { count = 1; }; silence = 1;"), "both 'threshold' and 'silence'" },
        { RULE("per = \"hots\";"), "did you mean 'host'" },
        { RULE("per = \"${host}\";"), "bare name" },
        { RULE("per = \"nodes\";"), "did you mean 'node'" },
        { RULE("node_state = \"dwon\";"), "dwon" },
        { RULE("inhibit = { by = \"r\"; };"), "cannot inhibit itself" },
        { RULE("inhibit = { by = \"nobody\"; };"), "no rule 'nobody'" },
        { RULE("then = { match = { regex = \"(\"; }; within = 1; };"), "bad regex" },
        { RULE("then = { match = { text = \"\"; }; within = 1; };"), "'text' is empty" },
        { RULE("then = { match = { nodes = \"n[1\"; }; within = 1; };"), "n[1" },
        { RULE("}, { name = \"r\"; match = { };"), "is taken by" },
        { "\n{ name = \"r\"; }", "'match' is missing" },
        { "\n{ name = \"a b\"; match = { }; }", "'name' takes" },
        { "\n{ name = \"r\"; calendar = \"0 24 * * *\"; }", "bad hour '24'" },
        { "\n{ name = \"r\"; calendar = \"0 0 30 feb *\"; }", "no month has that day" },
        { "\n{ name = \"r\"; calendar = \"@daily\"; actions = { clear = true; }; }", "needs 'node'" },
        { ACTION("exce = \"/bin/true\";"), "did you mean 'exec'" },
        { ACTION("exec = \"/bin/${host}\";"), "in its program" },
        { ACTION("state = \"drain\"; log = \"x\";"), "two actions" },
        { ACTION("log = \"${message\";"), "lacks its '}'" },
        { ACTION("log = \"x\"; fields = { trigger_depth = \"0\"; };"), "set by cms" },
        { ACTION("log = \"x\"; fields = { firing = \"0\"; };"), "set by cms" },
        { "\n{ name = \"r\"; match = { regex = \"x\"; word = true; }; }", "'word' is for texts" },
        { "\n{ name = \"r\"; match = { regex = \"(?<host>n.)\"; }; actions = { state = \"drain\"; }; }",
          "node = \"${host}\"" },
        { "\n{ name = \"r\"; match = { regex = \"(?<node>n.)\"; }; actions = { clear = true; }; }",
          "node = \"${node}\"" },
        { ACTION("mail = \"-oQ/tmp\";"), "bare addresses" },
        { ACTION("webhook = \"http://${host}/x\";"), "needs a host" },
        { ACTION("webhook = \"file:///x\";"), "http://" },
        { ACTION("log = \"x\"; when = \"later\";"), "job_end" },
    };
    struct cms_error err;

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        if (load_rules(cases[i][0], &err))
            fail_msg("%s was taken", cases[i][0]);
        assert_on_line_two(err.text, cases[i][1]);
    }
}

static void likely_mistakes_get_a_warning(void **unused)
{
    static const char *const cases[][2] = {
        { ACTION("exec = [ \"/bin/sh\", \"-c\", \"echo ${message}\" ];"), "as code" },
        { ACTION("exec = \"/bin/echo hello\";"), "no shell splits it" },
        { "\n{ name = \"r\"; match = { type = \"node.state\"; }; }", "source = \"state\"" },
        { "\n{ name = \"r\"; match = { type = \"a, node.note\"; }; }", "source = \"state\"" },
        { "\n{ name = \"r\"; match = { regex = \"(?<node>n.)\"; }; node = \"${node}\"; actions = { clear = "
          "true; }; }",
          NULL },
        { "\n{ name = \"r\"; match = { }; suppress = 9; actions = { state = \"drain\"; }; }", "per = " },
        { ACTION("exec = [ \"/bin/sh\", \"-c\", \"echo $1\", \"sh\", \"${message}\" ];"), NULL },
    };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct rules *rules = load_rules(cases[i][0], NULL);
        assert_non_null(rules);
        if (cases[i][1])
            assert_on_line_two(rules_warnings(rules), cases[i][1]);
        else
            assert_string_equal(rules_warnings(rules), "");
        rules_destroy(rules);
    }
}

static void a_folder_gives_its_conf_files_and_one_cap(void **unused)
{
    static const struct {
        const char *text;
        size_t nodes, cap;
    } caps[] = { { "", 4000, 400 },
                 { "", 3, 1 },
                 { "max_nodes_out = \"2.5%\";", 200, 5 },
                 { "max_nodes_out = 0;", 200, 0 } };

    (void)unused;
    assert_int_equal(mkdir("folder", 0700), 0);
    workdir_write("folder/b.conf", span_of("\xef\xbb\xbftriggers = (\r\n" RULE("") ");"));
    workdir_write("folder/b.conf~", span_of("no rules"));
    for (size_t i = 0; i < ARRAY_SIZE(caps); i++) {
        workdir_write("folder/a.conf", span_of(caps[i].text));
        struct rules *rules = rules_load((const char *[]){ "folder" }, 1, NULL);
        assert_non_null(rules);
        assert_int_equal(rules_count(rules), 1);
        assert_int_equal(rules_max_nodes_out(rules, caps[i].nodes), caps[i].cap);
        rules_destroy(rules);
    }
}

static void add_value(struct buffer *out, const struct value_name *name, const void *value)
{
    (void)name;
    buffer_add_span(out, *(const struct span *)value);
}

static void no_value_breaks_json_a_header_or_a_url(void **unused)
{
    struct rules *rules = load_rules(ACTION("webhook = \"http://h/${message}\"; headers = \"X: ${message}\";"
                                            "body = { a = ( 1, \"<${message}>\" ); };"),
                                     NULL);
    const struct action *action = rules_get(rules, 0)->actions.items;
    const struct template *templates[] = { action->webhook.body, action->webhook.headers[0].value,
                                           action->webhook.url };
    static const char alphabet[] = "\"\\\r\n\0/?#@ a\xc3\xa9\xff${}";
    uint64_t seed = 1;

    (void)unused;
    for (int round = 0; round < 2000; round++) {
        struct buffer texts[ARRAY_SIZE(templates)] = { 0 };
        char bytes[12];
        for (size_t i = 0; i < sizeof(bytes); i++)
            bytes[i] = alphabet[random_below(&seed, sizeof(alphabet) - 1)];
        for (size_t i = 0; i < ARRAY_SIZE(templates); i++)
            template_expand(templates[i], add_value, &(struct span){ bytes, sizeof(bytes) }, &texts[i]);
        json_t *body = json_loads(buffer_text(&texts[0]), JSON_ALLOW_NUL, NULL);
        assert_int_equal(json_object_size(body), 1);
        assert_int_equal(json_array_size(json_object_get(body, "a")), 2);
        assert_int_equal(strcspn(buffer_text(&texts[1]), "\r\n"), buffer_len(&texts[1]));
        assert_int_equal(strcspn(buffer_text(&texts[2]) + strlen("http://h/"), "\r\n/?#@ \""),
                         buffer_len(&texts[2]) - strlen("http://h/"));
        json_decref(body);
        for (size_t i = 0; i < ARRAY_SIZE(templates); i++)
            buffer_release(&texts[i]);
    }
    rules_destroy(rules);
}

static void calendars_follow_cron_and_the_clocks(void **unused)
{
    static const char *const cases[][3] = {
        { "*/20 6-7 * * mon-fri", "2030-01-04T06:40:00Z", "2030-01-07T05:00:00Z" },
        { "0 0 13 * fri", "2030-01-11T12:00:00Z", "2030-01-12T23:00:00Z" },
        { "0 12 29 2 *", "2030-01-01T00:00:00Z", "2032-02-29T11:00:00Z" },
        { "@weekly", "2030-01-07T00:00:00Z", "2030-01-12T23:00:00Z" },
        { "30 2 * * *", "2030-03-30T12:00:00Z", "2030-03-31T01:30:00Z" }, /* skipped */
        { "30 2 * * *", "2030-10-26T12:00:00Z", "2030-10-27T00:30:00Z" }, /* repeated */
        { "30 2 * * *", "2030-10-27T00:30:00Z", "2030-10-28T01:30:00Z" },
    };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct schedule *schedule = schedule_create(cases[i][0], zone_open("Europe/Paris", NULL), NULL);
        struct buffer next = { 0 };
        int64_t after = 0;
        assert_true(timestamp_parse_rfc3339(span_of(cases[i][1]), NULL, &after));
        timestamp_add_seconds(&next, schedule_next(schedule, after));
        assert_string_equal(buffer_text(&next), cases[i][2]);
        buffer_release(&next);
        schedule_destroy(schedule);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_are_named_with_their_line),
        cmocka_unit_test(likely_mistakes_get_a_warning),
        cmocka_unit_test(a_folder_gives_its_conf_files_and_one_cap),
        cmocka_unit_test(no_value_breaks_json_a_header_or_a_url),
        cmocka_unit_test(calendars_follow_cron_and_the_clocks),
    };

    return cmocka_run_group_tests(tests, workdir_enter, workdir_leave);
}
