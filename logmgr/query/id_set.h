/* id_set.h - a set of small numbers: a list while that is smaller, then a bitmap. Zeroed at first. */
#ifndef LOGMGR_QUERY_ID_SET_H
#define LOGMGR_QUERY_ID_SET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct id_set {
    uint32_t *words; /* ids, perhaps with repeats; or bits */
    uint32_t count, capacity;
    bool is_bitmap;
};

size_t id_set_add_slowly(struct id_set *set, uint32_t id);

/* Returns by how many bytes the set grew. */
static inline size_t id_set_add(struct id_set *set, uint32_t id)
{
    if (set->is_bitmap && id / 32 < set->capacity) {
        set->words[id / 32] |= UINT32_C(1) << id % 32;
        return 0;
    }
    return !set->is_bitmap && set->count && set->words[set->count - 1] == id ? 0 : id_set_add_slowly(set, id);
}

/* Steps through the ids, some perhaps twice. *position starts at 0. */
bool id_set_next(const struct id_set *set, size_t *position, uint32_t *id);
void id_set_add_all(struct id_set *set, const struct id_set *other);
void id_set_release(struct id_set *set);

#endif
