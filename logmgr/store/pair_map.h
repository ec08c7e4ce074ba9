/* pair_map.h - which pairs of neighbouring characters a text has, letter case aside.
 * A chunk holds like messages, so most chunks lack some pair of any given substring and need not be inflated.
 * The numbering of pairs is part of the block format. */
#ifndef LOGMGR_STORE_PAIR_MAP_H
#define LOGMGR_STORE_PAIR_MAP_H

#include "common/span.h"

#include <stdint.h>

struct pair_map {
    uint8_t bits[64 * 64 / 8];
};

void pair_map_add(struct pair_map *map, struct span text);
bool pair_map_holds(const struct pair_map *map, const struct pair_map *wanted);

#endif
