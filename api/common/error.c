#include "common/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

int cms_error_set(struct cms_error *err, int errnum, const char *format, ...)
{
    if (err) {
        struct cms_error formatted;
        va_list args;
        va_start(args, format);
        vsnprintf(formatted.text, sizeof(formatted.text), format, args);
        va_end(args);
        *err = formatted;
    }
    errno = errnum;
    return -1;
}
