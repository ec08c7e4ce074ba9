/* client.h - running the mariadb client, so that cms itself needs no database library. */
#ifndef CLI_DATABASE_CLIENT_H
#define CLI_DATABASE_CLIENT_H

#include "cli/database/login.h"

#include <limits.h>

/* Its first two arguments. */
struct client {
    char program[PATH_MAX], login[64];
};

/* Chooses the first host that takes the login and tries the probe, which must name a table, since a Galera
 * node that is cut off answers other queries. A socket is not tried. errno is EACCES for a denied account. */
int client_open(struct client *client, const struct database_settings *settings, const char *password,
                const char *probe, struct cms_error *err);

/* For a child that has been forked. An output_fd of -1 leaves its output alone. */
_Noreturn void client_become(const char *const *argv, int output_fd);

/* Runs statements up to the first that fails, and appends what they print to rows, unless that is NULL. They
 * may hold passwords, which err never does. */
int client_run(const struct client *client, const char *sql, struct buffer *rows, struct cms_error *err);

#endif
