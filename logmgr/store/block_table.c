#include "logmgr/store/block_table.h"

#include "common/clock.h"
#include "server/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

/* In the order of struct block_info, after its id and day. */
#define SUMMARY_COLUMNS                                                                                      \
    "format, checksum, head_bytes, row_count, total, weight, min_time, max_time, time_unit, min_received, "  \
    "max_received, received_base, received_follows, severities, sources"
#define SELECT_INFO "SELECT id, DATEDIFF(day, '1970-01-01'), " SUMMARY_COLUMNS " FROM block "
/* The date of a day that is counted from 1970. */
#define DAY_VALUE "FROM_DAYS(719528 + ?)"
#define ONE_BLOCK " FROM block WHERE id = ? AND day = " DAY_VALUE " AND checksum = ?"

enum {
    INFO_COLUMNS = sizeof(struct block_info) / sizeof(int64_t)
};

void catalogue_release(struct catalogue *catalogue)
{
    free(catalogue->blocks);
    *catalogue = (struct catalogue){ 0 };
}

static void add_info(const struct span *columns, void *context)
{
    struct catalogue *catalogue = context;
    int64_t numbers[INFO_COLUMNS];

    for (size_t i = 0; i < INFO_COLUMNS; i++)
        numbers[i] = columns[i].data ? strtoll(columns[i].data, NULL, 10) : 0;
    catalogue->blocks =
        memory_grow(catalogue->blocks, catalogue->count, &catalogue->capacity, sizeof(numbers));
    memcpy(&catalogue->blocks[catalogue->count++], numbers, sizeof(numbers));
}

int block_table_list(struct database_connection *connection, const struct filter_bounds *bounds,
                     struct catalogue *catalogue, struct cms_error *err)
{
    /* No stamp is over a day ahead of its arrival, so earlier partitions stay unread. */
    int64_t first_day = MIN(MAX(bounds->since / USEC_PER_DAY - 1, 0), BLOCK_LAST_DAY);
    const char *sql = bounds->by_received
                          ? SELECT_INFO "WHERE day >= " DAY_VALUE " AND max_received * 1000000 >= ? AND "
                                        "min_received * 1000000 < ? AND severities & ? AND sources & ?"
                          : SELECT_INFO "WHERE day >= " DAY_VALUE " AND max_time >= ? AND min_time < ? AND "
                                        "severities & ? AND sources & ?";

    return database_query(connection, sql,
                          DB_VALUES(DB_NUMBER(first_day), DB_NUMBER(bounds->since), DB_NUMBER(bounds->until),
                                    DB_NUMBER(bounds->severities), DB_NUMBER(bounds->sources)),
                          add_info, catalogue, err) < 0
               ? -1
               : 0;
}

int block_table_list_from(struct database_connection *connection, int64_t first_id,
                          struct catalogue *catalogue, struct cms_error *err)
{
    int64_t count = database_query(connection, SELECT_INFO "WHERE id >= ?", DB_VALUES(DB_NUMBER(first_id)),
                                   add_info, catalogue, err);

    return count < 0 ? -1 : 0;
}

static void copy_piece(const struct span *columns, void *out)
{
    buffer_add_span(out, columns[0]);
}

int block_table_fetch(struct database_connection *connection, const struct block_info *info,
                      enum block_piece piece, struct buffer *out, struct cms_error *err)
{
    static const char *const queries[] = {
        [BLOCK_WORDS] = "SELECT words" ONE_BLOCK,
        [BLOCK_HEAD] = "SELECT LEFT(data, head_bytes)" ONE_BLOCK,
        [BLOCK_DATA] = "SELECT data" ONE_BLOCK,
    };

    buffer_clear(out);
    int64_t found =
        database_query(connection, queries[piece],
                       DB_VALUES(DB_NUMBER(info->id), DB_NUMBER(info->day), DB_NUMBER(info->checksum)),
                       copy_piece, out, err);
    memory_require_buffer(out);
    if (found == 0)
        return cms_error_set(err, ENOENT, "block %" PRId64 " is gone", info->id);
    return found < 0 ? -1 : 0;
}

static int run(struct database_connection *connection, const char *sql, struct cms_error *err)
{
    return database_run(connection, sql, NULL, 0, err) < 0 ? -1 : 0;
}

static int abandon(struct database_connection *connection)
{
    int saved_errno = errno;

    run(connection, "ROLLBACK", NULL);
    errno = saved_errno;
    return -1;
}

/* An id of 0 asks for the next one. */
static int insert_block(struct database_connection *connection, const struct block *block, int64_t id,
                        struct cms_error *err)
{
    struct database_value values[INFO_COLUMNS + 2];
    int64_t numbers[INFO_COLUMNS];

