#include "server/memory.h"

#include <stdio.h>

static _Noreturn void give_up(void)
{
    fputs("out of memory\n", stderr);
    abort();
}

void *memory_require(void *allocated)
{
    if (!allocated)
        give_up();
    return allocated;
}

void memory_require_buffer(const struct buffer *buffer)
{
    if (buffer->failed)
        give_up();
}

void *memory_alloc(size_t count, size_t size)
{
    return memory_require(calloc(count ? count : 1, size));
}

void *memory_resize(void *array, size_t count, size_t size)
{
    return memory_require(reallocarray(array, count ? count : 1, size));
}

void *memory_grow(void *array, size_t count, size_t *capacity, size_t size)
{
    if (array && count < *capacity)
        return array;
    *capacity = count < 8 ? 16 : 2 * count;
    return memory_resize(array, *capacity, size);
}

char *memory_copy_text(const char *text)
{
    return text ? memory_require(strdup(text)) : NULL;
}

uint32_t memory_intern(struct string_table *table, struct span string)
{
    int number = string_table_add(table, string);

    if (number < 0)
        give_up();
    return (uint32_t)number;
}
