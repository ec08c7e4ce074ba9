#include "record_text.h"
#include "workdir.h"

#include "logmgr/recognise/recognise.h"
#include "server/literals.h"

/* With one file of the site's, named from a configuration in the same folder. */
static struct recognisers *load(const char *entries, struct cms_error *err)
{
    static const char *const name = "site.conf";
    struct buffer text = { 0 };

    buffer_printf(&text, "recognisers = (\n%s\n);\n", entries);
    workdir_write(name, buffer_span(&text));
    workdir_write("cms.conf", span_of("logmgr = {};\n"));
    struct config_file *config = config_file_load("cms.conf", NULL);
    struct recognisers *set =
        recognisers_load(config_file_root(config), (struct config_texts){ &name, 1 }, err);
    config_file_destroy(config);
    buffer_release(&text);
    return set;
}

static void use(const char *entries)
{
    struct cms_error err = { "" };

    recognise_use(load(entries, &err));
    assert_string_equal(err.text, "");
}

/* TYPE|JOB|FIELDS; valid until the next call. */
static const char *outcome_of(struct record record)
{
    static char text[1024];
    struct recognition recognition = { 0 };
    struct record_scratch scratch = { 0 };
    struct buffer out = { 0 };
    struct record before = record;

    recognise(&recognition, &record, &scratch, NULL);
    assert_span_equal(record.message, before.message);
    buffer_add_span(&out, record.type);
    buffer_add_char(&out, '|');
    buffer_add_span(&out, record.job);
    buffer_add_char(&out, '|');
    buffer_add_span(&out, record.fields);
    snprintf(text, sizeof(text), "%s", buffer_text(&out));
    buffer_release(&out);
    recognition_release(&recognition);
    record_scratch_release(&scratch);
    return text;
}

static const char *outcome(const char *program, const char *message)
{
    return outcome_of((struct record){ .program = span_of(program), .message = span_of(message) });
}

static void check_examples(const struct recogniser *recogniser)
{
    static const char *const prefixes[] = { "", "[ 8812.104417] ", "2026-12-24 10:00:00 <4>[   12.300000] " };
    const char *program = recogniser->programs.count ? recogniser->programs.items[0] : NULL;
    char line[512];

    assert_true(recogniser->examples.count > 0);
    for (size_t i = 0; i < recogniser->examples.count; i++) {
        for (size_t prefix = 0; prefix < (program ? 1 : ARRAY_SIZE(prefixes)); prefix++) {
            snprintf(line, sizeof(line), "%s%s", prefixes[prefix], recogniser->examples.items[i]);
            const char *got = outcome(program, line);
            assert_span_is(span_make(got, strcspn(got, "|")), recogniser->type);
        }
    }
}

static void no_built_in_one_takes_the_examples_of_another(void **unused)
{
    struct recognisers *set = load("", NULL);
    const struct recogniser *recogniser;
    size_t count = 0;

    (void)unused;
    recognise_use(set);
    while ((recogniser = recognisers_get(set, count++))) {
        check_examples(recogniser);
        for (size_t i = 0; i < recogniser->text.count; i++)
            assert_true(strlen(recogniser->text.items[i]) >= 7);
    }
    assert_true(count > 30);
}

