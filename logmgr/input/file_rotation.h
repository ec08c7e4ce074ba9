/* file_rotation.h - finds out what became of a followed file, and which files are new. */
#ifndef LOGMGR_INPUT_FILE_ROTATION_H
#define LOGMGR_INPUT_FILE_ROTATION_H

#include "logmgr/input/file_table.h"

#include <dirent.h>

/* The last folder listed, so that the rotation of a thousand files lists it once. Zeroed at first. */
struct folder_listing {
    char *path;
    struct dirent **entries;
    int count;
};

void folder_listing_release(struct folder_listing *listing);

/* If a file of the series may_be_rotated, looks in the folder for that file or its copy, and for files that
 * came and went under the name unseen. The listing must not be older than that suspicion. */
void file_rotation_trace(struct file_table *table, struct file_series *series,
                         struct folder_listing *listing);

/* Follows a path that the glob matches, unless it is followed already or is a copy of a followed file. */
void file_rotation_consider(struct file_table *table, const char *path);

#endif
