#include "stated/follow/position.h"

static void take_position(const struct span *columns, void *context)
{
    struct saved_position *saved = context;

    saved->position = strtoull(columns[0].data, NULL, 10);
    saved->awaited = strtoull(columns[1].data, NULL, 10);
}

int position_load(struct database *database, uint64_t journal, struct saved_position *saved,
                  struct cms_error *err)
{
    struct database_connection *connection = database_acquire(database, err);

    *saved = (struct saved_position){ 0 };
    int64_t rows =
        connection
            ? database_query(connection, "SELECT position, awaited FROM event_cursor WHERE journal_id = ?",
                             DB_VALUES(DB_NUMBER(journal)), take_position, saved, err)
            : -1;
    database_release(connection);
    return rows < 0 ? -1 : 0;
}

int position_save(struct database_connection *connection, struct cursor cursor, struct cms_error *err)
{
    int64_t rows = database_run(connection,
                                "INSERT INTO event_cursor (journal_id, position) VALUES (?, ?)"
                                " ON DUPLICATE KEY UPDATE position = GREATEST(position, VALUES(position))",
                                DB_VALUES(DB_NUMBER(cursor.journal), DB_NUMBER(cursor.position)), err);

    return rows < 0 ? -1 : 0;
}

int position_rewind(struct database_connection *connection, struct cursor cursor, struct cms_error *err)
{
    int64_t rows =
        database_run(connection, "UPDATE event_cursor SET position = ?, awaited = 0 WHERE journal_id = ?",
                     DB_VALUES(DB_NUMBER(cursor.position), DB_NUMBER(cursor.journal)), err);

    return rows < 0 ? -1 : 0;
}

int position_request(struct database *database, struct cursor cursor, struct cms_error *err)
{
    struct database_connection *connection = database_acquire(database, err);
    int64_t rows = connection
                       ? database_run(connection,
                                      "INSERT INTO event_cursor (journal_id, awaited) VALUES (?, ?)"
                                      " ON DUPLICATE KEY UPDATE awaited = GREATEST(awaited, VALUES(awaited))",
                                      DB_VALUES(DB_NUMBER(cursor.journal), DB_NUMBER(cursor.position)), err)
                       : -1;

    database_release(connection);
    return rows < 0 ? -1 : 0;
}
