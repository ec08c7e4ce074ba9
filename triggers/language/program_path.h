/* program_path.h - where a rule's program is, whoever runs it and wherever the daemon was started. */
#ifndef TRIGGERS_LANGUAGE_PROGRAM_PATH_H
#define TRIGGERS_LANGUAGE_PROGRAM_PATH_H

#include "common/buffer.h"

#define PROGRAM_SEARCH_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* Sets path. A name with no slash is looked for in PROGRAM_SEARCH_PATH; otherwise, or if it is not there, it
 * is taken from the folder. Returns whether that is a file which can be run. */
bool program_path_find(struct span name, const char *folder, struct buffer *path);

#endif
