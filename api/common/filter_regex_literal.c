/* filter_regex_literal.c - finding text that a regex requires, so that a search can skip what lacks it.
 * It reads the plain characters outside all groups, and gives up on any syntax that it does not know. */
#include "common/filter_regex.h"

#include "common/take.h"
#include "common/text.h"

enum token {
    PLAIN,    /* a character that stands for itself */
    OTHER,    /* a class or an anchor */
    OPTIONAL, /* a quantifier that may allow none of what precedes it */
    OPEN,
    CLOSE,
    ALTERNATIVE,
    UNKNOWN,
};

static struct span take_character(struct span *rest)
{
    size_t len = text_char_len(*rest);

    return take_bytes(rest, len ? len : 1);
}

static void skip_all(struct span *rest, const char *characters)
{
    while (ascii_is_one_of(take_peek(*rest), characters))
        take_bytes(rest, 1);
}

static enum token read_escape(struct span *rest, struct span *character)
{
    if (!rest->len)
        return UNKNOWN;
    *character = take_character(rest);
    if (!ascii_is_letter(character->data[0]) && !ascii_is_digit(character->data[0]))
        return PLAIN;
    return ascii_is_one_of(character->data[0], "dDsSwWhHvVbBAzZtnr") ? OTHER : UNKNOWN;
}

static enum token read_class(struct span *rest)
{
    struct span ignored;

    take_text(rest, "^");
    take_text(rest, "]"); /* a member, in first place */
    while (rest->len && !take_text(rest, "]")) {
        if (take_text(rest, "[:")) {
            skip_all(rest, "abcdefghijklmnopqrstuvwxyz");
            if (!take_text(rest, ":]"))
                return UNKNOWN;
        } else if (take_text(rest, "\\")) {
            if (read_escape(rest, &ignored) == UNKNOWN)
                return UNKNOWN;
        } else {
            take_character(rest);
        }
    }
    return OTHER;
}

/* Options, comments and verbs such as (*ACCEPT) change what the rest of the pattern means. */
static enum token read_group_start(struct span *rest)
{
    static const char *const harmless[] = { "?:", "?=", "?!", "?<", "?>", "?P<" };

    for (size_t i = 0; i < ARRAY_SIZE(harmless); i++)
        if (take_text(rest, harmless[i]))
            return OPEN;
    return take_text(rest, "?") || take_text(rest, "*") ? UNKNOWN : OPEN;
}

static enum token read_token(struct span *rest, struct span *character)
{
    *character = take_character(rest);
    switch (character->data[0]) {
    case '\\':
        return read_escape(rest, character);
    case '[':
        return read_class(rest);
    case '(':
        return read_group_start(rest);
    case ')':
        return CLOSE;
    case '|':
        return ALTERNATIVE;
    case '{':
        skip_all(rest, "0123456789,");
        return take_text(rest, "}") ? OPTIONAL : UNKNOWN;
    case '*':
    case '?':
        return OPTIONAL;
    default:
        return ascii_is_one_of(character->data[0], ".^$+") ? OTHER : PLAIN;
    }
}

/* Unicode folds the Kelvin sign to k and the long s to s, which a search for ASCII letters would miss. */
static bool folds_within_ascii(struct span character)
{
    return character.len == 1 && !ascii_is_one_of(character.data[0], "kKsS");
}

static void end_run(struct buffer *run, struct buffer *longest)
{
    if (!run->failed && buffer_len(run) > buffer_len(longest)) {
        struct buffer shorter = *longest;
        *longest = *run;
        *run = shorter;
    }
    buffer_clear(run);
}

/* Returns false if nothing is certain. */
static bool find_longest_run(struct span rest, bool ignore_case, struct buffer *run, struct buffer *longest)
{
    size_t depth = 0, before_last = 0;

    while (rest.len) {
        struct span character;
        enum token token = read_token(&rest, &character);

        if (token == UNKNOWN || (token == ALTERNATIVE && depth == 0))
            return false;
        depth += (size_t)(token == OPEN) - (token == CLOSE);
        if (token == PLAIN && depth == 0 && (!ignore_case || folds_within_ascii(character))) {
            before_last = buffer_len(run);
            buffer_add_span(run, character);
            continue;
        }
        if (token == OPTIONAL)
            buffer_truncate(run, before_last);
        end_run(run, longest);
    }
    end_run(run, longest);
    return true;
}

