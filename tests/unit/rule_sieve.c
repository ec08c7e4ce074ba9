/* The sieve may name too many rules for a record, but never too few. */
#include "rule_fixture.h"

#include "triggers/engine/sieve.h"

enum {
    RULES = 150
};

static const char *const words[] = { "abcd", "Link down",        "ECC", "mce: hw", "disk",
                                     "DISK", "\xc3\xa9t\xc3\xa9" };

static const char *any_of(const char *const *choices, size_t count, uint64_t *seed)
{
    return choices[random_below(seed, count)];
}

static void add_pattern(struct buffer *out, int depth, uint64_t *seed)
{
    static const char *const openings[] = { "(", "(?:", "(?=", "(?!", "(?>", "(?i:" };
    static const char *const repeats[] = { "", "", "", "?", "*", "+", "{0,2}", "{2}" };

    for (size_t left = 1 + random_below(seed, 3); left; left--) {
        if (depth && random_below(seed, 2)) {
            if (random_below(seed, 4))
                buffer_add_text(out, any_of(openings, ARRAY_SIZE(openings), seed));
            else
                buffer_printf(out, "(?<name%zu>", buffer_len(out));
            add_pattern(out, depth - 1, seed);
            buffer_add_char(out, ')');
        } else {
            buffer_add_text(out, any_of(words, ARRAY_SIZE(words), seed));
        }
        buffer_add_text(out, any_of(repeats, ARRAY_SIZE(repeats), seed));
        buffer_add_text(out, random_below(seed, 3) ? "" : left > 1 || !random_below(seed, 9) ? "|" : "");
    }
}

static void add_rule(struct buffer *out, int number, uint64_t *seed)
{
    static const char *const others[] = { "",
                                          "",
                                          "program = \"p\";",
                                          "program = [ \"p\", \"q\" ];",
                                          "type = \"t.a\";",
                                          "type = \"t.*\";",
                                          "ignore_case = true;" };

    buffer_printf(out, "%s{ name = \"r%d\"; match = { %s ", number ? "," : "", number,
                  any_of(others, ARRAY_SIZE(others), seed));
    if (!random_below(seed, 4))
        buffer_printf(out, "text = \"%s\";", any_of(words, ARRAY_SIZE(words), seed));
    if (random_below(seed, 4)) {
        buffer_add_text(out, random_below(seed, 6) ? "regex = \"" : "regex = \"(?i)");
        add_pattern(out, 2, seed);
        buffer_add_text(out, "\";");
    }
    buffer_add_text(out, "}; }");
}

static struct record make_record(struct buffer *message, uint64_t *seed)
{
    buffer_clear(message);
    for (size_t left = random_below(seed, 4); left; left--)
        buffer_add_text(message,
                        random_below(seed, 9) ? any_of(words, ARRAY_SIZE(words), seed) : "LINK DOWN");

    struct record record = line_at(0, "n1", buffer_text(message));
    record.program = span_of(any_of((const char *[]){ "", "p", "q" }, 3, seed));
    record.type = span_of(any_of((const char *[]){ "", "t.a", "t.b" }, 3, seed));
    return record;
}

/* Returns how many rules the sieve left out, for all records together. */
static size_t check_records(struct sieve *sieve, const struct matcher *matchers, uint64_t *seed)
{
    struct filter_scratch *filter_scratch = filter_scratch_create();
    struct regex_scratch *regex_scratch = regex_scratch_create();
    struct buffer message = { 0 }, captures = { 0 };
    size_t left_out = 0;

    for (int i = 0; i < 300; i++) {
        struct record record = make_record(&message, seed);
        const uint32_t *owners;
        size_t count = sieve_sift(sieve, &record, &owners), at = 0;
        for (uint32_t rule = 0; rule < RULES; rule++) {
            const struct matcher *matcher = &matchers[rule];
            if (at < count && owners[at] == rule)
                at++;
            else if (filter_match(matcher->filter, &record, filter_scratch) &&
                     matcher_run_regexes(matcher, record.message, EFFORT_FULL, regex_scratch, &captures) ==
                         REGEX_MATCH)
                fail_msg("'%s' was not offered to '%s'", buffer_text(&message),
                         matcher->match->regex.count ? matcher->match->regex.items[0] : "");
        }
        left_out += RULES - count;
    }
    filter_scratch_destroy(filter_scratch);
    regex_scratch_destroy(regex_scratch);
    buffer_release(&message);
    buffer_release(&captures);
    return left_out;
}

static void no_match_is_sifted_out(void **unused)
{
    uint64_t seed = 1;

    (void)unused;
    for (int round = 0; round < 20; round++) {
        struct matcher matchers[RULES] = { 0 };
        struct sieve *sieve = sieve_create(RULES);
        struct buffer text = { 0 };
        struct cms_error err;
        for (int i = 0; i < RULES; i++)
            add_rule(&text, i, &seed);
        struct rules *rules = load_rules(buffer_text(&text), &err);
        if (!rules)
            fail_msg("%s", err.text);
        for (uint32_t i = 0; i < RULES; i++) {
            matcher_init(&matchers[i], rules_get(rules, i)->match);
            sieve_add(sieve, &matchers[i], i);
        }
        sieve_finish(sieve);
        assert_true(check_records(sieve, matchers, &seed) > 300 * RULES / 4);
        for (int i = 0; i < RULES; i++)
            matcher_release(&matchers[i]);
        sieve_destroy(sieve);
        rules_destroy(rules);
        buffer_release(&text);
    }
}

static void clues_come_from_alternatives_and_groups(void **unused)
{
    static const char *const cases[][2] = {
        { "Oops|BUG: ", "Oops,BUG: ," },
        { "a (?<what>timed out|refused) \\d+", "timed out,refused," },
        { "(?i)(PANIC|Fatal)", "panic,fatal," },
        { "(timed out|refused)?ab", "ab," },
        { "(?!timed out)ab", "ab," },
        { "timed out|", "" },
        { "(timed out|\\d)", "" },
        { "(?x)timed out", "" },
    };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct regex_clue clue = regex_find_clue(span_of(cases[i][0]), false);
        struct buffer listed = { 0 };
        for (size_t at = 0; at < clue.texts.count; at++)
            buffer_printf(&listed, "%s,", string_table_get(&clue.texts, at).data);
        assert_string_equal(buffer_text(&listed), cases[i][1]);
        buffer_release(&listed);
        string_table_release(&clue.texts);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_match_is_sifted_out),
        cmocka_unit_test(clues_come_from_alternatives_and_groups),
    };

    return cmocka_run_group_tests(tests, workdir_enter, workdir_leave);
}
