/* database.h - connections to MariaDB or MySQL.
 * Threads: one at a time for each connection; database_interrupt() may come from any.
 * Errors: -1 or NULL, with the server's words in err. errno is ENOTCONN if the server is away, EBUSY for a
 * lock that timed out, EAGAIN for a deadlock or a conflict between Galera nodes (the
 * transaction is rolled back, also at COMMIT), EEXIST for a duplicate key, EDOM for a value that does not fit
 * its column, and otherwise EIO. */
#ifndef SERVER_DATABASE_H
#define SERVER_DATABASE_H

#include "common/buffer.h"
#include "common/config.h"

#include <jansson.h>

/* Where the database is and how to log in, with a pool of idle connections. Thread-safe. */
struct database;
struct database_connection;

/* Reads the "database" group, and copies what it keeps. Connects to nothing. */
struct database *database_create(const config_setting_t *group, struct cms_error *err);
void database_destroy(struct database *database);

/* A live connection in autocommit mode (utf8mb4, UTC, repeatable read), to a schema that is up to date:
 * the first one applies the migrations of sql/. It is to any of the hosts, and sees all that was committed on
 * the others. */
struct database_connection *database_acquire(struct database *database, struct cms_error *err);
/* Rolls back an open transaction, and pools the connection unless it broke. NULL is fine. */
void database_release(struct database_connection *connection);
/* Makes a blocked call on this connection fail now, and all later ones. */
void database_interrupt(struct database_connection *connection);
/* The same for every connection, and for every later database_acquire(): for a daemon that is stopping. */
void database_shut_down(struct database *database);
/* Whether work that failed with this errno may succeed at once: it lost a conflict, or another host is left.
 */
bool database_is_worth_retrying(const struct database *database, int errnum);
/* The host in use, for people. */
const char *database_address(const struct database *database);
/* Else it is MySQL. */
bool database_is_mariadb(const struct database_connection *connection);

/* A value for one ? of a statement. Users' text reaches SQL only this way. */
struct database_value {
    enum {
        DATABASE_NULL,
        DATABASE_NUMBER,
        DATABASE_TEXT,
        DATABASE_BYTES
    } kind;
    int64_t number;
    struct span bytes;
};

#define DB_NUMBER(value) ((struct database_value){ .kind = DATABASE_NUMBER, .number = (int64_t)(value) })
#define DB_TEXT(span) ((struct database_value){ .kind = DATABASE_TEXT, .bytes = (span) })
#define DB_BYTES(span) ((struct database_value){ .kind = DATABASE_BYTES, .bytes = (span) })
/* Stands for the two arguments "values, value_count". */
#define DB_VALUES(...)                                                                                       \
    (const struct database_value[]){ __VA_ARGS__ },                                                          \
        ARRAY_SIZE(((const struct database_value[]){ __VA_ARGS__ }))

/* Appends a value as SQL, for a statement with very many. */
void database_add_literal(struct buffer *sql, const struct database_value *value);

/* Runs a statement. Returns the number of rows that it matched. */
int64_t database_run(struct database_connection *connection, const char *sql,
                     const struct database_value *values, size_t value_count, struct cms_error *err);

/* Called for each row as it arrives. Columns are text or bytes followed by a NUL, and valid during the call;
 * NULL has no data. */
typedef void database_row_fn(const struct span *columns, void *context);

/* Runs a query, without gathering its rows in memory. Returns how many there were. */
int64_t database_query(struct database_connection *connection, const char *sql,
                       const struct database_value *values, size_t value_count, database_row_fn *on_row,
                       void *context, struct cms_error *err);

/* The first column of the first row as a number. Returns 1, or 0 if there is no row or it is NULL. */
int database_query_number(struct database_connection *connection, const char *sql,
                          const struct database_value *values, size_t value_count, int64_t *number,
                          struct cms_error *err);

/* Runs ALTER TABLE and the like without making inserts queue behind it: it fails with EBUSY rather than
 * wait for a reader. Once it has its lock it may take as long as it needs. */
int database_alter(struct database_connection *connection, const char *sql, struct cms_error *err);
/* Galera's DDL waits for nobody: it aborts the table's readers. So ask first; this fails with EBUSY if there
 * is one on this node. With any other server it does nothing. */
int database_check_unused(struct database_connection *connection, const char *table, struct cms_error *err);

#endif