void regex_add_literal(struct buffer *out, struct span pattern, bool *ignore_case)
{
    struct buffer run = { 0 }, longest = { 0 };

    *ignore_case |= take_text(&pattern, "(?i)");
    if (find_longest_run(pattern, *ignore_case, &run, &longest)) {
        if (*ignore_case)
            ascii_copy_lower(buffer_data(&longest), buffer_span(&longest));
        buffer_add_span(out, buffer_span(&longest));
    }
    buffer_release(&run);
    buffer_release(&longest);
}

bool regex_clue_add(struct regex_clue *clue, struct span text)
{
    if (!clue->texts.count || text.len < clue->shortest)
        clue->shortest = text.len;
    return string_table_add(&clue->texts, text) >= 0;
}

void regex_clue_keep_better(struct regex_clue *best, struct regex_clue *other)
{
    if (other->shortest > best->shortest) {
        string_table_release(&best->texts);
        *best = *other;
    } else {
        string_table_release(&other->texts);
    }
}

/* Takes all up to the first such token outside any further group, and the token. */
static struct span take_up_to(struct span *rest, enum token end)
{
    struct span start = *rest, character;

    for (size_t depth = 0; rest->len;) {
        struct span before = *rest;
        enum token token = read_token(rest, &character);
        if (token == end && depth == 0)
            return take_between(start, before);
        depth += (size_t)(token == OPEN) - (token == CLOSE);
    }
    return start;
}

static struct regex_clue clue_of_alternatives(struct span rest, bool ignore_case);

static struct regex_clue clue_of_sequence(struct span rest, bool ignore_case)
{
    struct regex_clue best = { 0 };
    struct buffer text = { 0 };
    struct span character;

    regex_add_literal(&text, rest, &ignore_case);
    if (!regex_clue_add(&best, buffer_span(&text)))
        best.shortest = 0;
    buffer_release(&text);
    while (rest.len) {
        struct span start = rest;
        if (read_token(&rest, &character) != OPEN)
            continue;
        bool is_assertion = span_starts_with(start, "(?=") || span_starts_with(start, "(?!") ||
                            span_starts_with(start, "(?<=") || span_starts_with(start, "(?<!");
        if (!is_assertion && rest.data[-1] == '<') {
            take_until(&rest, '>');
            take_char(&rest, '>');
        }
        struct span inside = take_up_to(&rest, CLOSE);
        if (is_assertion || ascii_is_one_of(take_peek(rest), "?*{"))
            continue;
        struct regex_clue clue = clue_of_alternatives(inside, ignore_case);
        regex_clue_keep_better(&best, &clue);
    }
    return best;
}

static struct regex_clue clue_of_alternatives(struct span rest, bool ignore_case)
{
    struct regex_clue all = { .ignore_case = ignore_case };
    bool is_sure = true;

    for (bool is_last = false; is_sure && !is_last;) {
        size_t len = rest.len;
        struct span sequence = take_up_to(&rest, ALTERNATIVE);
        struct regex_clue clue = clue_of_sequence(sequence, ignore_case);
        is_last = sequence.len == len;
        is_sure = clue.shortest > 0;
        for (size_t i = 0; is_sure && i < clue.texts.count; i++)
            is_sure = regex_clue_add(&all, string_table_get(&clue.texts, i));
        string_table_release(&clue.texts);
    }
    if (!is_sure) {
        string_table_release(&all.texts);
        all.shortest = 0;
    }
    return all;
}

struct regex_clue regex_find_clue(struct span pattern, bool ignore_case)
{
    struct span character;

    ignore_case |= take_text(&pattern, "(?i)");
    for (struct span rest = pattern; rest.len;)
        if (read_token(&rest, &character) == UNKNOWN)
            return (struct regex_clue){ 0 };
    return clue_of_alternatives(pattern, ignore_case);
}
