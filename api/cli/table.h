/* table.h - aligned columns in bounded memory: rows are held back a thousand at a time, to learn the widths.
 * A zeroed struct is an empty table. Running out of memory fails the output. */
#ifndef CLI_TABLE_H
#define CLI_TABLE_H

#include "cli/output.h"

enum {
    TABLE_COLUMNS_MAX = 24
};

struct table {
    uint32_t right_aligned; /* a bit for each column */

    /* The rest is private. */
    struct buffer texts, cells;
    size_t column, rows, widths[TABLE_COLUMNS_MAX];
};

/* Begins the row's next cell, and returns the buffer to which its text, which must be printable, is added. */
struct buffer *table_begin_cell(struct table *table, const char *colour);
/* A cell of any bytes; "-" stands for none. */
void table_add(struct table *table, const char *colour, const char *text);
/* A cell with a local time, or "-" for 0. */
void table_add_time(struct table *table, int64_t time);
/* A row of the titles, which are separated by spaces. */
void table_add_header(struct table *table, const char *titles, struct output *output);
void table_end_row(struct table *table, struct output *output);

/* Shows the rows that are still held, and frees the memory. */
void table_finish(struct table *table, struct output *output);

#endif
