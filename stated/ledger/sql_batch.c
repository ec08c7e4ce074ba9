#include "stated/ledger/sql_batch.h"

#include "server/memory.h"

#include <errno.h>

enum {
    STATEMENT_BYTES = 512 << 10
};

static void send_rows(struct sql_batch *batch)
{
    if (batch->tail)
        buffer_add_text(&batch->sql, batch->tail);
    const char *sql = buffer_text(&batch->sql);
    memory_require_buffer(&batch->sql);
    if (database_run(batch->connection, sql, NULL, 0, &batch->error) < 0)
        batch->errnum = errno;
    buffer_clear(&batch->sql);
}

void sql_batch_add(struct sql_batch *batch, const struct database_value *values, size_t count)
{
    if (batch->errnum)
        return;
    buffer_add_text(&batch->sql, buffer_len(&batch->sql) ? "," : batch->head);
    for (size_t i = 0; i < count; i++) {
        buffer_add_char(&batch->sql, i ? ',' : '(');
        database_add_literal(&batch->sql, &values[i]);
    }
    buffer_add_char(&batch->sql, ')');
    if (buffer_len(&batch->sql) >= STATEMENT_BYTES)
        send_rows(batch);
}

int sql_batch_finish(struct sql_batch *batch, struct cms_error *err)
{
    if (buffer_len(&batch->sql))
        send_rows(batch);
    sql_batch_release(batch);
    return batch->errnum ? cms_error_set(err, batch->errnum, "%s", batch->error.text) : 0;
}

void sql_batch_release(struct sql_batch *batch)
{
    buffer_release(&batch->sql);
}
