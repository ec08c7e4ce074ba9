/* pattern_syntax.h - how shapes and patterns are spelled: words, punctuation and <*>. Private to pattern*.c.
 */
#ifndef COMMON_PATTERN_SYNTAX_H
#define COMMON_PATTERN_SYNTAX_H

#include "common/span.h"

#include <stdint.h>

#define PATTERN_MASK "<*>"

enum {
    PATTERN_MASK_LEN = sizeof(PATTERN_MASK) - 1,
    PATTERN_MAX_SHAPE = 512,
    PATTERN_MAX_WORDS = 64, /* later ones are never masked by clustering */
};

/* A word runs from one break to the next. */
enum {
    PATTERN_BREAK = 1,
    PATTERN_JOINS = 2, /* a break that does not part two masks: they become one */
    PATTERN_DIGIT = 4,
    PATTERN_SLASH = 8,
    PATTERN_DOT = 16,
};

extern const uint8_t pattern_classes[256];

static inline unsigned pattern_class(char c)
{
    return pattern_classes[(unsigned char)c];
}

/* Writes a mask at end, or lets one just before it stand for both. Returns the new end. */
static inline char *pattern_put_mask(const char *start, char *end)
{
    char *at = end;

    while (at > start && pattern_class(at[-1]) & PATTERN_JOINS)
        at--;
    if (at - start >= PATTERN_MASK_LEN && memcmp(at - PATTERN_MASK_LEN, PATTERN_MASK, PATTERN_MASK_LEN) == 0)
        return at;
    memcpy(end, PATTERN_MASK, PATTERN_MASK_LEN); /* NOLINT(bugprone-not-null-terminated-result) */
    return end + PATTERN_MASK_LEN;
}

#endif
