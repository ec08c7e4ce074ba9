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
