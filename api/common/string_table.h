/* string_table.h - distinct byte strings, numbered from 0 as they are added.
 * A zeroed struct is an empty table. Its strings move when it grows.
 * Threads: calls that take a const table may run side by side. */
#ifndef COMMON_STRING_TABLE_H
#define COMMON_STRING_TABLE_H

#include "common/buffer.h"

struct string_table {
    struct buffer bytes;
    uint32_t *ends; /* of each string in bytes, past its NUL */
    struct string_slot *slots;
    size_t count, capacity;
};

/* The string's number, old or new; -1 without memory. */
int string_table_add(struct string_table *table, struct span string);
/* The string's number, or -1. */
int string_table_find(const struct string_table *table, struct span string);
/* After this, adding any of other's strings cannot fail. -1 without memory. */
int string_table_make_room(struct string_table *table, const struct string_table *other);
size_t string_table_memory(const struct string_table *table);
/* Empties the table, and keeps its memory if it was well used. */
void string_table_clear(struct string_table *table);
/* Frees the memory and leaves an empty table. */
void string_table_release(struct string_table *table);

/* The string is followed by a NUL. */
static inline struct span string_table_get(const struct string_table *table, size_t number)
{
    uint32_t start = number ? table->ends[number - 1] : 0;
    return span_make(es_getBufAddr(table->bytes.str) + start, table->ends[number] - start - 1);
}

#endif
