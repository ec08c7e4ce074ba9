/* file_table.h - the files that one input follows, each with a mark in the journal.
 * The files that have borne one name, through its rotations, are a series: they share host and origin. */
#ifndef LOGMGR_INPUT_FILE_TABLE_H
#define LOGMGR_INPUT_FILE_TABLE_H

#include "common/clock.h"
#include "logmgr/input/file_cursor.h"
#include "logmgr/input/input.h"
#include "logmgr/parse/lines.h"

#include <uthash.h>

/* How long a file that has lost its name must rest before we take its writer to be done with it. */
#define FILE_SETTLE_TIME (5 * USEC_PER_SEC)

enum {
    FILE_NAME_MAX = 3072 /* what fits into a mark */
};

struct file_series {
    char *name, *host, *origin;
    struct line_parser *parser;
    struct followed_file *files; /* oldest first */
    UT_hash_handle hh;
};

struct followed_file {
    struct file_series *series;
    char key[32];
    struct file_cursor cursor; /* its device is 0 while the file has not been found */
    bool unsaved;              /* the mark is behind the cursor */
    uint64_t mark_end;         /* a position in the journal after its last mark */
    char *path;                /* NULL if not known */
    int fd;                    /* -1 unless it is kept open */
    struct file_facts facts;   /* at the last look */
    int64_t changed_at, looked_at;
    bool has_news;
    bool may_be_rotated;
    struct followed_file *prev, *next;
    UT_hash_handle hh;
};

struct file_table {
    struct input *input;
    struct file_series *series;  /* by name */
    struct followed_file *files; /* by cursor.id */
    int64_t now;                 /* clock_steady() at the start of this scan */
    struct cms_error trouble;    /* the last of this scan, or empty */
};

/* Reads the marks of the files that belong to table->input. */
void file_table_load(struct file_table *table);
void file_table_release(struct file_table *table);

struct file_series *file_table_find_series(const struct file_table *table, const char *name);
/* Makes the series if need be. */
struct file_series *file_table_series(struct file_table *table, const char *name);
/* Also finds a file that is still being looked for. */
struct followed_file *file_table_find(const struct file_table *table, struct file_id id);

/* A file to be read from its start. */
struct followed_file *file_table_add(struct file_table *table, struct file_series *series, const char *path,
                                     const struct file_facts *facts);
/* Removes the mark, and then the file. Does nothing if the journal is full. */
void file_table_remove(struct file_table *table, struct followed_file *file);
void file_table_remove_if_empty(struct file_table *table, struct file_series *series);
/* Says where the file is, and which it is. path may be NULL. */
void file_table_place(struct file_table *table, struct followed_file *file, const char *path,
                      struct file_id id);
/* Moves the file to a series, or within its own after cursor.since has changed. */
void file_table_file_under(struct followed_file *file, struct file_series *series);
/* Journals the input's batch and this cursor for the file together, and then makes it the file's cursor. */
bool file_table_commit(struct file_table *table, struct followed_file *file,
                       const struct file_cursor *cursor);

/* Opens a path if it still is that file. Otherwise -1, and real trouble is noted in the table. */
int file_table_open_path(struct file_table *table, const char *path, struct file_id id);
/* Notes errno as trouble, unless it only says that the file is gone. Returns whether it did. */
bool file_table_note_errno(struct file_table *table, const char *path);

/* A descriptor or -1, to be handed back. It stays open if descriptors are plentiful, so that even a file
 * that is deleted at once can be read to its end. */
int followed_file_open(struct file_table *table, struct followed_file *file);
void followed_file_hand_back(const struct followed_file *file, int fd);
void followed_file_close(struct followed_file *file);
/* Checks that the file still holds what was read. If not, it was truncated and is a new file: this one then
 * has neither path nor id, and goes looking for a copy. */
void followed_file_check(struct file_table *table, struct followed_file *file);
/* Whether it has the name of its series, as the file that is being written does. */
bool followed_file_is_current(const struct followed_file *file);

#endif
