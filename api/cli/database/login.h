/* login.h - a database and an account, as options for the mariadb client. */
#ifndef CLI_DATABASE_LOGIN_H
#define CLI_DATABASE_LOGIN_H

#include "common/buffer.h"
#include "common/database_settings.h"

/* Reads the group "database" of the configuration in force. The settings last as long as the file, which the
 * caller destroys. */
struct config_file *login_read_settings(struct database_settings *settings, struct cms_error *err);

/* The descriptor of a file that exists only in memory, so a password in it is on no command line and no disk;
 * or -1. A child inherits it. */
int login_memory_file(const struct buffer *text, struct cms_error *err);

/* Such a file with the options for one of the hosts. The password and the database's name may be NULL. */
int login_open(const struct database_settings *settings, const char *password, size_t host,
               struct cms_error *err);

#endif
