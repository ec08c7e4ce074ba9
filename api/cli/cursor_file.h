/* cursor_file.h - the file in which cms tail --cursor keeps its place. Failures are reported here. */
#ifndef CLI_CURSOR_FILE_H
#define CLI_CURSOR_FILE_H

#include "common/buffer.h"

struct cursor_file {
    const char *path;
    char *target;         /* the path without links; NULL if there was no such file */
    struct buffer cursor; /* the place up to which output was written */
    bool changed;
    int64_t saved_at;
};

/* A file that is absent or empty holds no cursor. Fails if the file could not be replaced later. */
int cursor_file_open(struct cursor_file *file, const char *path);
void cursor_file_release(struct cursor_file *file);

/* NULL if there is none. */
const char *cursor_file_cursor(struct cursor_file *file);
/* Only remembers it. NULL changes nothing. */
void cursor_file_advance(struct cursor_file *file, const char *cursor);

/* When cursor_file_save() should next be called, on clock_steady(); INT64_MAX if nothing has changed. */
int64_t cursor_file_due_at(const struct cursor_file *file);
/* Replaces the file, so that even a crash leaves the old cursor or the new one. */
int cursor_file_save(struct cursor_file *file);

#endif
