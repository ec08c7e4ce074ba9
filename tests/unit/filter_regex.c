#include "unit.h"

#include "common/filter_regex.h"
#include "common/substring.h"

static void add_pieces(struct buffer *out, const char *const *pieces, size_t kinds, size_t most,
                       uint64_t *seed)
{
    buffer_clear(out);
    for (size_t count = random_below(seed, most + 1); count > 0; count--)
        buffer_add_text(out, pieces[random_below(seed, random_below(seed, 2) ? 3 : kinds)]);
}

/* Returns how many of some random subjects matched and so had to hold the literal. */
static int check_literal(const struct regex *regex, struct buffer *pattern, bool ignore_case,
                         struct regex_scratch *scratch, uint64_t *seed)
{
    static const char *const pieces[] = { "a", "b", "k", "A", "B", "\xe2\x84\xaa", "é", "É",
                                          ".", " ", "]", "{", "1", "\xff" };
    struct buffer literal = { 0 }, subject = { 0 };
    int checked = 0;

    regex_add_literal(&literal, buffer_span(pattern), &ignore_case);
    for (int i = 0; buffer_len(&literal) && i < 60; i++) {
        add_pieces(&subject, pieces, ARRAY_SIZE(pieces), 8, seed);
        if (regex_match(regex, buffer_span(&subject), scratch) != REGEX_MATCH)
            continue;
        if (!substring_find(buffer_span(&subject), buffer_span(&literal), ignore_case))
            fail_msg("%s matches '%s', which lacks '%s'", buffer_text(pattern), buffer_text(&subject),
                     buffer_text(&literal));
        checked++;
    }
    buffer_release(&literal);
    buffer_release(&subject);
    return checked;
}

static void a_literal_never_excludes_a_match(void **unused)
{
    /* clang-format off */
    static const char *const pieces[] = {
        "a", "b", "k", "A", "é", " ", "1", ".", "\\.", "^", "$", "|", "?", "*", "+", "{0}", "{0,2}", "{2}", "{,1}",
        "{", "}", "(", ")", "(a|b)", "(?:", "(?=a)", "(?!ab)", "(?<!b)", "(?i)", "(?x)", "(?-i)", "(?#)", "(?#(a)",
        "(*ACCEPT)", "[", "]", "[ab]", "[^]a]", "[](]", "[[:alpha:]]", "[\\]a]", "[[:<:]]", "\\", "\\d", "\\b",
        "\\x61", "\\141", "\\1", "\\Q", "\\E", "\\K", "\\pL", "\\cA", "\\N", "#",
    };
    /* clang-format on */
    struct regex_scratch *scratch = regex_scratch_create();
    struct buffer pattern = { 0 };
    uint64_t seed = 1;
    int checked = 0;

    (void)unused;
    for (int round = 0; round < 40000; round++) {
        bool ignore_case = round % 2;
        add_pieces(&pattern, pieces, ARRAY_SIZE(pieces), 6, &seed);
        struct regex *regex = regex_create(buffer_span(&pattern), ignore_case, NULL);
        if (regex)
            checked += check_literal(regex, &pattern, ignore_case, scratch, &seed);
        regex_destroy(regex);
    }
    assert_true(checked > 50000);
    buffer_release(&pattern);
    regex_scratch_destroy(scratch);
}

static void a_quoted_text_matches_only_itself(void **unused)
{
    struct regex_scratch *scratch = regex_scratch_create();
    struct buffer pattern = { 0 };

    (void)unused;
    for (int code = 0; code < 128; code++) {
        char text[] = { 'a', (char)code, 'E' };
        buffer_clear(&pattern);
        regex_add_quoted(&pattern, span_make(text, sizeof(text)));
        struct regex *regex = regex_create(buffer_span(&pattern), false, NULL);
        assert_non_null(regex);
        assert_int_equal(regex_match(regex, span_make(text, sizeof(text)), scratch), REGEX_MATCH);
        text[1] ^= 1;
        assert_int_equal(regex_match(regex, span_make(text, sizeof(text)), scratch), REGEX_NO_MATCH);
        regex_destroy(regex);
    }
    buffer_release(&pattern);
    regex_scratch_destroy(scratch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_literal_never_excludes_a_match),
        cmocka_unit_test(a_quoted_text_matches_only_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
