/* csv_header.h - finding a CSV file's separator and header row, and what each column means. */
#ifndef STATED_IMPORT_CSV_HEADER_H
#define STATED_IMPORT_CSV_HEADER_H

#include "common/string_table.h"
#include "stated/import/csv_cells.h"
#include "stated/import/quantity.h"

enum csv_role {
    CSV_UNNAMED,
    CSV_NAME,
    CSV_ALIASES,
    CSV_CNAME,
    CSV_NID,
    CSV_CABINET,
    CSV_CHASSIS,
    CSV_SLOT,
    CSV_TYPE,
    CSV_STATE,
    CSV_REASON,
    CSV_ATTRIBUTE
};

struct csv_column {
    enum csv_role role;
    size_t key; /* an attribute's, in keys */
    enum quantity quantity;
    double unit; /* that the title names, or 0 */
};

/* A zeroed struct is ready to be read into, and must be released after an error too. */
struct csv_header {
    struct csv_cells titles;
    struct csv_column *columns;
    size_t count; /* up to the last that has a title */
    size_t name_column;
    struct string_table keys;
    unsigned given; /* of enum node_column */
};

/* Sets the cursor to the row after the header. */
int csv_header_read(struct csv_header *header, struct span text, struct csv_cursor *cursor,
                    struct cms_error *err);
void csv_header_release(struct csv_header *header);

#endif
