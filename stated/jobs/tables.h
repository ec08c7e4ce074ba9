/* tables.h - facts and bookings in the database. Errors: those of database.h. */
#ifndef STATED_JOBS_TABLES_H
#define STATED_JOBS_TABLES_H

#include "server/database.h"
#include "stated/jobs/fact.h"

/* In a change: adds the facts, rewrites the rows of each subject that has a new one, and appends those rows
 * to the list of their kind. */
int tables_take_facts(struct database_connection *connection, const struct facts *facts,
                      struct bookings rewritten[BOOKING_KINDS], struct cms_error *err);

const char *tables_name(enum booking_kind kind);

/* Appends the bookings that match. rest is the SQL after WHERE. */
int tables_select(struct database_connection *connection, enum booking_kind kind, const char *rest,
                  const struct database_value *values, size_t value_count, struct bookings *found,
                  struct cms_error *err);

#endif
