/* sql_batch.h - many rows in few statements.
 * Errors: the first failure stops all further statements, and sql_batch_finish() returns it. */
#ifndef STATED_LEDGER_SQL_BATCH_H
#define STATED_LEDGER_SQL_BATCH_H

#include "server/database.h"

/* The caller sets the first three members and zeroes the rest. A statement is head, rows such as (1,'a')
 * separated by commas, and tail, which may be NULL. */
struct sql_batch {
    struct database_connection *connection;
    const char *head, *tail;

    struct buffer sql;
    int errnum;
    struct cms_error error;
};

void sql_batch_add(struct sql_batch *batch, const struct database_value *values, size_t count);
/* Sends the rest, and frees the batch's memory. */
int sql_batch_finish(struct sql_batch *batch, struct cms_error *err);
/* Frees it without sending. */
void sql_batch_release(struct sql_batch *batch);

/* NULL for an empty text. */
static inline struct database_value sql_text_or_null(struct span text)
{
    return text.len ? DB_TEXT(text) : (struct database_value){ .kind = DATABASE_NULL };
}

#endif
