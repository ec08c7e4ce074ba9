#include "logmgr/store/merge_plan.h"

#include "common/clock.h"

enum {
    /* MariaDB turns an IN list of 1,000 into a subquery, and then locks the whole table. */
    MAX_SOURCES = 900,
    /* An open group is rewritten each time it is merged, so it waits for this many blocks or for a lull. */
    OPEN_SOURCES = 60,
    LULL_SECONDS = 10,
};

static int compare_arrival(const void *left, const void *right)
{
    const struct block_info *a = left, *b = right;

    return a->day != b->day ? (a->day > b->day) - (a->day < b->day) : (a->id > b->id) - (a->id < b->id);
}

void merge_plan_sort(struct block_info *blocks, size_t count)
{
    if (count)
        qsort(blocks, count, sizeof(*blocks), compare_arrival);
}

struct merge_group merge_plan_next(const struct block_info *blocks, size_t count, int64_t now)
{
    struct merge_group group = { .count = 1 };
    int64_t weight = blocks[0].weight;

    while (group.count < count && group.count < MAX_SOURCES && blocks[group.count].day == blocks[0].day &&
           weight + blocks[group.count].weight <= BLOCK_FULL_WEIGHT)
        weight += blocks[group.count++].weight;
    group.is_open = group.count == count;
    bool is_lull = llabs(now / USEC_PER_SEC - blocks[group.count - 1].max_received) >= LULL_SECONDS;
    group.is_due = group.count > 1 && (!group.is_open || group.count >= OPEN_SOURCES || is_lull);
    return group;
}
