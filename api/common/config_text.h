/* config_text.h - a small text file, however an editor saved it. */
#ifndef COMMON_CONFIG_TEXT_H
#define COMMON_CONFIG_TEXT_H

#include "common/buffer.h"
#include "common/error.h"

/* Fills an empty buffer with the file, decoded from UTF-16 if need be, without a BOM, and with every line
 * ended by LF. The caller releases it, after an error too. Errors start with the path. */
int config_text_read(const char *path, struct buffer *text, struct cms_error *err);

/* An error "PATH:LINE: cause", without the line if that is 0. A long path is shortened, to leave room for
 * the cause, which may be err->text. Returns -1. */
int config_text_fail(const char *path, unsigned line, struct cms_error *err, int errnum, const char *cause);

#endif
