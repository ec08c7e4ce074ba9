/* sieve.h - which of many owners' matches could take a record, at a cost that hardly grows with their number.
 * It may name too many, and never too few. */
#ifndef TRIGGERS_ENGINE_SIEVE_H
#define TRIGGERS_ENGINE_SIEVE_H

#include "triggers/engine/matcher.h"

struct sieve;

struct sieve *sieve_create(size_t owner_count);
void sieve_destroy(struct sieve *sieve);

/* An owner may have several matchers. A zeroed one is passed over. */
void sieve_add(struct sieve *sieve, const struct matcher *matcher, uint32_t owner);
/* After the last sieve_add(). */
void sieve_finish(struct sieve *sieve);

/* Returns how many owners there are. They are in rising order, and last until the next call. */
size_t sieve_sift(struct sieve *sieve, const struct record *record, const uint32_t **owners);

#endif
