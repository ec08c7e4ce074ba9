/* lines.h - the lines of a file, imported or followed, into records. One thread at a time for each parser. */
#ifndef LOGMGR_PARSE_LINES_H
#define LOGMGR_PARSE_LINES_H

#include "common/record.h"
#include "common/zone.h"

struct line_settings {
    const char *format;      /* one of those in doc/records.md; NULL to detect it */
    const char *columns;     /* of sacct output without a header, with commas between them; or NULL */
    const struct zone *zone; /* borrowed; of stamps without an offset */
    int year;                /* of the first stamp without one; 0 for the nearest sensible one */
    bool keep_origin;        /* an export's records keep their origin and trust; else no line can set those */
};

/* A year as a user gave it; 0 for NULL, or -1. */
int line_settings_parse_year(const char *text, struct cms_error *err);

struct line_parser;

/* Fails for an unknown format, and lists the known ones. */
struct line_parser *line_parser_create(const struct line_settings *settings, struct cms_error *err);
void line_parser_destroy(struct line_parser *parser);

/* Optional, before parsing these whole lines. With them in view the parser chooses the format that most of
 * them fit, and a year that leaves none of them in the future. Otherwise the first line that fits decides
 * both. */
void line_parser_preview(struct line_parser *parser, struct span lines, int64_t now);
/* For the start of a file, after the preview. Fails, with the cause, for a table of which no row can be read.
 */
int line_parser_check(struct line_parser *parser, struct span lines, int64_t now, struct cms_error *err);

/* The format in use: syslog until one is detected. */
const char *line_parser_format(const struct line_parser *parser);

/* What a parser has learnt of its file, as a short string, so that another with the same settings can go on.
 */
void line_parser_save(const struct line_parser *parser, struct buffer *state);
int line_parser_restore(struct line_parser *parser, const char *state, struct cms_error *err);
/* The same for a header alone, which unlike the time of a line still holds after a pause. It may be empty. */
void line_parser_save_header(const struct line_parser *parser, struct buffer *header);
bool line_parser_restore_header(struct line_parser *parser, struct span header);

/* Rewinding forgets all that was learnt since the bookmark, so that those lines can be parsed again. */
void line_parser_bookmark(struct line_parser *parser);
void line_parser_rewind(struct line_parser *parser);

enum line_result {
    LINE_RECORD,
    LINE_UNPARSED, /* it did not fit the format, and is the record's message, whole */
    LINE_SKIPPED,  /* a blank line or a header: no record */
};

/* line has no line end. The record starts as RECORD_INIT with received and the default host set. It borrows
 * from the line, the parser and scratch until the next call, and is not settled.
 * A line without a stamp takes the time of the line before it, unless it was received long after that one. */
enum line_result line_parser_parse(struct line_parser *parser, struct span line, struct record *record,
                                   struct record_scratch *scratch);

#endif
