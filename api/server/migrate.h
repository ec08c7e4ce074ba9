/* migrate.h - brings a database's schema up to date, with the numbered files of sql/.
 *
 * In those files a statement ends with a ; at the end of a line. The server commits each change of a table by
 * itself, so after an interruption a migration runs again from its start. Each statement must bear that;
 * finding its table, column or index already made, or its column or index already dropped, is no error.
 * Errors: those of database.h, and EPROTO for a schema that is newer than this program. */
#ifndef SERVER_MIGRATE_H
#define SERVER_MIGRATE_H

#include "server/database.h"

struct migration {
    int version;
    const char *name;
    const char *sql;
};

int migrate(struct database_connection *connection, struct cms_error *err);
/* The same with other migrations, in rising order. */
int migrate_with(struct database_connection *connection, const struct migration *migrations, size_t count,
                 struct cms_error *err);

#endif
