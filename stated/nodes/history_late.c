/* history_late.c - puts an event into the middle of a node's history. */
#include "stated/nodes/history.h"

#define OF_SOURCE "FROM node_event WHERE node_id = ? AND source = ? AND "
#define NEIGHBOUR "SELECT id, kind, opinion, reason, state " OF_SOURCE

struct neighbour {
    const struct history_row *late;
    int64_t id; /* 0 if there is none */
    bool is_hidden, says_the_same, changed_the_node;
};

static void take_neighbour(const struct span *columns, void *context)
{
    struct neighbour *neighbour = context;

    neighbour->id = strtoll(columns[0].data, NULL, 10);
    neighbour->is_hidden = span_is(columns[1], "confirm");
    neighbour->says_the_same =
        span_is(columns[2], neighbour->late->opinion) && span_is(columns[3], neighbour->late->reason);
    neighbour->changed_the_node = columns[4].len;
}

static int64_t find(struct database_connection *connection, const char *sql, struct neighbour *neighbour,
                    struct cms_error *err)
{
    const struct history_row *late = neighbour->late;

    return database_query(
        connection, sql,
        DB_VALUES(DB_NUMBER(late->node + 1), DB_TEXT(span_of(late->source)), DB_NUMBER(late->time)),
        take_neighbour, neighbour, err);
}

int history_fit_in(struct database_connection *connection, struct history_row *row, bool imported,
                   struct cms_error *err)
{
    struct neighbour before = { .late = row }, after = { .late = row };

    if (find(connection, NEIGHBOUR "time <= ? ORDER BY time DESC, id DESC LIMIT 1", &before, err) < 0 ||
        find(connection, NEIGHBOUR "time > ? ORDER BY time, id LIMIT 1", &after, err) < 0)
        return -1;
    row->past = true;
    if (before.says_the_same)
        row->kind = "confirm";
    if (!after.id || after.is_hidden == after.says_the_same ||
        (after.says_the_same && after.changed_the_node && imported))
        return 0;
    int64_t rows = database_run(
        connection, "UPDATE node_event SET kind = ?, past = state IS NULL WHERE id = ?",
        DB_VALUES(DB_TEXT(span_of(after.says_the_same ? "confirm" : "set")), DB_NUMBER(after.id)), err);
    return rows < 0 ? -1 : 0;
}

int history_find_start(struct database_connection *connection, uint32_t node, struct opinion *present,
                       struct cms_error *err)
{
    int found = database_query_number(
        connection, "SELECT time " OF_SOURCE "time <= ? AND kind <> 'confirm' ORDER BY time DESC LIMIT 1",
        DB_VALUES(DB_NUMBER(node + 1), DB_TEXT(span_of(present->source)), DB_NUMBER(present->heard)),
        &present->since, err);

    return found < 0 ? -1 : 0;
}
