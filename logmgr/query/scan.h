/* scan.h - one search's snapshot of the stored blocks, and passes over them on several threads.
 * Errors: a damaged block does not stop a pass. The pass leaves it out, and scan_check() reports it. */
#ifndef LOGMGR_QUERY_SCAN_H
#define LOGMGR_QUERY_SCAN_H

#include "logmgr/join/ownership.h"
#include "logmgr/query/selection.h"
#include "logmgr/query/word_cache.h"
#include "logmgr/store/store.h"

struct scan_setup {
    struct database *database;
    struct word_cache *cache;
    const char *spill_dir;
    unsigned threads;
    const struct filter *filter;
    const struct job_scope *jobs;      /* counts as a part of the filter */
    const struct ownership *ownership; /* if not NULL, no pass sees any other row, whatever it ignores */
    const struct roster *roster;
    const struct filter_bounds *listed; /* what all passes together will look at; NULL: the filter's bounds */
    struct cancel cancel;
};

struct scan;

/* Borrows what setup points to. The snapshot keeps partitions from being dropped, so close it soon. */
struct scan *scan_open(const struct scan_setup *setup, struct cms_error *err);
void scan_close(struct scan *scan);

const struct scan_setup *scan_get_setup(const struct scan *scan);
/* For reading other tables in the same snapshot. Not during a pass. */
struct database_connection *scan_connection(struct scan *scan);
/* The earliest and latest time that a match could have. */
void scan_time_range(const struct scan *scan, int64_t *first, int64_t *last);
/* The share of the snapshot's blocks that lie wholly outside the bounds. */
double scan_share_outside(const struct scan *scan, const struct filter_bounds *bounds);
/* Fails if the passes so far left anything out. */
int scan_check(const struct scan *scan, struct cms_error *err);

/* A block's matching rows, of which there is at least one. */
struct scan_block {
    unsigned worker; /* below the setup's threads */
    struct block_reader *reader;
    struct selection *selection;
    struct buffer *result; /* empty at first */
    const struct roster *roster;
};

/* The name by which output knows the host with an entry number. */
static inline struct span scan_block_host(const struct scan_block *block, size_t entry)
{
    return roster_name(block->roster, block_entry(block->reader, PART_HOST, entry));
}

struct scan_pass {
    const struct filter_bounds *bounds; /* NULL: the filter's */
    int64_t skips_before;               /* blocks whose every time is earlier are not wanted */
    bool ignores_parts;                 /* every row within the bounds matches */
    bool reads_messages;
    bool newest_first; /* blocks go by falling max_time, not by rising min_time */
    /* Optional: called instead of work where the catalogue shows that every row matches. */
    void (*take_whole)(void *context, const struct block_info *info);
    /* On the workers, side by side. It may change the selection. Damage shows only as a column is read, and
     * then the result is dropped; before it changes anything else, it must call block_reader_check(). */
    int (*work)(void *context, const struct scan_block *block, struct cms_error *err);
    /* Optional: on the caller's thread, for each block in order; next is NULL after the last. It may take the
     * result's memory. Returns 0, 1 to end the pass early, or -1. */
    int (*deliver)(void *context, struct buffer *result, const struct block_info *next,
                   struct cms_error *err);
    void *context;
};

int scan_run(struct scan *scan, const struct scan_pass *pass, struct cms_error *err);

#endif