static void built_in_ones_capture_what_one_groups_by(void **unused)
{
    static const char *const cases[][2] = {
        { "NVRM: Xid (PCI:0000:3b:00): 79, pid=5, GPU has fallen off the bus.",
          "gpu.xid||{\"pci\":\"0000:3b:00\",\"xid\":\"79\",\"failure\":\"true\"}" },
        { "NVRM: Xid (PCI:0000:3b:00): 63, pid=5", "gpu.xid||{\"pci\":\"0000:3b:00\",\"xid\":\"63\"}" },
        { "NVRM: GPU 0000:3b:00.0: GPU has fallen off the bus.",
          "gpu.lost||{\"pci\":\"0000:3b:00\",\"failure\":\"true\"}" },
        { "EDAC MC1: 1 CE memory read error on CPU#0 DIMM#1 (page:0x1f)",
          "memory.corrected||{\"dimm\":\"CPU#0 DIMM#1\"}" },
        { "Killed process 5 ((sd-pam)) total-vm:1kB",
          "kernel.oom||{\"pid\":\"5\",\"process\":\"(sd-pam)\",\"failure\":\"true\"}" },
        { "Detected 1 oom_kill event in StepId=7.batch.",
          "memory.job_oom|7|{\"step\":\"batch\",\"failure\":\"true\"}" },
        { "LustreError: 11-0: fs1-OST002a-osc-ffff8801: operation failed",
          "lustre.error||{\"target\":\"fs1-OST002a\"}" },
        { "Lustre: fs1-OST002a-osc-ffff8801: Connection to fs1-OST002a (at 10.0.0.9@o2ib) was lost",
          "lustre.connection_lost||{\"target\":\"fs1-OST002a\"}" },
        { "critical medium error, dev nvme0n1, sector 8",
          "disk.io_error||{\"device\":\"nvme0n1\",\"failure\":\"true\"}" },
        { "EDAC MC0: CE row 1, channel 0, label \"A1\": 1 Unknown error(s): memory read on FATAL area",
          "memory.corrected||{\"dimm\":\"A1\"}" },
        { "EDAC MC0: 1 CE on mc#0csrow#2channel#1 (csrow:2)",
          "memory.corrected||{\"dimm\":\"mc#0csrow#2channel#1\"}" },
        { "EDAC sbridge MC1: CPU 8: Machine Check Exception: 0 Bank 5: 8c00004000010090",
          "cpu.mce||{\"bank\":\"5\",\"cpu\":\"8\"}" },
        { "[Hardware Error]: CPU:3 (19:11:1) MC17_STATUS[Over|UE|MiscV]: 0xbc",
          "cpu.mce||{\"bank\":\"17\",\"cpu\":\"3\",\"failure\":\"true\"}" },
        { "[Hardware Error]: CPU:3\tMC4_STATUS[-|CE|MiscV|UECC]: 0x9c",
          "cpu.mce||{\"bank\":\"4\",\"cpu\":\"3\"}" },
        { "Aborting journal on device dm-2-8.", "disk.fs_error||{\"device\":\"dm-2\",\"failure\":\"true\"}" },
        { "raid5: not enough operational devices for md2 (2/6 failed)",
          "raid.failed||{\"array\":\"md2\",\"failure\":\"true\"}" },
        { "ada : TTY=pts/0 ; COMMAND=/bin/grep -e hard LOCKUP -e Kernel panic /var/log/messages", "||" },
        { "mce: CPU supports 22 MCE banks", "||" },
        { "NMI watchdog: Enabled. Permanently consumes one hw-PMU counter.", "||" },
        { "md/raid1:md0: active with 2 out of 2 mirrors", "||" },
        { "oom_reaper: reaped process 5 (lmp)", "||" },
        { "", "||" },
    };

    (void)unused;
    use("");
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_string_equal(outcome("kernel", cases[i][0]), cases[i][1]);
}

static void a_site_adds_replaces_and_disables(void **unused)
{
    (void)unused;
    use("{ name = \"fan\"; type = \"site.fan\"; programs = \"bmc\"; text = \"fan \"; failure = true;"
        "  regex = \"(?J)fan (?<fan>[0-9])(?<fan>[a-z])? of (?<job>[0-9]+)\"; fields = { part = \"fan\"; }; "
        "},"
        "{ name = \"sda\"; type = \"site.system_disk\"; text = \"error, dev sda\"; },"
        "{ name = \"panic\"; type = \"site.panic\"; text = \"Kernel panic\"; },"
        "{ name = \"hard-lockup\"; enabled = false; }");
    assert_string_equal(outcome("bmc", "fan 3a of 7"),
                        "site.fan|7|{\"fan\":\"3\",\"part\":\"fan\",\"failure\":\"true\"}");
    assert_string_equal(outcome("sshd", "fan 3 of 7"), "||");
    assert_string_equal(outcome("bmc", "fan x"), "||");
    assert_string_equal(outcome("", "I/O error, dev sda"), "site.system_disk||");
    assert_string_equal(outcome("", "I/O error, dev sdb"),
                        "disk.io_error||{\"device\":\"sdb\",\"failure\":\"true\"}");
    assert_string_equal(outcome("", "Kernel panic: x"), "site.panic||");
    assert_string_equal(outcome("", "Watchdog detected hard LOCKUP"), "||");
}

static void what_a_record_came_with_stays(void **unused)
{
    struct record record = { .message = span_of("user 0 job 8"),
                             .job = span_of("7"),
                             .fields = span_of("{\"uid\":\"500\"}") };

    (void)unused;
    use("{ name = \"a\"; type = \"a\"; text = \"user\"; regex = \"(?<word>user) (?<uid>.) job (?<job>.)\"; "
        "}");
    assert_string_equal(outcome_of(record), "a|7|{\"uid\":\"500\",\"word\":\"user\"}");
    record.type = span_of("own");
    assert_string_equal(outcome_of(record), "own|7|{\"uid\":\"500\"}");
}