    memcpy(numbers, &block->info, sizeof(numbers));
    for (size_t i = 0; i < INFO_COLUMNS; i++)
        values[i] = DB_NUMBER(numbers[i]);
    values[0] = id ? DB_NUMBER(id) : (struct database_value){ .kind = DATABASE_NULL };
    values[INFO_COLUMNS] = DB_BYTES(buffer_span(&block->words));
    values[INFO_COLUMNS + 1] = DB_BYTES(buffer_span(&block->data));
    int64_t count =
        database_run(connection,
                     "INSERT INTO block (id, day, " SUMMARY_COLUMNS ", words, data) VALUES (?, " DAY_VALUE
                     ", ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                     values, ARRAY_SIZE(values), err);
    return count < 0 ? -1 : 0;
}

int block_table_append(struct database_connection *connection, const struct block *block, uint64_t journal_id,
                       uint64_t from, uint64_t to, struct cms_error *err)
{
    if (run(connection, "START TRANSACTION", err) < 0)
        return -1;
    int64_t moved = database_run(
        connection, "UPDATE journal_position SET position = ? WHERE journal_id = ? AND position = ?",
        DB_VALUES(DB_NUMBER(to), DB_NUMBER(journal_id), DB_NUMBER(from)), err);
    if (moved == 0)
        cms_error_set(err, ESTALE, "the stored position of the journal was moved by someone else");
    if (moved != 1 || (block && insert_block(connection, block, 0, err) < 0))
        return abandon(connection);
    return run(connection, "COMMIT", err);
}

/* The checksums matter: another manager's merge may have put a larger block under one of these ids. */
static int64_t delete_blocks(struct database_connection *connection, const struct block_info *blocks,
                             size_t count, struct cms_error *err)
{
    struct buffer sql = { 0 };

    buffer_add_text(&sql, "DELETE FROM block WHERE day = " DAY_VALUE " AND id IN ");
    for (size_t i = 0; i < count; i++)
        buffer_printf(&sql, "%c%" PRId64, i ? ',' : '(', blocks[i].id);
    buffer_add_text(&sql, ") AND checksum IN ");
    for (size_t i = 0; i < count; i++)
        buffer_printf(&sql, "%c%" PRId64, i ? ',' : '(', blocks[i].checksum);
    buffer_add_char(&sql, ')');
    const char *text = buffer_text(&sql);
    memory_require_buffer(&sql);
    int64_t deleted = database_run(connection, text, DB_VALUES(DB_NUMBER(blocks[0].day)), err);
    buffer_release(&sql);
    return deleted;
}

int block_table_replace(struct database_connection *connection, const struct block_info *sources,
                        size_t count, const struct block *merged, struct cms_error *err)
{
    if (run(connection, "START TRANSACTION", err) < 0)
        return -1;
    int64_t deleted = delete_blocks(connection, sources, count, err);
    if (deleted >= 0 && deleted != (int64_t)count)
        cms_error_set(err, ESTALE, "block %" PRId64 " or one after it changed during a merge", sources[0].id);
    if (deleted != (int64_t)count || insert_block(connection, merged, sources[0].id, err) < 0)
        return abandon(connection);
    return run(connection, "COMMIT", err);
}

int block_table_position(struct database_connection *connection, uint64_t journal_id, uint64_t *position,
                         struct cms_error *err)
{
    int64_t number = 0;
    int found =
        database_query_number(connection, "SELECT position FROM journal_position WHERE journal_id = ?",
                              DB_VALUES(DB_NUMBER(journal_id)), &number, err);

    *position = found > 0 ? (uint64_t)number : 0;
    return found < 0 ? -1 : 0;
}

static void add_place(const struct span *columns, void *context)
{
    struct stored_places *places = context;

    places->items[places->count].journal = (uint64_t)strtoll(columns[0].data, NULL, 10);
    places->items[places->count++].position = (uint64_t)strtoll(columns[1].data, NULL, 10);
}

int block_table_places(struct database_connection *connection, uint64_t journal_id,
                       struct stored_places *places, struct cms_error *err)
{
    places->count = 0;
    if (database_query(connection, "SELECT journal_id, position FROM journal_position LIMIT ?",
                       DB_VALUES(DB_NUMBER(ARRAY_SIZE(places->items))), add_place, places, err) < 0)
        return -1;
    return block_table_position(connection, journal_id, &places->own, err);
}

int block_table_claim_position(struct database_connection *connection, uint64_t journal_id,
                               uint64_t *position, struct cms_error *err)
{
    /* Touching the row waits for the lock of a transaction that is still in doubt. */
    if (database_run(connection,
                     "INSERT INTO journal_position VALUES (?, 0) ON DUPLICATE KEY UPDATE position = position",
                     DB_VALUES(DB_NUMBER(journal_id)), err) < 0)
        return -1;
    return block_table_position(connection, journal_id, position, err);
}
