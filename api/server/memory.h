/* memory.h - allocation for daemons, which end the process when memory runs out: what they acknowledged is
 * in the journal or the database, and a restart is safer than going on half-built. Not for libcms. */
#ifndef SERVER_MEMORY_H
#define SERVER_MEMORY_H

#include "common/string_table.h"

/* Zeroed. */
void *memory_alloc(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *memory_resize(void *array, size_t count, size_t size) __attribute__((returns_nonnull));
/* Makes room for one more than count items, doubling *capacity when needed. */
void *memory_grow(void *array, size_t count, size_t *capacity, size_t size) __attribute__((returns_nonnull));
/* NULL stays NULL. */
char *memory_copy_text(const char *text);
/* Passes on the result of another allocator. */
void *memory_require(void *allocated) __attribute__((returns_nonnull));
void memory_require_buffer(const struct buffer *buffer);
/* string_table_add(). The string is new if its number equals the count before the call. */
uint32_t memory_intern(struct string_table *table, struct span string);

#endif
