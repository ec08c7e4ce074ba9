/* node_file.h - the nodes that a file lists: CSV as spreadsheets save it, "scontrol show node" or xtdb2proc.
 * Ownership: the result copies what it keeps, and its spans last until it is destroyed (NULL is fine). They
 * are clean UTF-8, each followed by a NUL.
 * Threads: no shared state. Errors: NULL, and one message that names the row and the cause. */
#ifndef STATED_IMPORT_NODE_FILE_H
#define STATED_IMPORT_NODE_FILE_H

#include "common/inventory.h"

/* What a file speaks of. A column that it lacks leaves a known node's value alone. */
enum node_column {
    NODE_COLUMN_CNAME = 1 << 0,
    NODE_COLUMN_NID = 1 << 1,
    NODE_COLUMN_ALIASES = 1 << 2,
    NODE_COLUMN_CABINET = 1 << 3,
    NODE_COLUMN_CHASSIS = 1 << 4,
    NODE_COLUMN_SLOT = 1 << 5,
    NODE_COLUMN_TYPE = 1 << 6,
};

/* One node. An empty span is absent. No two rows of a file share a name, an alias, a cname or a nid. */
struct node_row {
    size_t line;    /* from 1; in CSV, the row as a spreadsheet numbers it */
    unsigned given; /* of enum node_column: those that the file has, even if this row's cell is empty */
    struct node_names names;
    struct span type;
    struct span attrs; /* an object as in common/fields.h, without the empty cells */
    struct {
        struct span source; /* admin, scheduler or hardware; empty: no opinion */
        struct span state;  /* up, suspect, drain, down or maint */
        struct span reason;
        struct span set_by;
        struct span since; /* RFC 3339, perhaps without an offset; empty: now */
    } opinion;
};

struct node_file;

/* Tells the format from the bytes. A file without any node is an error. */
struct node_file *node_file_read(struct span bytes, struct cms_error *err);
void node_file_destroy(struct node_file *file);

/* "csv", "scontrol" or "xtdb2proc". */
const char *node_file_format(const struct node_file *file);
size_t node_file_count(const struct node_file *file);
/* In the file's order. */
struct node_row node_file_row(const struct node_file *file, size_t index);

#endif
