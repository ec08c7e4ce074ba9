/* sql_login.h - the configured database, as options for the mariadb client. */
#ifndef CLI_STACK_SQL_LOGIN_H
#define CLI_STACK_SQL_LOGIN_H

#include "common/error.h"

#include <stdbool.h>
#include <stddef.h>

/* Reads the configuration that config_find() gives for path. Returns the descriptor of an option file that
 * exists only in memory, so the password is on no command line and no disk; or -1. A child inherits it.
 * index chooses among the hosts, from 0 until is_last is set. */
int sql_login_open(const char *path, size_t index, bool *is_last, struct cms_error *err);

#endif
