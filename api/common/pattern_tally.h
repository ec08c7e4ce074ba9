/* pattern_tally.h - how often each 64-bit hash was added, in 8 bytes a hash. Private to pattern*.c.
 * A zeroed struct is empty. Counts stop at 65,535, and hashes that agree in their first 48 bits are one.
 * Errors: without memory an addition is lost and failed is set. */
#ifndef COMMON_PATTERN_TALLY_H
#define COMMON_PATTERN_TALLY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct tally {
    uint64_t *slots;
    size_t used, capacity;
    bool failed;
};

/* Returns whether the hash is new. */
bool tally_add(struct tally *tally, uint64_t hash);
unsigned tally_count(const struct tally *tally, uint64_t hash);
/* A large tally is mostly outside the cache. This starts fetching what the calls above will need. */
void tally_prefetch(const struct tally *tally, uint64_t hash);
void tally_release(struct tally *tally);

#endif
