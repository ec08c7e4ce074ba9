#include "triggers/engine/matcher.h"

#include "common/fields.h"
#include "server/memory.h"

/* The match was tried when it was read, so only memory can be lacking. */
void matcher_init(struct matcher *matcher, const struct match *match)
{
    struct cms_error err;

    if (!match)
        return;
    matcher->match = match;
    matcher->filter = memory_require(match_create_filter(match, NULL, &err));
    matcher->regexes = memory_alloc(match->regex.count + 1, sizeof(struct regex *));
    for (size_t i = 0; i < match->regex.count; i++)
        matcher->regexes[i] =
            memory_require(regex_create(span_of(match->regex.items[i]), match->ignore_case, &err));
}

void matcher_release(struct matcher *matcher)
{
    for (struct regex **regex = matcher->regexes; regex && *regex; regex++)
        regex_destroy(*regex);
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

enum regex_result matcher_run_regexes(const struct matcher *matcher, struct span message,
                                      struct regex_scratch *scratch, struct buffer *captures)
{
    buffer_clear(captures);
    for (struct regex **regex = matcher->regexes; *regex; regex++) {
        enum regex_result result = regex_match(*regex, message, scratch);
        if (result != REGEX_MATCH)
            return result;
        add_captures(captures, *regex, message, scratch);
    }
    return REGEX_MATCH;
}
