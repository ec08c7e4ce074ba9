/* ownership.h - the records that a user without a role may read; doc/access.md has the rules.
 * Threads: once loaded it is only read. */
#ifndef LOGMGR_JOIN_OWNERSHIP_H
#define LOGMGR_JOIN_OWNERSHIP_H

#include "logmgr/join/occupancy.h"
#include "logmgr/store/block_reader.h"

struct ownership;

/* Knows nothing of records stamped before since. It borrows the roster. Errors: as occupancy_load(). */
struct ownership *ownership_load(struct database_connection *connection, const struct roster *roster,
                                 const struct caller *user, int64_t since, struct cms_error *err);
/* NULL is fine. */
void ownership_destroy(struct ownership *ownership);

/* Whether any record between two times could be the user's. */
bool ownership_touches(const struct ownership *ownership, int64_t first, int64_t last);
bool ownership_holds(const struct ownership *ownership, const struct record *record);
/* The same for some rows of a block. It keeps those that hold, in order, and returns how many. */
size_t ownership_keep_rows(const struct ownership *ownership, struct block_reader *reader, uint16_t *rows,
                           size_t count);

#endif
