/* saved_text.h - a file's bytes as plain text, however an editor or a spreadsheet saved them.
 * Both calls work in place. Errors give the cause alone; the caller names the file. */
#ifndef COMMON_SAVED_TEXT_H
#define COMMON_SAVED_TEXT_H

#include "common/buffer.h"
#include "common/error.h"

/* Decodes UTF-16, drops a BOM and ends every line with LF. Refuses a NUL. */
int saved_text_tidy(struct buffer *text, struct cms_error *err);
/* Reads what is not UTF-8 as Windows-1252. */
int saved_text_to_utf8(struct buffer *text, struct cms_error *err);

#endif
