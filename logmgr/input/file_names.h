/* file_names.h - what the names of followed files say: whose they are, their host, and what they were called
 * before a rotation. Strings that are returned are the caller's to free. */
#ifndef LOGMGR_INPUT_FILE_NAMES_H
#define LOGMGR_INPUT_FILE_NAMES_H

#include "common/error.h"

#include <stdbool.h>

struct file_naming {
    const char *glob;
    const char *const *taken; /* the globs of earlier inputs, which come first; ends with NULL */
    const char *host;         /* or NULL */
    void *host_regex;         /* or NULL */
    bool named_for_host;
};

/* Its first group, or else its whole match, picks the host out of a file's path. */
int file_naming_set_regex(struct file_naming *naming, const char *regex, struct cms_error *err);
void file_naming_release(struct file_naming *naming);

/* Whether the path is this input's to follow. */
bool file_naming_claims(const struct file_naming *naming, const char *path);
char *file_naming_host(const struct file_naming *naming, const char *path);

/* x.log for x.log.1, x.log.old, x.log-20261224, x.1.log and x-20261224.log. NULL for any other name. */
char *file_name_before_rotation(const char *path);
bool file_name_is_compressed(const char *path);

#endif
