#include "common/filter_message.h"

#include "common/ascii.h"
#include "common/substring.h"
#include "common/text.h"
#include "common/words.h"

#include <errno.h>

/* The message passes if it has the literal and matches the regex, where there is one; or, for a "not", if it
 * fails that. */
struct message_test {
    enum message_test_kind kind;
    struct buffer value;
    struct buffer required; /* the literal's bytes */
    struct filter_literal literal;
    struct regex *regex;
};

int filter_message_add(struct filter_message *message, enum message_test_kind kind, struct span value,
                       struct cms_error *err)
{
    if (value.len == 0) /* as in grep, every message holds the empty text */
        return kind == MESSAGE_LACKS_TEXT ? cms_error_set(err, EINVAL, "an empty 'not' excludes every record")
                                          : 0;
    if (kind == MESSAGE_MATCHES_REGEX) {
        /* Only to report a fault with the option that has it: ignore_case may still follow. */
        struct regex *trial = regex_create(value, false, err);
        if (!trial)
            return -1;
        regex_destroy(trial);
    }
    struct message_test *tests = reallocarray(message->tests, message->test_count + 1, sizeof(*tests));
    if (!tests)
        return cms_error_set(err, ENOMEM, "out of memory");
    message->tests = tests;
    struct message_test *test = &tests[message->test_count++];
    *test = (struct message_test){ .kind = kind };
    buffer_add_span(&test->value, value);
    return test->value.failed ? cms_error_set(err, ENOMEM, "out of memory") : 0;
}

static int prepare_regex(struct message_test *test, struct span pattern, bool ignore_case,
                         struct cms_error *err)
{
    if (!(test->regex = regex_create(pattern, ignore_case, err)))
        return -1;
    test->literal.ignore_case = ignore_case;
    regex_add_literal(&test->required, pattern, &test->literal.ignore_case);
    return 0;
}

/* PCRE2 knows the letter cases of all of Unicode. Its \w is is_word_char(). */
static int prepare_unicode_text(struct message_test *test, struct span text, bool whole_word,
                                struct cms_error *err)
{
    struct buffer pattern = { 0 };

    if (whole_word && is_word_char(text.data[0]))
        buffer_add_text(&pattern, "(?<!\\w)");
    regex_add_quoted(&pattern, text);
    if (whole_word && is_word_char(text.data[text.len - 1]))
        buffer_add_text(&pattern, "(?!\\w)");
    int status = pattern.failed ? cms_error_set(err, ENOMEM, "out of memory")
                                : prepare_regex(test, buffer_span(&pattern), true, err);
    buffer_release(&pattern);
    return status;
}

static int prepare(struct message_test *test, const struct filter_message *message, struct cms_error *err)
{
    struct span value = buffer_span(&test->value);

    if (test->kind == MESSAGE_MATCHES_REGEX)
        return prepare_regex(test, value, message->ignore_case, err);
    if (message->ignore_case && value.len && !ascii_is_all(value) && text_is_utf8(value))
        return prepare_unicode_text(test, value, message->whole_word, err);
    test->literal.ignore_case = message->ignore_case;
    test->literal.whole_word = message->whole_word;
    buffer_add_span(&test->required, value);
    if (message->ignore_case)
        ascii_copy_lower(buffer_data(&test->required), buffer_span(&test->required));
    return 0;
}

static bool has_only_regexes(const struct filter_message *message)
{
    for (size_t i = 0; i < message->test_count; i++)
        if (message->tests[i].kind != MESSAGE_MATCHES_REGEX)
            return false;
    return message->test_count > 0;
}

int filter_message_finish(struct filter_message *message, struct cms_error *err)
{
    if (message->whole_word && has_only_regexes(message))
        return cms_error_set(err, EINVAL, FILTER_WORD_NEEDS_TEXT);
    if (!(message->literals = calloc(message->test_count + 1, sizeof(*message->literals))))
        return cms_error_set(err, ENOMEM, "out of memory");
    for (size_t i = 0; i < message->test_count; i++) {
        struct message_test *test = &message->tests[i];
        if (prepare(test, message, err) < 0)
            return -1;
        if (test->required.failed)
            return cms_error_set(err, ENOMEM, "out of memory");
        test->literal.text = buffer_span(&test->required);
        if (test->kind != MESSAGE_LACKS_TEXT && test->literal.text.len)
            message->literals[message->literal_count++] = test->literal;
    }
    return 0;
}

static bool splits_word(struct span text, size_t at)
{
    return at > 0 && at < text.len && is_word_char(text.data[at - 1]) && is_word_char(text.data[at]);
}

static bool has_literal(struct span text, const struct filter_literal *literal)
{
    for (size_t at = 0;;) {
        const char *found = substring_find(span_after(text, at), literal->text, literal->ignore_case);
        if (!found || !literal->whole_word)
            return found;
        at = (size_t)(found - text.data);
        if (!splits_word(text, at) && !splits_word(text, at + literal->text.len))
            return true;
        do
            at++;
        while (splits_word(text, at));
    }
}

enum regex_result filter_message_match(const struct filter_message *message, struct span text,
                                       struct regex_scratch *scratch)
{
    bool gave_up = false;

    for (size_t i = 0; i < message->test_count; i++) {
        const struct message_test *test = &message->tests[i];
        enum regex_result result = has_literal(text, &test->literal) ? REGEX_MATCH : REGEX_NO_MATCH;

        if (result == REGEX_MATCH && test->regex)
            result = regex_match(test->regex, text, scratch);
        if (result == REGEX_GAVE_UP)
            gave_up = true; /* a later test may still settle it */
        else if ((result == REGEX_MATCH) == (test->kind == MESSAGE_LACKS_TEXT))
            return REGEX_NO_MATCH;
    }
    return gave_up ? REGEX_GAVE_UP : REGEX_MATCH;
}

void filter_message_release(struct filter_message *message)
{
    for (size_t i = 0; i < message->test_count; i++) {
        buffer_release(&message->tests[i].value);
        buffer_release(&message->tests[i].required);
        regex_destroy(message->tests[i].regex);
    }
    free(message->tests);
    free(message->literals);
    *message = (struct filter_message){ 0 };
}
