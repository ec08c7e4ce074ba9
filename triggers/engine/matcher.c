#include "triggers/engine/matcher.h"

#include "common/ascii.h"
#include "common/fields.h"
#include "common/text.h"
#include "server/memory.h"

#include <sys/param.h>

enum {
    ALL_STARTS_FACTOR = 8, /* all starts in a line together get so many times the effort */
    LONG_LINE = 4096,
};

struct matcher_regex {
    struct regex *plain;
    struct regex *from_start; /* the same as one attempt, which itself moves along the line; or NULL */
};

/* PCRE2 counts only backtracking. Where it knows that none can help, it would scan on and on uncounted. */
static struct regex *compile(const char *before, const char *pattern, const char *after, bool ignore_case)
{
    struct buffer text = { 0 };

    buffer_printf(&text, "(*NO_AUTO_POSSESS)%s%s%s", before, pattern, after);
    memory_require_buffer(&text);
    struct regex *regex = regex_create(buffer_span(&text), ignore_case, NULL);
    buffer_release(&text);
    return regex;
}

static struct regex *compile_from_start(const char *pattern, bool ignore_case)
{
    static const char *const changed_by_a_prefix[] = { "(*", "(?R", "(?0", "\\g" };

    for (size_t i = 0; i < ARRAY_SIZE(changed_by_a_prefix); i++)
        if (strstr(pattern, changed_by_a_prefix[i]))
            return NULL;
    return compile("(*NO_JIT)\\A(?s:.*?)(?:", pattern, ")", ignore_case);
}

/* The match was tried when it was read, so only memory can be lacking. */
void matcher_init(struct matcher *matcher, const struct match *match)
{
    struct cms_error err;

    if (!match)
        return;
    matcher->match = match;
    matcher->filter = memory_require(match_create_filter(match, NULL, &err));
    matcher->regexes = memory_alloc(match->regex.count + 1, sizeof(*matcher->regexes));
    for (size_t i = 0; i < match->regex.count; i++) {
        const char *pattern = match->regex.items[i];
        matcher->regexes[i].plain = memory_require(compile("", pattern, "", match->ignore_case));
        matcher->regexes[i].from_start = compile_from_start(pattern, match->ignore_case);
    }
}

void matcher_release(struct matcher *matcher)
{
    for (struct matcher_regex *regex = matcher->regexes; regex && regex->plain; regex++) {
        regex_destroy(regex->plain);
        regex_destroy(regex->from_start);
    }
    free(matcher->regexes);
    filter_destroy(matcher->filter);
}

void matcher_use_inventory(struct matcher *matcher, const struct inventory *inventory)
{
    struct cms_error err;

    if (!matcher->match || !matcher->match->nodes.count)
        return;
    filter_destroy(matcher->filter);
    matcher->filter = match_create_filter(matcher->match, inventory, &err);
    /* Places can stand for more nodes than a set may have. The names as written still hold then. */
    if (!matcher->filter)
        matcher->filter = memory_require(match_create_filter(matcher->match, NULL, &err));
}

static void add_captures(struct buffer *captures, const struct regex *regex, struct span message,
                         const struct regex_scratch *scratch)
{
    const char *name;
    unsigned number;

    for (size_t i = 0; (name = regex_group_name(regex, i, &number)); i++) {
        struct span value = regex_captured(scratch, message, number);
        if (value.len)
            fields_set(captures, span_of(name), value);
    }
    memory_require_buffer(captures);
}

/* PCRE2 counts its limit anew at each place where a match might start, so a long line would multiply it. Each
 * start therefore gets only its share. Where one needs more, a single attempt gets the whole effort.
 * That attempt is interpreted, and a long line goes straight to it: native code, which serves ASCII lines,
 * counts a whole scan such as .*x as one step. */
static enum regex_result run(const struct matcher_regex *regex, struct span message,
                             enum matcher_effort effort, struct regex_scratch *scratch)
{
    size_t share = (size_t)effort * ALL_STARTS_FACTOR / MAX(message.len, ALL_STARTS_FACTOR);
    enum regex_result result = REGEX_GAVE_UP;

    regex_scratch_limit(scratch, (uint32_t)share);
    if (message.len < LONG_LINE || !regex->from_start || !ascii_is_all(message))
        result = regex_match(regex->plain, message, scratch);
    if (result != REGEX_GAVE_UP || !regex->from_start)
        return result;
    regex_scratch_limit(scratch, effort);
    result = regex_match(regex->from_start, message, scratch);
    /* A single attempt cannot pass a byte that is not UTF-8. */
    return result == REGEX_NO_MATCH && !text_is_utf8(message) ? REGEX_GAVE_UP : result;
}

enum regex_result matcher_run_regexes(const struct matcher *matcher, struct span message,
                                      enum matcher_effort effort, struct regex_scratch *scratch,
                                      struct buffer *captures)
{
    buffer_clear(captures);
    for (const struct matcher_regex *regex = matcher->regexes; regex->plain; regex++) {
        enum regex_result result = run(regex, message, effort, scratch);
        if (result != REGEX_MATCH)
            return result;
        add_captures(captures, regex->plain, message, scratch);
    }
    return REGEX_MATCH;
}
