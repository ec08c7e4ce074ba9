#include "common/config.h"

#include "common/buffer.h"
#include "common/clock.h"
#include "workdir.h"

#include <sys/stat.h>

struct sample {
    const char *name, *dir;
    bool merge;
    int64_t count, max_size, timeout;
    struct config_texts hosts;
    const config_setting_t *journal, *inputs;
};

#define KEY(member, its_kind) .name = #member, .kind = (its_kind), .offset = offsetof(struct sample, member)
static const struct config_key keys[] = {
    { KEY(name, SETTING_TEXT), .required = true },
    { KEY(dir, SETTING_PATH) },
    { KEY(merge, SETTING_BOOL) },
    { KEY(count, SETTING_NUMBER) },
    { KEY(max_size, SETTING_SIZE), .min = 1024 },
    { KEY(timeout, SETTING_DURATION), .max = 3600 * USEC_PER_SEC },
    { KEY(hosts, SETTING_TEXTS) },
    { KEY(journal, SETTING_GROUP) },
    { KEY(inputs, SETTING_GROUPS) },
};

static const char full_text[] = "# caf\xc3\xa9's \"settings\n"
                                "name = \"a#b\" \"//c\\\"\"; /* a \" quote,\n"
                                "  /var/log/*.log */ dir : \"spool\"\n"
                                "merge = yes; count = 5000000000; max_size = \"4G\"; timeout = 90;\n"
                                "hosts = [ \"x\", \"y\", ];\n"
                                "journal = { }; inputs = ( { a = 0x10; b = 1.5; }, );\n"
                                "// the end";

static struct config_file *load(struct span text, struct sample *sample, struct cms_error *err)
{
    workdir_write("t.conf", text);
    struct config_file *file = config_file_load("t.conf", err);

    *sample = (struct sample){ .count = -1 };
    if (file && config_read_group(config_file_root(file), keys, ARRAY_SIZE(keys), sample, err) == 0)
        return file;
    config_file_destroy(file);
    return NULL;
}

static void assert_refused(struct span text, const char *message)
{
    struct cms_error err = { "" };
    struct sample sample;

    assert_null(load(text, &sample, &err));
    assert_string_equal(err.text, message);
}

static void assert_reads_as_full_text(struct span text)
{
    struct cms_error err = { "" };
    struct sample sample;
    struct config_file *file = load(text, &sample, &err);

    assert_string_equal(err.text, "");
    assert_string_equal(sample.name, "a#b//c\"");
    assert_string_equal(sample.dir, workdir_path("spool"));
    assert_true(sample.merge);
    assert_int_equal(sample.count, 5000000000);
    assert_int_equal(sample.max_size, INT64_C(4) << 30);
    assert_int_equal(sample.timeout, 90 * USEC_PER_SEC);
    assert_int_equal(sample.hosts.count, 2);
    assert_true(sample.hosts.items && strcmp(sample.hosts.items[1], "y") == 0);
    assert_int_equal(config_setting_length(sample.inputs), 1);
    config_fail(sample.journal, &err, "no");
    assert_string_equal(err.text, "t.conf:6: no");
    config_file_destroy(file);
}

static void every_kind_of_value_is_read(void **unused)
{
    (void)unused;
    assert_reads_as_full_text(span_of(full_text));
}

static void add_saved(struct buffer *out, const char *text, const char *line_end, int zero_side)
{
    for (; *text; text++) {
        struct span bytes = *text == '\n' ? span_of(line_end) : span_make(text, 1);
        for (size_t i = 0; i < bytes.len; i++) {
            buffer_add(out, "", zero_side < 0);
            buffer_add_char(out, bytes.data[i]);
            buffer_add(out, "", zero_side > 0);
        }
    }
}

static void the_way_a_file_was_saved_does_not_matter(void **unused)
{
    static const struct {
        const char *bom, *line_end;
        int zero_side;
    } ways[] = {
        { "\xef\xbb\xbf", "\n", 0 }, { "", "\r\n", 0 },        { "", "\r", 0 }, { "", "\xc2\xa0\t\n", 0 },
        { "\xff\xfe", "\r\n", 1 },   { "\xfe\xff", "\n", -1 }, { "", "\n", 1 }, { "", "\n", -1 },
    };
    struct buffer saved = { 0 };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
        buffer_clear(&saved);
        buffer_add_text(&saved, ways[i].bom);
        add_saved(&saved, full_text, ways[i].line_end, ways[i].zero_side);
        assert_reads_as_full_text(buffer_span(&saved));
    }
    buffer_release(&saved);
}

static void absent_keys_keep_their_defaults(void **unused)
{
    struct sample sample;
    struct config_file *file = load(span_of("name = \"\"; hosts = \"one\"; inputs = [];"), &sample, NULL);

    (void)unused;
    assert_non_null(file);
    assert_int_equal(sample.count, -1);
    assert_int_equal(sample.hosts.count, 1);
    assert_int_equal(config_read_group(NULL, keys + 1, ARRAY_SIZE(keys) - 1, &sample, NULL), 0);
    config_file_destroy(file);
}

