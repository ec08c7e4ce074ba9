/* words.h - what a word is, for --word and for the word filter of a block. */
#ifndef COMMON_WORDS_H
#define COMMON_WORDS_H

#include <stdbool.h>

/* ASCII letters, digits and the underscore, as in grep -w. */
static inline bool is_word_char(char c)
{
    return (unsigned char)((c | 0x20) - 'a') < 26 || (unsigned char)(c - '0') < 10 || c == '_';
}

#endif
