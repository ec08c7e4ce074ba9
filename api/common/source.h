/* source.h - a file's text as it comes, without gzip, UTF-16 or a byte order mark. */
#ifndef COMMON_SOURCE_H
#define COMMON_SOURCE_H

#include "common/buffer.h"
#include "common/error.h"

struct source;

/* fd is borrowed. Unless unpack is set, the bytes stay as they are but for a UTF-8 byte order mark. */
struct source *source_create(int fd, bool unpack, struct cms_error *err);
void source_destroy(struct source *source);

/* Appends the next piece, which may be empty. Returns 1, or 0 at the end, or -1; even then, what it
 * appended is part of the text. */
int source_read(struct source *source, struct buffer *out, struct cms_error *err);

/* How many bytes of the file were read. */
uint64_t source_position(const struct source *source);

#endif
