/* csv_cells.h - the cells of one CSV row, without their quotes and padding.
 * A zeroed struct csv_cells is empty. Its spans last until the next row is taken into it. */
#ifndef STATED_IMPORT_CSV_CELLS_H
#define STATED_IMPORT_CSV_CELLS_H

#include "common/buffer.h"
#include "common/error.h"

struct csv_cursor {
    struct span rest;
    char separator;
    size_t row; /* the last that was taken, from 1 */
};

struct csv_cells {
    struct buffer text, ends;
    size_t count, filled; /* all cells, and those that are not empty */
};

/* Returns 1 for a row, 0 at the end, or -1. After an error the cursor stands at the next line. */
int csv_take_row(struct csv_cursor *cursor, struct csv_cells *cells, struct cms_error *err);
/* Followed by a NUL; empty beyond the last. */
struct span csv_cell(const struct csv_cells *cells, size_t index);
void csv_cells_release(struct csv_cells *cells);

#endif
