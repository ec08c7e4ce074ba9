#include "common/pattern_tally.h"

#include <stdlib.h>

/* A slot is a hash with its count in place of the last bits, or 0. */
enum {
    COUNT_BITS = 16,
    COUNT_MASK = (1 << COUNT_BITS) - 1,
    FIRST_CAPACITY = 256,
};

static uint64_t *find_slot(const struct tally *tally, uint64_t hash)
{
    for (size_t at = hash >> COUNT_BITS;; at++) {
        uint64_t *slot = &tally->slots[at & (tally->capacity - 1)];
        if (!*slot || *slot >> COUNT_BITS == hash >> COUNT_BITS)
            return slot;
    }
}

static bool grow(struct tally *tally)
{
    struct tally larger = { .used = tally->used,
                            .capacity = tally->capacity ? 2 * tally->capacity : FIRST_CAPACITY };

    if (!(larger.slots = calloc(larger.capacity, sizeof(*larger.slots))))
        return false;
    for (size_t i = 0; i < tally->capacity; i++)
        if (tally->slots[i])
            *find_slot(&larger, tally->slots[i]) = tally->slots[i];
    free(tally->slots);
    *tally = larger;
    return true;
}

bool tally_add(struct tally *tally, uint64_t hash)
{
    if (tally->failed || (tally->used >= tally->capacity / 4 * 3 && !grow(tally))) {
        tally->failed = true;
        return false;
    }
    uint64_t *slot = find_slot(tally, hash), count = *slot & COUNT_MASK;
    *slot = hash >> COUNT_BITS << COUNT_BITS | (count + (count < COUNT_MASK));
    tally->used += count == 0;
    return count == 0;
}

unsigned tally_count(const struct tally *tally, uint64_t hash)
{
    return tally->capacity ? *find_slot(tally, hash) & COUNT_MASK : 0;
}

void tally_prefetch(const struct tally *tally, uint64_t hash)
{
    if (tally->capacity)
        __builtin_prefetch(&tally->slots[hash >> COUNT_BITS & (tally->capacity - 1)]);
}

void tally_release(struct tally *tally)
{
    free(tally->slots);
    *tally = (struct tally){ 0 };
}
