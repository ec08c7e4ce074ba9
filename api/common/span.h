/* span.h - borrowed bytes with a length. They may hold NULs and are not terminated. */
#ifndef COMMON_SPAN_H
#define COMMON_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

struct span {
    const char *data; /* may be NULL when len is 0 */
    size_t len;
};

static inline struct span span_make(const void *data, size_t len)
{
    return (struct span){ data, len };
}

/* NULL gives the empty span. */
static inline struct span span_of(const char *text)
{
    return span_make(text, text ? strlen(text) : 0);
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

static inline bool span_equal_any_case(struct span a, struct span b)
{
    return a.len == b.len && (a.len == 0 || strncasecmp(a.data, b.data, a.len) == 0);
}

static inline bool span_is(struct span a, const char *text)
{
    return span_equal(a, span_of(text));
}

static inline bool span_starts_with(struct span a, const char *prefix)
{
    size_t len = strlen(prefix);
    return a.len >= len && (len == 0 || memcmp(a.data, prefix, len) == 0);
}

static inline int span_compare(struct span a, struct span b)
{
    size_t common = a.len < b.len ? a.len : b.len;
    int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

/* What follows the first count bytes, which must exist. */
static inline struct span span_after(struct span a, size_t count)
{
    return count ? span_make(a.data + count, a.len - count) : a;
}

#endif
