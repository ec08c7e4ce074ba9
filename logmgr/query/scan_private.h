/* scan_private.h - what scan.c, which reads one block, shares with scan_run.c, which spreads a pass over
 * threads. */
#ifndef LOGMGR_QUERY_SCAN_PRIVATE_H
#define LOGMGR_QUERY_SCAN_PRIVATE_H

#include "logmgr/query/scan.h"

/* The blocks that a pass must look at, in its order. The caller frees the array. */
const struct block_info **scan_plan(const struct scan *scan, const struct scan_pass *pass, size_t *count);

/* Fetches a block unless its word filter rules it out, and gives its matching rows to the pass. */
int scan_visit(struct scan *scan, const struct scan_pass *pass, unsigned worker,
               const struct block_info *info, struct buffer *result, struct cms_error *err);

/* Unblocks workers that wait for the database. The scan is then good only for closing. */
void scan_interrupt(struct scan *scan);

#endif
