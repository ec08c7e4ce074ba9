/* marks_file.h - a snapshot of the marks, which lets the segments that set them be removed.
 * Errors: those of folder.h. */
#ifndef LOGMGR_JOURNAL_MARKS_FILE_H
#define LOGMGR_JOURNAL_MARKS_FILE_H

#include "logmgr/journal/format.h"
#include "logmgr/journal/marks.h"
#include "server/folder.h"

/* Returns 1, also if there is no such file yet, or 0 if it is damaged. */
int marks_file_load(const struct folder *folder, uint64_t salt, struct marks *marks, struct cms_error *err);
/* Replaces the file in one step. */
int marks_file_save(const struct folder *folder, struct journal_identity identity, struct span snapshot,
                    struct cms_error *err);

#endif
