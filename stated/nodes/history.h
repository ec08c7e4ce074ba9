/* history.h - the rows of the table node_event: what happened to nodes. Errors: those of database.h. */
#ifndef STATED_NODES_HISTORY_H
#define STATED_NODES_HISTORY_H

#include "stated/ledger/sql_batch.h"
#include "stated/nodes/table.h"

enum {
    HISTORY_PLACE_BITS = 28, /* of an id; the bits above are its change's number */
    HISTORY_TEXT_MAX = 8192, /* of a reason, a note or evidence */
};

/* Texts are clean. When writing, NULL is absent; when reading, "" is. */
struct history_row {
    int64_t id, time;
    uint32_t node;    /* its number */
    const char *name; /* only when read */
    const char *kind; /* set, clear, confirm, note or inventory */
    const char *source, *opinion, *state, *previous, *reason, *set_by, *note, *evidence;
    int64_t event_key; /* or 0; only when written */
    bool past, news;   /* news only when written */
};

static inline int64_t history_first_id(int64_t change)
{
    return change << HISTORY_PLACE_BITS;
}

static inline int64_t history_change_of(int64_t id)
{
    return id >> HISTORY_PLACE_BITS;
}

struct sql_batch history_batch(struct database_connection *connection);
void history_batch_add(struct sql_batch *batch, const struct history_row *row);

/* Prepares a late event's row, and mends the next one, so that the history reads as if they had come in
 * order: of equal opinions in a row only the first is shown. An imported event hides no real change. */
int history_fit_in(struct database_connection *connection, struct history_row *row, bool imported,
                   struct cms_error *err);
/* Sets the present opinion's since to what the history says. */
int history_find_start(struct database_connection *connection, uint32_t node, struct opinion *present,
                       struct cms_error *err);

/* A search. The caller zeroes what it does not need. */
struct history_query {
    const char *condition;            /* SQL on the table's columns */
    const struct node_numbers *nodes; /* NULL is all */
    int64_t after_id, before_id;      /* a before_id of 0 is no bound */
    const int64_t *since, *until;
    enum {
        HISTORY_BY_ID,   /* with a limit, the first */
        HISTORY_BY_TIME, /* with a limit, the last */
    } order;
    int64_t limit;
};

/* The row lasts during the call. False ends the search with an error. */
typedef bool history_row_fn(const struct history_row *row, void *context);

/* Returns the number of rows. */
int64_t history_read(struct database *database, const struct history_query *query, history_row_fn *on_row,
                     void *context, struct cms_error *err);

#endif
