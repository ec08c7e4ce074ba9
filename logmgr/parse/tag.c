#include "logmgr/parse/tag.h"

#include "common/record.h"
#include "common/take.h"

enum {
    SPACED_WORDS_MAX = 3
};

static bool has_char(struct span text, char c)
{
    return text.len && memchr(text.data, c, text.len);
}

/* Not JSON, a key and its value, a counter, a time or a device's %EVENT: people search messages for those. */
static bool is_program(struct span name)
{
    struct span after_digits = name;

    take_while(&after_digits, ascii_is_digit);
    return after_digits.len && after_digits.data[0] != ':' && !has_char(span_of("{\"%<"), name.data[0]) &&
           !has_char(name, '=');
}

/* A name that would be cut to the limit stays in the message, whole. */
static bool finish(struct tag *tag, struct span program, struct span pid, struct span after)
{
    take_char(&after, ' ');
    *tag = (struct tag){ program, pid, after, span_consists_of(pid, ascii_is_digit) };
    return program.len <= RECORD_NAME_MAX && pid.len <= RECORD_NAME_MAX &&
           (tag->certain || is_program(program));
}

/* close is the index of a closing bracket. Without a colon after it, only a number makes a tag. */
static bool read_with_pid(struct span text, size_t close, struct tag *tag)
{
    const char *open = memrchr(text.data, '[', close);
    struct span after = span_after(text, close + 1);

    if (!open || open == text.data || open[-1] == ':')
        return false;
    struct span program = span_make(text.data, (size_t)(open - text.data));
    struct span pid = span_make(open + 1, close - program.len - 1);
    if (take_char(&after, ':'))
        return finish(tag, program, pid, after);
    if (after.len && after.data[0] != ' ')
        return false;
    take_text(&after, " :");
    return span_consists_of(pid, ascii_is_digit) && is_program(program) && finish(tag, program, pid, after);
}

/* "nhc:check passed", but not "http://", "eth0:1", "C:\" or "std::bad_alloc". */
static bool read_glued(struct span text, size_t word_len, struct tag *tag)
{
    struct span word = span_make(text.data, word_len), program = take_until(&word, ':');

    if (word.len < 2 || program.len < 2 || !ascii_is_letter(program.data[0]) ||
        ascii_is_digit(word.data[1]) || has_char(span_of("/\\:"), word.data[1]))
        return false;
    return finish(tag, program, span_of(NULL), span_after(text, program.len + 1));
}

bool tag_read(struct span text, struct tag *tag)
{
    struct span after = text, word = take_until(&after, ' ');

    if (word.len < 2)
        return false;
    for (size_t i = 1; i < word.len && i <= 2 * RECORD_NAME_MAX; i++) {
        if (word.data[i] == ']' && (i + 1 == word.len || word.data[i + 1] == ':')) {
            if (read_with_pid(text, i, tag))
                return true;
            break;
        }
    }
    if (word.data[word.len - 1] == ':')
        return finish(tag, span_make(word.data, word.len - 1), span_of(NULL), after);
    return read_glued(text, word.len, tag);
}

static bool is_version_char(char c)
{
    return ascii_is_digit(c) || c == '.' || c == '#';
}

static bool ends_in_colon(struct span *rest)
{
    return take_char(rest, ':') && (!rest->len || rest->data[0] == ' ');
}

static bool read_spaced_without_pid(struct span text, struct tag *tag)
{
    struct span rest = text, name = take_until(&rest, ' ');

    if (!take_char(&rest, ' ') || has_char(name, ':'))
        return false;
    struct span version = take_while(&rest, is_version_char);
    struct span program = version.len ? take_between(text, rest) : name;
    return (!version.len || span_is(name, "syslogd")) && ends_in_colon(&rest) &&
           finish(tag, program, span_of(NULL), rest);
}

bool tag_read_spaced(struct span text, struct tag *tag)
{
    struct span rest = text;

    for (int words = 0; words < SPACED_WORDS_MAX && rest.len; words++, take_char(&rest, ' ')) {
        struct span word = take_until(&rest, ' ');
        if (word.len > 3 && word.data[0] != '[' && span_is(span_after(word, word.len - 2), "]:"))
            return read_with_pid(text, text.len - rest.len - 2, tag) && tag->certain;
        if (has_char(word, ':') || has_char(word, '['))
            break;
    }
    return read_spaced_without_pid(text, tag);
}
