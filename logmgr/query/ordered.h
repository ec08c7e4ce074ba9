/* ordered.h - passes whose rows come out in the order of sort_key, in bounded memory. */
#ifndef LOGMGR_QUERY_ORDERED_H
#define LOGMGR_QUERY_ORDERED_H

#include "logmgr/query/scan.h"
#include "logmgr/query/sorter.h"

struct ordered_pass {
    const struct filter_bounds *bounds; /* these three as in struct scan_pass */
    bool ignores_parts, reads_messages;
    /* Optional, on the workers: drops rows from the block's selection. */
    void (*narrow)(void *context, const struct scan_block *block);
    /* On the workers, in rising order of rows: appends what take should get for a row. */
    void (*describe)(void *context, const struct scan_block *block, size_t row, struct buffer *payload);
    /* On the caller's thread. */
    int (*take)(void *context, struct sort_key key, struct span payload, struct cms_error *err);
    /* Optional: nothing more is ready for now. */
    int (*pause)(void *context, struct cms_error *err);
    void *context;
};

/* Leaves out the rows before from. */
int ordered_run(struct scan *scan, const struct ordered_pass *pass, struct sort_key from,
                struct cms_error *err);

/* The key from which the newest count matches run. */
int ordered_find_start(struct scan *scan, uint64_t count, struct sort_key *from, struct cms_error *err);

/* A describe function that gives the whole record, and what reads it back, with its node's names. */
void ordered_describe_record(void *unused, const struct scan_block *block, size_t row,
                             struct buffer *payload);
int ordered_read_record(const struct roster *roster, struct span payload, struct record *record,
                        struct cms_error *err);

struct sort_key ordered_key(struct block_reader *reader, size_t row);

#endif
