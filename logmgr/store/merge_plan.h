/* merge_plan.h - which blocks to merge. Only neighbours in arrival merge, so that ids keep their meaning. */
#ifndef LOGMGR_STORE_MERGE_PLAN_H
#define LOGMGR_STORE_MERGE_PLAN_H

#include "logmgr/store/block.h"

struct merge_group {
    size_t count; /* at least 1 */
    bool is_open; /* later blocks may still join it */
    bool is_due;  /* it has several blocks, and waiting for more would gain little */
};

/* Sorts by day and arrival. */
void merge_plan_sort(struct block_info *blocks, size_t count);

/* The longest run from the first of these sorted blocks that fits in one. */
struct merge_group merge_plan_next(const struct block_info *blocks, size_t count, int64_t now);

#endif
