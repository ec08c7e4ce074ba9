/* position.h - how far each journal's events are applied. Errors: those of database.h. */
#ifndef STATED_FOLLOW_POSITION_H
#define STATED_FOLLOW_POSITION_H

#include "common/cursor.h"
#include "server/database.h"

struct cursor {
    uint64_t journal, position;
};

struct saved_position {
    uint64_t position; /* 0 for a journal that was never followed */
    uint64_t awaited;  /* the furthest that anybody has waited for */
};

int position_load(struct database *database, uint64_t journal, struct saved_position *saved,
                  struct cms_error *err);
/* In the change that applies the events before it. It never moves back. */
int position_save(struct database_connection *connection, struct cursor cursor, struct cms_error *err);
/* Instead, after the journal was replaced by an old copy. */
int position_rewind(struct database_connection *connection, struct cursor cursor, struct cms_error *err);
/* Asks whichever mirror follows the journal to save its position as soon as it has come that far. */
int position_request(struct database *database, struct cursor cursor, struct cms_error *err);

#endif
