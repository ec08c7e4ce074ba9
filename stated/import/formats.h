/* formats.h - the readers of each format, and how they hand over their rows. Private to import/.
 * Text is UTF-8 without NULs, and each of its lines ends in LF. */
#ifndef STATED_IMPORT_FORMATS_H
#define STATED_IMPORT_FORMATS_H

#include "common/text.h"
#include "stated/import/node_file.h"

bool scontrol_is_format_of(struct span text);
int scontrol_read(struct node_file *file, struct span text, struct cms_error *err);
bool xtdb2proc_is_format_of(struct span text);
int xtdb2proc_read(struct node_file *file, struct span text, struct cms_error *err);
int csv_read(struct node_file *file, struct span text, struct cms_error *err);

/* Checks a row and copies it. */
int node_file_add(struct node_file *file, const struct node_row *row, struct cms_error *err);

/* An error "row 7: cause". An argument may be err->text. Returns -1. */
int row_fail(size_t line, struct cms_error *err, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* The arguments of "%.*s" for a value in a message, cut so that the cause still fits. */
#define SHOWN(value) (int)text_cut((value), 60).len, (value).data

#endif
