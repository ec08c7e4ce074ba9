#include "stated/nodes/history.h"

#include "server/memory.h"

#include <inttypes.h>

#define TEXT_COLUMNS "kind, source, opinion, state, previous, reason, set_by, note, evidence"

struct reading {
    struct database_connection *connection;
    history_row_fn *on_row;
    void *context;
};

struct sql_batch history_batch(struct database_connection *connection)
{
    return (struct sql_batch){
        .connection = connection,
        .head = "INSERT INTO node_event (id, node_id, time, past, " TEXT_COLUMNS ", event_key, news) VALUES ",
    };
}

static struct database_value text(const char *value)
{
    return sql_text_or_null(span_of(value));
}

void history_batch_add(struct sql_batch *batch, const struct history_row *row)
{
    sql_batch_add(batch,
                  DB_VALUES(DB_NUMBER(row->id), DB_NUMBER(row->node + 1), DB_NUMBER(row->time),
                            DB_NUMBER(row->past), text(row->kind), text(row->source), text(row->opinion),
                            text(row->state), text(row->previous), text(row->reason), text(row->set_by),
                            text(row->note), text(row->evidence),
                            row->event_key ? DB_NUMBER(row->event_key) : text(NULL), DB_NUMBER(row->news)));
}

static void add_conditions(struct buffer *sql, const struct history_query *query)
{
    buffer_printf(sql, " WHERE (%s)", query->condition);
    if (query->after_id)
        buffer_printf(sql, " AND id > %" PRId64, query->after_id);
    if (query->before_id)
        buffer_printf(sql, " AND id < %" PRId64, query->before_id);
    if (query->since)
        buffer_printf(sql, " AND time >= %" PRId64, *query->since);
    if (query->until)
        buffer_printf(sql, " AND time < %" PRId64, *query->until);
    if (!query->nodes)
        return;
    buffer_add_text(sql, " AND node_id IN (0");
    for (size_t i = 0; i < query->nodes->count; i++) {
        buffer_add_char(sql, ',');
        buffer_add_number(sql, query->nodes->items[i] + 1);
    }
    buffer_add_char(sql, ')');
}

static void add_query(struct buffer *sql, const struct history_query *query)
{
    bool by_time = query->order == HISTORY_BY_TIME;

    buffer_add_text(sql,
                    "SELECT id, node_id, time, past, " TEXT_COLUMNS
                    ", (SELECT name FROM node WHERE node.id = e.node_id) FROM (SELECT * FROM node_event");
    add_conditions(sql, query);
    if (query->limit)
        buffer_printf(sql, " ORDER BY %s LIMIT %" PRId64, by_time ? "time DESC, id DESC" : "id",
                      query->limit);
    buffer_printf(sql, ") e ORDER BY %s", by_time ? "time, id" : "id");
    memory_require_buffer(sql);
}

static void take_row(const struct span *columns, void *context)
{
    struct reading *reading = context;
    struct history_row row = {
        .id = strtoll(columns[0].data, NULL, 10),
        .node = (uint32_t)(strtoll(columns[1].data, NULL, 10) - 1),
        .time = strtoll(columns[2].data, NULL, 10),
        .past = span_is(columns[3], "1"),
    };
    const char **texts[] = { &row.kind,   &row.source, &row.opinion, &row.state,    &row.previous,
                             &row.reason, &row.set_by, &row.note,    &row.evidence, &row.name };

    for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
        *texts[i] = columns[4 + i].len ? columns[4 + i].data : "";
    if (!reading->on_row(&row, reading->context))
        database_interrupt(reading->connection);
}

int64_t history_read(struct database *database, const struct history_query *query, history_row_fn *on_row,
                     void *context, struct cms_error *err)
{
    struct reading reading = { database_acquire(database, err), on_row, context };
    struct buffer sql = { 0 };

    if (!reading.connection)
        return -1;
    add_query(&sql, query);
    int64_t rows = database_query(reading.connection, buffer_text(&sql), NULL, 0, take_row, &reading, err);
    database_release(reading.connection);
    buffer_release(&sql);
    return rows;
}
