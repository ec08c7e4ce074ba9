/* lines.h - the lines of a file, imported or followed, into records. One thread at a time for each parser. */
#ifndef LOGMGR_PARSE_LINES_H
#define LOGMGR_PARSE_LINES_H

#include "common/record.h"
#include "common/zone.h"

struct line_settings {
    const char *format;      /* syslog, console, dmesg, journal or export; NULL to detect it */
    const struct zone *zone; /* borrowed; of stamps without an offset */
    int year;                /* of the first stamp without one; 0 for the nearest sensible one */
};

struct line_parser;

/* Fails for an unknown format, and lists the known ones. */
struct line_parser *line_parser_create(const struct line_settings *settings, struct cms_error *err);
void line_parser_destroy(struct line_parser *parser);

enum line_result {
    LINE_RECORD,
    LINE_UNPARSED, /* it did not fit the format, and is the record's message, whole */
    LINE_SKIPPED,  /* a blank line or a header: no record */
};

/* line has no line end. The record starts as RECORD_INIT with received and the default host set. It borrows
 * from the line, the parser and scratch until the next call, and is not settled. */
enum line_result line_parser_parse(struct line_parser *parser, struct span line, struct record *record,
                                   struct record_scratch *scratch);

#endif
