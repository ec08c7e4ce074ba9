/* merger.h - rewrites runs of small blocks as large ones. One thread at a time.
 * Managers that share a database need no lease for this: of two that merge the same block, one rolls back. */
#ifndef LOGMGR_STORE_MERGER_H
#define LOGMGR_STORE_MERGER_H

#include "logmgr/store/store.h"

struct merger;

struct merger *merger_create(void);
void merger_destroy(struct merger *merger);

/* Merges what is due, or with everything all that can be merged.
 * Returns how many small blocks still wait for a merge, or -1. */
int64_t merger_run(struct merger *merger, struct database_connection *connection, bool everything,
                   struct cancel cancel, struct cms_error *err);

#endif
