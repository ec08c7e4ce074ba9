/* folders.h - finding the folders of CTF traces, which are those with a metadata file. */
#ifndef TRACE_FOLDERS_H
#define TRACE_FOLDERS_H

#include "common/error.h"
#include "common/string_table.h"

/* Adds those at or under path, in the order of their names. Subfolders named skipped (or NULL) are left out:
 * LTTng calls its two domains "kernel" and "ust". Finding none is no error. */
int trace_folders_find(const char *path, const char *skipped, struct string_table *folders,
                       struct cms_error *err);

/* Adds the subfolders of path that lead to kernel traces; none if path is itself one. */
int trace_folders_branches(const char *path, struct string_table *branches, struct cms_error *err);

/* Fails with EBADMSG if the metadata is cut, or a stream file is shorter than LTTng's index of it says.
 * libbabeltrace2 takes a file that was cut between two packets for a whole one. */
int trace_folder_check_sizes(const char *folder, struct cms_error *err);

#endif
