/* ascii.h - classes and letter case of ASCII characters, whatever the locale. */
#ifndef COMMON_ASCII_H
#define COMMON_ASCII_H

#include "common/span.h"

#include <stdint.h>

static inline bool ascii_is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

static inline bool ascii_is_upper(char c)
{
    return (unsigned char)(c - 'A') < 26;
}

static inline bool ascii_is_letter(char c)
{
    return ascii_is_upper((char)(c & ~0x20));
}

static inline bool ascii_is_alnum(char c)
{
    return ascii_is_letter(c) || ascii_is_digit(c);
}

static inline bool ascii_is_space(char c)
{
    return c == ' ' || (unsigned char)(c - '\t') < 5;
}

/* Unlike strchr(), never finds a NUL. */
static inline bool ascii_is_one_of(char c, const char *choices)
{
    return c && strchr(choices, c);
}

/* Whether no byte lies beyond ASCII. */
static inline bool ascii_is_all(struct span text)
{
    uint64_t seen = 0, eight;
    size_t at = 0;

    for (; at + sizeof(eight) <= text.len; at += sizeof(eight)) {
        memcpy(&eight, text.data + at, sizeof(eight));
        seen |= eight;
    }
    for (; at < text.len; at++)
        seen |= (unsigned char)text.data[at];
    return !(seen & UINT64_C(0x8080808080808080));
}

static inline char ascii_lower(char c)
{
    return ascii_is_upper(c) ? (char)(c | 0x20) : c;
}

/* Writes text.len bytes to out, which may be text.data, and returns them. */
static inline struct span ascii_copy_lower(char *out, struct span text)
{
    for (size_t i = 0; i < text.len; i++)
        out[i] = ascii_lower(text.data[i]);
    return span_make(out, text.len);
}

#endif
