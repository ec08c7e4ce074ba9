/* error.h - filling in the caller's struct cms_error. */
#ifndef COMMON_ERROR_H
#define COMMON_ERROR_H

#include <cms/error.h>

/* Sets errno to errnum and, unless err is NULL, the text. An argument may be err->text itself.
 * Returns -1, so that a failing call can end with "return cms_error_set(...)". */
int cms_error_set(struct cms_error *err, int errnum, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
