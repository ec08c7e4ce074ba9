/* cursor.h - a place in one journal, spelled as clients hold it. */
#ifndef COMMON_CURSOR_H
#define COMMON_CURSOR_H

#include "common/buffer.h"
#include "common/error.h"

/* journal is the id of that journal. The text needs no escaping in JSON or a URL. */
void cursor_add(struct buffer *out, uint64_t journal, uint64_t position);
int cursor_parse(const char *text, uint64_t *journal, uint64_t *position, struct cms_error *err);

#endif
