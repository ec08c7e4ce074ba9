/* password_file.h - the files that hold the passwords of the database's accounts. */
#ifndef CLI_DATABASE_PASSWORD_FILE_H
#define CLI_DATABASE_PASSWORD_FILE_H

#include "common/error.h"

#include <stdbool.h>

bool password_file_is_missing(const char *path);

/* The password in the file, which is made if it is missing; the caller frees it. A new file is private. Made
 * by root for the daemons, it is also open to the group of their system user, if that exists. */
char *password_file_settle(const char *path, bool is_for_daemons, struct cms_error *err);

#endif
