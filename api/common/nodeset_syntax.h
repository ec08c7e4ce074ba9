/* nodeset_syntax.h - what reading and folding node sets must agree on. Private to nodeset*.c. */
#ifndef COMMON_NODESET_SYNTAX_H
#define COMMON_NODESET_SYNTAX_H

#include "common/ascii.h"
#include "common/nodeset.h"
#include "common/string_table.h"

/* A longer run of digits is no number, only text. */
enum {
    NODESET_MAX_DIGITS = 18
};

/* Whether a character of a name needs a backslash before it. */
static inline bool nodeset_is_special(char c, bool starts_name)
{
    switch (c) {
    case ',':
    case '!':
    case '&':
    case '^':
    case '[':
    case ']':
    case '*':
    case '?':
    case '\\':
        return true;
    default:
        return ascii_is_space(c) || (c == '@' && starts_name);
    }
}

/* Adds the expression's nodes to names: all of them, or none after an error. resolver may be NULL. */
int nodeset_expand(const char *expression, const struct nodeset_resolver *resolver,
                   struct string_table *names, struct cms_error *err);

#endif
