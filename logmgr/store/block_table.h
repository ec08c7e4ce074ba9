/* block_table.h - the SQL for the tables block and journal_position. Errors are those of database.h. */
#ifndef LOGMGR_STORE_BLOCK_TABLE_H
#define LOGMGR_STORE_BLOCK_TABLE_H

#include "common/filter.h"
#include "logmgr/store/block.h"
#include "server/database.h"

/* Zeroed at first. */
struct catalogue {
    struct block_info *blocks;
    size_t count, capacity;
};

void catalogue_release(struct catalogue *catalogue);

/* Both append, in no order: the blocks that may hold records within bounds, or those from an id on. */
int block_table_list(struct database_connection *connection, const struct filter_bounds *bounds,
                     struct catalogue *catalogue, struct cms_error *err);
int block_table_list_from(struct database_connection *connection, int64_t first_id,
                          struct catalogue *catalogue, struct cms_error *err);

enum block_piece {
    BLOCK_WORDS,
    BLOCK_HEAD,
    BLOCK_DATA
};

/* Replaces out's contents. A block that is gone, or has been merged since, fails with ENOENT. */
int block_table_fetch(struct database_connection *connection, const struct block_info *info,
                      enum block_piece piece, struct buffer *out, struct cms_error *err);

/* Stores a block (or none, if NULL) and moves the journal's position, in one transaction.
 * Fails with ESTALE, changing nothing, unless the position was still at from. */
int block_table_append(struct database_connection *connection, const struct block *block, uint64_t journal_id,
                       uint64_t from, uint64_t to, struct cms_error *err);

/* Puts merged in the place of sources, which are of one day, in one transaction.
 * Fails with ESTALE, changing nothing, if any of them changed since it was listed. */
int block_table_replace(struct database_connection *connection, const struct block_info *sources,
                        size_t count, const struct block *merged, struct cms_error *err);

/* How far a journal is stored, as the connection's snapshot has it; 0 if not at all. */
int block_table_position(struct database_connection *connection, uint64_t journal_id, uint64_t *position,
                         struct cms_error *err);
/* The same for the journal's own writer: it waits for a commit whose answer was lost. */
int block_table_claim_position(struct database_connection *connection, uint64_t journal_id,
                               uint64_t *position, struct cms_error *err);

/* How far one journal is stored, and all that share the database, if there is room for them. */
struct stored_places {
    uint64_t own;
    size_t count;
    struct {
        uint64_t journal, position;
    } items[32];
};

int block_table_places(struct database_connection *connection, uint64_t journal_id,
                       struct stored_places *places, struct cms_error *err);

#endif
