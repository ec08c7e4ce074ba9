/* string_table.c - open addressing, at most half full. Unlike uthash, it allocates nothing for each string.
 */
#include "common/string_table.h"

#include <xxhash.h>

struct string_slot {
    uint32_t hash;
    uint32_t number; /* from 1; 0 in a free slot */
};

static uint32_t hash_of(struct span string)
{
    /* The loader picks this address at random, so a sender cannot prepare strings that collide. */
    static const char seed;
    return (uint32_t)XXH3_64bits_withSeed(string.data, string.len, (uintptr_t)&seed);
}

/* The slot that holds the string, or the free one where it belongs. */
static struct string_slot *find_slot(const struct string_table *table, struct span string, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct string_slot *slot = &table->slots[at & (2 * table->capacity - 1)];
        if (!slot->number ||
            (slot->hash == hash && span_equal(string_table_get(table, slot->number - 1), string)))
            return slot;
    }
}

static int grow(struct string_table *table, size_t count)
{
    size_t capacity = 8;

    if (count <= table->capacity)
        return 0;
    while (capacity < count)
        capacity *= 2;
    uint32_t *ends = reallocarray(table->ends, capacity, sizeof(*ends));
    if (!ends)
        return -1;
    table->ends = ends;
    struct string_slot *slots = calloc(2 * capacity, sizeof(*slots));
    if (!slots)
        return -1;
    for (size_t old = 0; old < 2 * table->capacity; old++) {
        size_t at = table->slots[old].hash;
        if (!table->slots[old].number)
            continue;
        while (slots[at & (2 * capacity - 1)].number)
            at++;
        slots[at & (2 * capacity - 1)] = table->slots[old];
    }
    free(table->slots);
    table->slots = slots;
    table->capacity = capacity;
    return 0;
}

int string_table_add(struct string_table *table, struct span string)
{
    uint32_t hash = hash_of(string);

    if (grow(table, table->count + 1) < 0)
        return -1;
    struct string_slot *slot = find_slot(table, string, hash);
    if (!slot->number) {
        if (!buffer_reserve(&table->bytes, string.len + 1))
            return -1;
        buffer_add_span(&table->bytes, string);
        buffer_add_char(&table->bytes, '\0');
        table->ends[table->count++] = (uint32_t)buffer_len(&table->bytes);
        *slot = (struct string_slot){ hash, (uint32_t)table->count };
    }
    return (int)slot->number - 1;
}

int string_table_find(const struct string_table *table, struct span string)
{
    return table->count ? (int)find_slot(table, string, hash_of(string))->number - 1 : -1;
}

int string_table_make_room(struct string_table *table, const struct string_table *other)
{
    if (!buffer_reserve(&table->bytes, buffer_len(&other->bytes)))
        return -1;
    return grow(table, table->count + other->count);
}

size_t string_table_memory(const struct string_table *table)
{
    return buffer_len(&table->bytes) + table->capacity * (sizeof(*table->ends) + 2 * sizeof(*table->slots));
}

void string_table_clear(struct string_table *table)
{
    /* A table that was once large would make every small use pay for wiping it. */
    if (table->capacity > 8 * (table->count + 1))
        string_table_release(table);
    else if (table->slots)
        memset(table->slots, 0, 2 * table->capacity * sizeof(*table->slots));
    buffer_clear(&table->bytes);
    table->count = 0;
}

void string_table_release(struct string_table *table)
{
    buffer_release(&table->bytes);
    free(table->ends);
    free(table->slots);
    *table = (struct string_table){ 0 };
}
