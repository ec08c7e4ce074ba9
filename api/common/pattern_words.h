/* pattern_words.h - a shape or pattern as words, and the gaps of punctuation and masks around them.
 * Private to pattern*.c. */
#ifndef COMMON_PATTERN_WORDS_H
#define COMMON_PATTERN_WORDS_H

#include "common/buffer.h"
#include "common/pattern_syntax.h"

/* Borrows the text. With more words than fit, the last one is all the rest. */
struct pattern_words {
    struct span text;
    size_t count;
    struct span word[PATTERN_MAX_WORDS];
};

void pattern_words_split(struct pattern_words *words, struct span text);

/* What comes before a word; with index == count, what follows the last. */
struct span pattern_words_gap(const struct pattern_words *words, size_t index);

/* The first, or NULL. */
const char *pattern_find_mask(struct span text);
/* Appends a mask, unless one at the end of out can stand for both. */
void pattern_add_mask(struct buffer *out);
/* Appends text, whose first mask may join one at the end of out. */
void pattern_add_gap(struct buffer *out, struct span gap);

#endif