static void mistakes_get_a_line_and_a_cause(void **unused)
{
    static const char *const mistakes[][2] = {
        { "/* off\ncount = 1;", "the comment that opens here is never closed" },
        { "/* off\ncount = 1; /* one */", "the comment that opens here is not closed before the next one" },
        { "count = 1; \"\nmerge = true;", "a quote is not closed on its line" },
        { "dir = \"a\xe2\x80\x9d;", "a quote is not closed on its line; a curly quote does not close it" },
        { "dir = \xe2\x80\x9c"
          "a\";",
          "a curly quote; text goes in straight double quotes (\")" },
        { "dir = 'a';", "a single quote; text goes in straight double quotes (\")" },
        { "dir = \"a\\x00\";", "a string cannot hold \\x00" },
        { "dir = /var/log;", "/var/log needs double quotes: \"/var/log\"" },
        { "max_size = 4G;", "4G needs double quotes: \"4G\"" },
        { "count = 9223372036854775808;", "the number 9223372036854775808 is too large" },
        { "hosts = [ \"a\" \"b\" ];", "a comma is missing between two items" },
        { "inputs = ( { } { } );", "a comma is missing between two items" },
        { "inputs = [ { } ];",
          "[ ] holds only plain values; a list of groups is written ( { ... }, { ... } )" },
        { "inputs = ( type = 1 );", "the setting 'type' is inside the '(' of line 2; settings go in { }" },
        { "inputs = ( { }; );", "';' inside the '(' of line 2, whose items are separated by commas" },
        { "journal = {\n a = 1;\n", "the '{' that opens here is never closed" },
        { "journal = { );", "this ')' does not close the '{' of line 2" },
        { "};", "this '}' closes nothing" },
        { "journal { };", "'=' must follow 'journal'" },
        { "count = ;", "'count' has no value" },
        { "count =", "'count' has no value" },
        { "count = 1;;", "a stray ';'" },
        { "name = \"again\";", "duplicate setting name" },
        { "timout = 1;", "unknown setting 'timout'; did you mean 'timeout'?" },
        { "Max-Size = 1;", "unknown setting 'Max-Size'; did you mean 'max_size'?" },
        { "colour = 1;", "unknown setting 'colour'; known here: name, dir, merge, count, max_size, timeout, "
                         "hosts, journal, inputs" },
        { "count = 1.0;", "'count' must be a whole number" },
        { "count = -1;", "'count' must be at least 0" },
        { "merge = \"true\";", "'merge' must be true or false, without quotes" },
        { "max_size = 5;", "'max_size' must be at least 1.0 KiB" },
        { "timeout = \"2h\";", "'timeout' must be at most 1h" },
        { "timeout = \"soon\";", "timeout: 'soon' is not a duration such as 90s, 15m, 2h or 7d" },
        { "dir = \"\";", "'dir' is empty" },
        { "hosts = [ 1 ];", "'hosts' must be text in double quotes, or a list: [ \"a\", \"b\" ]" },
        { "journal = ( );", "'journal' must be a group: { ... }" },
        { "inputs = { };", "'inputs' must be a list of groups: ( { ... }, { ... } )" },
    };
    char text[256], message[256];

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++) {
        snprintf(text, sizeof(text), "name = \"n\";\n%s", mistakes[i][0]);
        snprintf(message, sizeof(message), "t.conf:2: %s", mistakes[i][1]);
        assert_refused(span_of(text), message);
    }
    assert_refused(span_of(""), "t.conf:1: the setting 'name' is missing");
    assert_refused(span_make("name\0= 1", 8), "t.conf: holds a NUL byte; save it as UTF-8 text");
    assert_refused(span_of("\xff\xfe"
                           "abc"),
                   "t.conf: not valid UTF-16; save it as UTF-8");
}

static void includes_count_from_their_own_folder(void **unused)
{
    struct cms_error err = { "" }, expected;
    struct sample sample;

    (void)unused;
    assert_int_equal(mkdir("sub", 0700), 0);
    workdir_write("sub/a.conf", span_of("\xef\xbb\xbf@include \"b.conf\"\r\n# done"));
    workdir_write("sub/b.conf", span_of("\n\ndir = \"spool\"; journal = { };"));
    struct config_file *file =
        load(span_of("name = \"n\"\n@include \"sub/a.conf\"\ninputs = ();"), &sample, &err);
    assert_string_equal(err.text, "");
    assert_string_equal(sample.dir, workdir_path("sub/spool"));
    config_fail(sample.journal, &err, "no");
    assert_string_equal(err.text, workdir_path("sub/b.conf:3: no"));
    config_fail(sample.inputs, &err, "no");
    assert_string_equal(err.text, "t.conf:3: no");
    config_file_destroy(file);

    cms_error_set(&expected, 0, "t.conf:2: cannot include %s/sub: Is a directory", workdir);
    assert_refused(span_of("\n@include \"sub\""), expected.text);
    assert_refused(span_of("@include \"t.conf\""),
                   workdir_path("t.conf:1: @include is nested too deeply; does a file include itself?"));
}

