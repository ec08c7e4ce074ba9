#include "logmgr/query/id_set.h"

#include "server/memory.h"

static int compare_ids(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

    return (a > b) - (a < b);
}

static void drop_repeats(struct id_set *set)
{
    uint32_t kept = 1;

    qsort(set->words, set->count, sizeof(*set->words), compare_ids);
    for (uint32_t i = 1; i < set->count; i++)
        if (set->words[i] != set->words[kept - 1])
            set->words[kept++] = set->words[i];
    set->count = kept;
}

static void resize(struct id_set *set, uint32_t capacity)
{
    set->words = memory_resize(set->words, capacity, sizeof(*set->words));
    memset(set->words + set->capacity, 0, (capacity - set->capacity) * sizeof(*set->words));
    set->capacity = capacity;
}

static void set_bit(struct id_set *set, uint32_t id)
{
    if (id / 32 >= set->capacity)
        resize(set, (id / 32 | 15) + 1);
    set->words[id / 32] |= UINT32_C(1) << id % 32;
}

static void become_bitmap(struct id_set *set)
{
    struct id_set list = *set;

    *set = (struct id_set){ .is_bitmap = true };
    resize(set, list.capacity);
    for (uint32_t i = 0; i < list.count; i++)
        set_bit(set, list.words[i]);
    free(list.words);
}

static void make_room(struct id_set *set)
{
    if (set->count)
        drop_repeats(set);
    if (set->count > 1 && set->words[set->count - 1] / 32 < 4 * set->count)
        become_bitmap(set);
    else if (2 * set->count >= set->capacity)
        resize(set, set->capacity ? 2 * set->capacity : 4);
}

size_t id_set_add_slowly(struct id_set *set, uint32_t id)
{
    uint32_t capacity = set->capacity;

    if (!set->is_bitmap && set->count == set->capacity)
        make_room(set);
    if (set->is_bitmap)
        set_bit(set, id);
    else
        set->words[set->count++] = id;
    return (set->capacity - capacity) * sizeof(*set->words);
}

bool id_set_next(const struct id_set *set, size_t *position, uint32_t *id)
{
    if (!set->is_bitmap) {
        if (*position >= set->count)
            return false;
        *id = set->words[(*position)++];
        return true;
    }
    for (size_t at = *position; at / 32 < set->capacity; at = (at | 31) + 1) {
        uint32_t rest = set->words[at / 32] >> at % 32;
        if (rest) {
            *id = (uint32_t)at + (uint32_t)__builtin_ctz(rest);
            *position = (size_t)*id + 1;
            return true;
        }
    }
    return false;
}

void id_set_add_all(struct id_set *set, const struct id_set *other)
{
    uint32_t id;

    if (set->is_bitmap && other->is_bitmap && set->capacity >= other->capacity) {
        for (uint32_t i = 0; i < other->capacity; i++)
            set->words[i] |= other->words[i];
        return;
    }
    for (size_t position = 0; id_set_next(other, &position, &id);)
        id_set_add(set, id);
}

void id_set_release(struct id_set *set)
{
    free(set->words);
    *set = (struct id_set){ 0 };
}
