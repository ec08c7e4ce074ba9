/* access_munge.h - the user behind a MUNGE credential. Thread-safe; waits for munged. */
#ifndef SERVER_ACCESS_MUNGE_H
#define SERVER_ACCESS_MUNGE_H

#include "common/error.h"

#include <sys/types.h>

/* A NULL socket is MUNGE's default. munged takes each credential once. errno is EACCES if the credential is
 * at fault, and EAGAIN if munged is. */
int munge_find_user(const char *socket, const char *credential, const char *method, const char *path,
                    uid_t *uid, struct cms_error *err);

#endif