static void a_runaway_regex_gives_way_to_the_next(void **unused)
{
    (void)unused;
    use("{ name = \"a\"; type = \"a\"; text = \"aaaa\"; regex = \"^(?:a+a+)+[bc]|!\"; },"
        "{ name = \"b\"; type = \"b\"; text = \"aaaa\"; }");
    assert_string_equal(outcome("", "aaaa!"), "a||");
    assert_string_equal(outcome("", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!"),
                        "b||");
}

#define ENTRY(rest) "{ name = \"a\"; type = \"a\"; text = \"fan \";\n" rest " }"

static void mistakes_name_their_file_and_line(void **unused)
{
    static const char *const cases[][2] = {
        { "{ name = \"a\"; text = \"fan \"; }", ":2: recogniser 'a' needs a type" },
        { "{ name = \"a\"; type = \"a\"; }", ":2: recogniser 'a' needs a text" },
        { "{ name = \"a\"; type = \"a\";\ntext = \"fan\"; }", ":3: text 'fan' is too short" },
        { "{ name = \"pnaic\"; enabled = false; }", ":2: there is no recogniser to disable named 'pnaic'" },
        { ENTRY("") "," ENTRY(""), ":3: this file already has a recogniser named 'a'" },
        { ENTRY("regex = \"(\";"), ":3: bad regex '('" },
        { ENTRY("regexp = \"a\";"), ":3: unknown " },
        { ENTRY("fields = { n = 1; };"), ":3: field 'n' must be a string" },
        { ENTRY("regex = \"(?<n>.)\"; fields = { n = \"1\"; };"), ":3: field 'n' is set in two ways" },
        { ENTRY("examples = \"pump 1\";"),
          ":3: recogniser 'a' misses its example 'pump 1': it lacks the text" },
        { ENTRY("regex = \"2\"; examples = \"fan 1\";"),
          ":3: recogniser 'a' misses its example 'fan 1': the regex does not" },
        { ENTRY("counterexamples = \"fan 1\";"), ":3: recogniser 'a' matches its counterexample 'fan 1'" },
    };
    struct cms_error err;

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_null(load(cases[i][0], &err));
        const char *after_path = err.text + strlen(workdir_path("site.conf"));
        assert_true(span_starts_with(span_of(err.text), workdir_path("site.conf")));
        assert_span_is(span_make(after_path, strnlen(after_path, strlen(cases[i][1]))), cases[i][1]);
    }
}

static struct span random_word(uint64_t *seed, char *out, size_t len)
{
    for (size_t i = 0; i < len; i++)
        out[i] = "aB"[random_below(seed, 2)];
    return span_make(out, len);
}

static void sampling_finds_what_a_plain_search_finds(void **unused)
{
    char texts[12][20], bytes[90];
    struct literal list[ARRAY_SIZE(texts)];
    uint64_t seed = 3;

    (void)unused;
    for (size_t round = 0; round < 200; round++) {
        for (uint32_t i = 0; i < ARRAY_SIZE(list); i++)
            list[i] = (struct literal){
                random_word(&seed, texts[i], LITERAL_LEN_MIN + round % 10 + random_below(&seed, 4)), i
            };
        struct literals *literals = literals_create(list, ARRAY_SIZE(list));
        for (size_t try = 0; try < 200; try++) {
            struct span line = random_word(&seed, bytes, random_below(&seed, sizeof(bytes)));
            uint32_t first = (uint32_t)random_below(&seed, ARRAY_SIZE(list)), lowest = first;
            while (lowest < ARRAY_SIZE(list) &&
                   !memmem(line.data, line.len, list[lowest].text.data, list[lowest].text.len))
                lowest++;
            assert_int_equal(literals_find(literals, line, first),
                             lowest < ARRAY_SIZE(list) ? lowest : LITERALS_NO_OWNER);
        }
        literals_destroy(literals);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_built_in_one_takes_the_examples_of_another),
        cmocka_unit_test(built_in_ones_capture_what_one_groups_by),
        cmocka_unit_test(a_site_adds_replaces_and_disables),
        cmocka_unit_test(what_a_record_came_with_stays),
        cmocka_unit_test(a_runaway_regex_gives_way_to_the_next),
        cmocka_unit_test(mistakes_name_their_file_and_line),
        cmocka_unit_test(sampling_finds_what_a_plain_search_finds),
    };
    int failed = cmocka_run_group_tests(tests, workdir_enter, workdir_leave);

    recognise_use(NULL);
    return failed;
}
