/* sql_login.h - the configured database, as options for the mariadb client. */
#ifndef CLI_STACK_SQL_LOGIN_H
#define CLI_STACK_SQL_LOGIN_H

#include "common/error.h"

/* Reads the configuration that config_find() gives for path. Returns the descriptor of an option file that
 * exists only in memory, so the password is on no command line and no disk; or -1. A child inherits it. */
int sql_login_open(const char *path, struct cms_error *err);

#endif
