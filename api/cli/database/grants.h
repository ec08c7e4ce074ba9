/* grants.h - the SQL that makes the database and its accounts, for MariaDB and MySQL alike.
 * It only adds, so it can be run again, and it changes no account's password. */
#ifndef CLI_DATABASE_GRANTS_H
#define CLI_DATABASE_GRANTS_H

#include "common/buffer.h"

struct account {
    const char *name;
    const char *password;     /* NULL: the system's user of that name logs in on the socket */
    const char *const *hosts; /* patterns, with NULL after the last */
    bool needs_tls;
};

/* It comes first, and also sets how the others' texts are read. */
void grants_add_database(struct buffer *sql, const char *database);
void grants_add_daemons(struct buffer *sql, const char *database, const struct account *account);
void grants_add_reader(struct buffer *sql, const char *database, const struct account *account);

/* A query that prints 1 if any account has this name, and else 0. */
void grants_add_lookup(struct buffer *sql, const char *name);

#endif
