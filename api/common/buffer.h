/* buffer.h - a growing byte buffer on libestr, of at most 2 GiB.
 * A zeroed struct is an empty buffer. Its bytes move when it grows.
 * Errors: an append that finds no memory does nothing and sets failed, which stays set until the buffer
 * is cleared. So a caller appends freely and checks once. */
#ifndef COMMON_BUFFER_H
#define COMMON_BUFFER_H

#include "common/span.h"

#include <stdint.h>
#include <stdlib.h>

#include <libestr.h>

struct buffer {
    es_str_t *str;
    bool failed;
};

static inline size_t buffer_len(const struct buffer *buffer)
{
    return buffer->str ? buffer->str->lenStr : 0;
}

static inline char *buffer_data(const struct buffer *buffer)
{
    return buffer->str ? (char *)es_getBufAddr(buffer->str) : NULL;
}

static inline struct span buffer_span(const struct buffer *buffer)
{
    return span_make(buffer_data(buffer), buffer_len(buffer));
}

char *buffer_grow(struct buffer *buffer, size_t extra);

/* Room for extra bytes at the end, or NULL. buffer_commit() then counts those that were written. */
static inline char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    es_str_t *str = buffer->str;
    if (str && str->lenBuf - str->lenStr >= extra)
        return (char *)es_getBufAddr(str) + str->lenStr;
    return buffer_grow(buffer, extra);
}

static inline void buffer_commit(struct buffer *buffer, size_t written)
{
    if (buffer->str)
        buffer->str->lenStr += (es_size_t)written;
}

/* The bytes must not lie in the buffer itself. */
static inline void buffer_add(struct buffer *buffer, const void *data, size_t len)
{
    char *end = len ? buffer_reserve(buffer, len) : NULL;
    if (end) {
        memcpy(end, data, len);
        buffer_commit(buffer, len);
    }
}

static inline void buffer_add_span(struct buffer *buffer, struct span bytes)
{
    buffer_add(buffer, bytes.data, bytes.len);
}

static inline void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

static inline void buffer_add_char(struct buffer *buffer, char c)
{
    buffer_add(buffer, &c, 1);
}

static inline void buffer_truncate(struct buffer *buffer, size_t len)
{
    if (buffer->str && len < buffer->str->lenStr)
        buffer->str->lenStr = (es_size_t)len;
}

/* Empties the buffer and keeps its memory. */
static inline void buffer_clear(struct buffer *buffer)
{
    buffer_truncate(buffer, 0);
    buffer->failed = false;
}

void buffer_add_number(struct buffer *buffer, uint64_t number);
void buffer_printf(struct buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Removes the first count bytes. */
void buffer_consume(struct buffer *buffer, size_t count);
/* The contents with a NUL after them, which buffer_len() does not count; "" without memory. */
const char *buffer_text(struct buffer *buffer);
/* Frees the memory and leaves an empty buffer. */
void buffer_release(struct buffer *buffer);

#endif
