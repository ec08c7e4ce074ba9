#include "common/buffer.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    FIRST_CAPACITY = 128,
    MAX_CAPACITY = INT32_MAX
};

char *buffer_grow(struct buffer *buffer, size_t extra)
{
    size_t len = buffer_len(buffer);
    bool fits = extra <= MAX_CAPACITY - len;

    if (fits && !buffer->str)
        buffer->str = es_newStr((es_size_t)(extra > FIRST_CAPACITY ? extra : FIRST_CAPACITY));
    else if (fits) /* libestr adds at least this much to the capacity, and at least doubles it */
        fits = es_extendBuf(&buffer->str, (es_size_t)(len + extra - buffer->str->lenBuf)) == 0;
    if (!fits || !buffer->str) {
        buffer->failed = true;
        return NULL;
    }
    return buffer_data(buffer) + len;
}

void buffer_add_number(struct buffer *buffer, uint64_t number)
{
    char digits[20];
    size_t start = sizeof(digits);

    do
        digits[--start] = (char)('0' + number % 10);
    while (number /= 10);
    buffer_add(buffer, digits + start, sizeof(digits) - start);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    int len = vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *end = len < 0 ? NULL : buffer_reserve(buffer, (size_t)len + 1);
    if (!end) {
        buffer->failed = true;
        return;
    }
    va_start(args, format);
    vsnprintf(end, (size_t)len + 1, format, args);
    va_end(args);
    buffer_commit(buffer, (size_t)len);
}

void buffer_consume(struct buffer *buffer, size_t count)
{
    size_t left = count < buffer_len(buffer) ? buffer_len(buffer) - count : 0;
    char *data = buffer_data(buffer);

    if (data && left && count)
        memmove(data, data + count, left);
    buffer_truncate(buffer, left);
}

const char *buffer_text(struct buffer *buffer)
{
    char *end = buffer_reserve(buffer, 1);

    if (!end)
        return "";
    *end = '\0';
    return buffer_data(buffer);
}

void buffer_release(struct buffer *buffer)
{
    if (buffer->str)
        es_deleteStr(buffer->str);
    *buffer = (struct buffer){ 0 };
}
