/* config_scan.h - copies one file's tokens into a config_source, mending or naming what libconfig would
 * misread. The grammar itself is left to libconfig. */
#ifndef COMMON_CONFIG_SCAN_H
#define COMMON_CONFIG_SCAN_H

#include "common/config_source.h"

enum {
    CONFIG_MAX_NESTING = 32
};

/* The caller sets the first three members and zeroes the rest. */
struct config_scan {
    struct config_source *source;
    struct config_place place;
    const char *next; /* in a text from config_text_read() */

    enum {
        AFTER_SEPARATOR, /* or an opening bracket, or nothing */
        AFTER_NAME,
        AFTER_EQUALS,
        AFTER_STRING,
        AFTER_VALUE
    } after;
    struct span name; /* of the latest setting */
    size_t comma_end; /* in the source's text, while a comma is the latest token */
    struct {
        char bracket;
        unsigned line;
    } open[CONFIG_MAX_NESTING];
    size_t depth;
};

/* Returns 0 at the end, -1 for a mistake, or 1 at an @include, whose file is in *include: add that file to
 * the source, then call again. */
int config_scan_run(struct config_scan *scan, struct span *include, struct cms_error *err);

#endif
