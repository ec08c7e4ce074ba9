/* take.h - taking pieces off the front of a span, for hand-written parsers. ASCII only, whatever the locale.
 * A call that returns false leaves *rest as it was. */
#ifndef COMMON_TAKE_H
#define COMMON_TAKE_H

#include "common/ascii.h"

/* The first byte, or NUL at the end. */
static inline char take_peek(struct span rest)
{
    return rest.len ? rest.data[0] : '\0';
}

/* count bytes must be there. */
static inline struct span take_bytes(struct span *rest, size_t count)
{
    struct span taken = span_make(rest->data, count);

    *rest = span_after(*rest, count);
    return taken;
}

static inline bool take_char(struct span *rest, char c)
{
    if (!rest->len || rest->data[0] != c)
        return false;
    take_bytes(rest, 1);
    return true;
}

static inline bool take_text(struct span *rest, const char *text)
{
    if (!span_starts_with(*rest, text))
        return false;
    take_bytes(rest, strlen(text));
    return true;
}

static inline struct span take_while(struct span *rest, bool (*accept)(char))
{
    size_t len = 0;

    while (len < rest->len && accept(rest->data[len]))
        len++;
    return take_bytes(rest, len);
}

/* Whether text has bytes, and accept likes them all. */
static inline bool span_consists_of(struct span text, bool (*accept)(char))
{
    return take_while(&text, accept).len && !text.len;
}

/* Without white space at either end. */
static inline struct span span_trim(struct span text)
{
    take_while(&text, ascii_is_space);
    while (text.len && ascii_is_space(text.data[text.len - 1]))
        text.len--;
    return text;
}

/* All before the first stop, which stays; everything if there is none. */
static inline struct span take_until(struct span *rest, char stop)
{
    const char *end = rest->len ? memchr(rest->data, stop, rest->len) : NULL;

    return take_bytes(rest, end ? (size_t)(end - rest->data) : rest->len);
}

/* Returns whether there were any. */
static inline bool take_spaces(struct span *rest)
{
    size_t len = rest->len;

    while (take_char(rest, ' '))
        ;
    return rest->len < len;
}

/* From min to max (at most 9) digits. More may follow. */
static inline bool take_number(struct span *rest, size_t min, size_t max, int *number)
{
    size_t len = 0;
    int value = 0;

    while (len < max && len < rest->len && ascii_is_digit(rest->data[len]))
        value = value * 10 + (rest->data[len++] - '0');
    if (len < min)
        return false;
    take_bytes(rest, len);
    *number = value;
    return true;
}

/* A line without its LF or CR LF; the last one needs neither. */
static inline bool take_line(struct span *rest, struct span *line)
{
    if (!rest->len)
        return false;
    *line = take_until(rest, '\n');
    take_char(rest, '\n');
    line->len -= line->len && line->data[line->len - 1] == '\r';
    return true;
}

/* UTF-8's byte order mark. */
static inline bool take_bom(struct span *rest)
{
    return take_text(rest, "\xef\xbb\xbf");
}

/* What was taken between two states of one span. */
static inline struct span take_between(struct span before, struct span after)
{
    return span_make(before.data, before.len - after.len);
}

#endif
