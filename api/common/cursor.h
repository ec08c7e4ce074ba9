/* cursor.h - a place in one journal, spelled as clients hold it. */
#ifndef COMMON_CURSOR_H
#define COMMON_CURSOR_H

#include "common/buffer.h"
#include "common/error.h"

/* journal is the id of that journal. The text needs no escaping in JSON or a URL. */
void cursor_add(struct buffer *out, uint64_t journal, uint64_t position);
int cursor_parse(const char *text, uint64_t *journal, uint64_t *position, struct cms_error *err);
/* For the cursor of several managers, whose places have commas or dots between them. Returns 1 and moves
 * *text past the next place, 0 at the end, or -1. */
int cursor_parse_next(const char **text, uint64_t *journal, uint64_t *position, struct cms_error *err);

#endif
