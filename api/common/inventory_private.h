/* inventory_private.h - what node sets need of an inventory. Private to inventory*.c. */
#ifndef COMMON_INVENTORY_PRIVATE_H
#define COMMON_INVENTORY_PRIVATE_H

#include "common/inventory.h"

/* The node whose nid a run of digits gives, or -1. */
int inventory_find_nid(const struct inventory *inventory, struct span digits);

/* The nodes of a cabinet, chassis or slot, named in lower case. *cursor starts at 0; -1 is the end. */
int inventory_next_in_place(const struct inventory *inventory, struct span place, uint32_t *cursor);

#endif
