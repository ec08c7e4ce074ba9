/* sorter.h - merges sorted runs of items in bounded memory, through an unnamed file when they do not fit.
 * Blocks overlap in time, without limit when one clock is wrong or many files were imported. */
#ifndef LOGMGR_QUERY_SORTER_H
#define LOGMGR_QUERY_SORTER_H

#include "common/buffer.h"
#include "common/error.h"

/* The order of all stored records: by time, then by arrival. */
struct sort_key {
    int64_t time, block;
    int32_t tie;
};

#define SORT_KEY_FIRST ((struct sort_key){ INT64_MIN, INT64_MIN, INT32_MIN })

static inline bool sort_key_less(const struct sort_key *a, const struct sort_key *b)
{
    return a->time != b->time     ? a->time < b->time
           : a->block != b->block ? a->block < b->block
                                  : a->tie < b->tie;
}

/* Keys so changed sort the other way round. */
static inline struct sort_key sort_key_reverse(struct sort_key key)
{
    return (struct sort_key){ ~key.time, ~key.block, ~key.tie };
}

/* Appends an item to a run, whose keys must rise. */
void sort_run_add(struct buffer *run, struct sort_key key, struct span payload);

struct sorter;

struct sorter *sorter_create(const char *spill_dir, size_t max_memory);
void sorter_destroy(struct sorter *sorter);

/* Takes the run's memory, and leaves it empty. */
int sorter_add(struct sorter *sorter, struct buffer *run, struct cms_error *err);

/* Takes out the least item if its time is below before. Returns 1, 0 if there is none such, or -1.
 * The payload is valid until the next call. */
int sorter_next(struct sorter *sorter, int64_t before, struct sort_key *key, struct span *payload,
                struct cms_error *err);

#endif
