/* whole_file.h - writing a file in one step, so that a reader finds the old one or the new one.
 * Errors: -1 with errno, and nothing left behind. */
#ifndef CLI_WHOLE_FILE_H
#define CLI_WHOLE_FILE_H

#include "common/span.h"

#include <sys/types.h>

/* The mode holds whatever the umask is. With is_durable, even a crash leaves no half of it. */
int whole_file_write(const char *path, struct span content, mode_t mode, bool is_durable);
/* Fails where that could not begin, and changes nothing. */
int whole_file_try(const char *path);

/* Makes the missing folders above a path. A failure that matters shows when that is used. */
void whole_file_make_parents(const char *path);

#endif