static void a_long_path_leaves_room_for_the_cause(void **unused)
{
    struct cms_error err;
    char path[250];

    (void)unused;
    snprintf(path, sizeof(path), "%0240d.conf", 0);
    workdir_write(path, span_of("a = ;"));
    assert_null(config_file_load(path, &err));
    assert_non_null(strstr(err.text, "0.conf:1: 'a' has no value"));
}

/* Whatever is done to a file, it is refused with a place, or its last setting is still read. */
static void damage_never_hides_the_rest_of_a_file(void **unused)
{
    static const char *const pieces[] = { "\"", "/*", "*/", "#", "{", "}",  "(", ")",
                                          "[",  "]",  ",",  ";", "=", "\\", "\n" };
    struct buffer text = { 0 };
    uint64_t seed = 2;
    int accepted = 0;

    (void)unused;
    for (int i = 0; i < 2000; i++) {
        struct cms_error err;
        size_t at = random_below(&seed, sizeof(full_text) - 2);
        buffer_clear(&text);
        buffer_add(&text, full_text, at);
        buffer_add_text(&text, pieces[random_below(&seed, ARRAY_SIZE(pieces))]);
        buffer_printf(&text, "%s\nlast = 1;", full_text + at + random_below(&seed, 2));
        workdir_write("t.conf", buffer_span(&text));
        struct config_file *file = config_file_load("t.conf", &err);
        if (file)
            assert_non_null(config_setting_get_member(config_file_root(file), "last"));
        else
            assert_true(span_starts_with(span_of(err.text), "t.conf:"));
        accepted += file != NULL;
        config_file_destroy(file);
    }
    assert_in_range(accepted, 200, 1800);
    buffer_release(&text);
}

static void settings_compare_by_what_they_say(void **unused)
{
    (void)unused;
    workdir_write("t.conf", span_of("a = { x = 1; y = [\"p\"]; }; b = { y = [\"p\"]; x = 1; };"
                                    "c = { x = 2; y = [\"p\"]; }; d = { x = 1; y = [\"q\"]; }; e = { };"));
    struct config_file *file = config_file_load("t.conf", NULL);
    const config_setting_t *root = config_file_root(file), *first = config_locate(root, "a");

    for (unsigned i = 0; i < 5; i++) {
        assert_int_equal(config_is_same(first, config_setting_get_elem(root, i)), i < 2);
        assert_int_equal(config_is_same(NULL, config_setting_get_elem(root, i)), i == 4);
    }
    config_file_destroy(file);
}

static void assert_gives(char *result, const char *expected)
{
    assert_non_null(result);
    assert_string_equal(result, expected);
    free(result);
}

static void secrets_are_the_first_line(void **unused)
{
    struct cms_error err;

    (void)unused;
    workdir_write("secret", span_of("\xef\xbb\xbf s3cret \r\nmore"));
    assert_gives(config_read_secret("secret", NULL), " s3cret ");
    assert_gives(config_read_token("secret", NULL), "s3cret");
    workdir_write("secret", span_of("two words"));
    assert_null(config_read_token("secret", NULL));
    workdir_write("secret", span_of(""));
    assert_null(config_read_token("secret", &err));
    assert_string_equal(err.text, "secret: the first line holds no token");
    assert_null(config_read_secret("absent", &err));
    assert_string_equal(err.text, "absent: No such file or directory");
}

static void the_file_is_looked_for_in_order(void **unused)
{
    struct cms_error err;

    (void)unused;
    setenv("CMS_CONFIG", "from-environment", 1);
    setenv("HOME", workdir, 1);
    unsetenv("XDG_STATE_HOME");
    assert_gives(config_find("given", NULL), "given");
    assert_gives(config_find(NULL, NULL), "from-environment");
    assert_gives(config_default_stack_dir(NULL), workdir_path(".local/state/cms"));
    setenv("XDG_STATE_HOME", workdir, 1);
    unsetenv("CMS_CONFIG");
    if (access(CONFIG_SYSTEM_PATH, F_OK) == 0) {
        assert_gives(config_find(NULL, NULL), CONFIG_SYSTEM_PATH);
        skip(); /* it hides the places after it */
    }
    assert_null(config_find(NULL, &err));
    assert_non_null(strstr(err.text, "run 'cms up'"));
    assert_int_equal(mkdir("cms", 0700), 0);
    workdir_write("cms/cms.conf", span_of(""));
    assert_gives(config_find(NULL, NULL), workdir_path("cms/cms.conf"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_value_is_read),
        cmocka_unit_test(the_way_a_file_was_saved_does_not_matter),
        cmocka_unit_test(absent_keys_keep_their_defaults),
        cmocka_unit_test(mistakes_get_a_line_and_a_cause),
        cmocka_unit_test(includes_count_from_their_own_folder),
        cmocka_unit_test(a_long_path_leaves_room_for_the_cause),
        cmocka_unit_test(damage_never_hides_the_rest_of_a_file),
        cmocka_unit_test(settings_compare_by_what_they_say),
        cmocka_unit_test(secrets_are_the_first_line),
        cmocka_unit_test(the_file_is_looked_for_in_order),
    };
    return cmocka_run_group_tests(tests, workdir_enter, workdir_leave);
}
