/* formats.h - the file formats behind lines.h. A new one is a function here and a row in lines.c. */
#ifndef LOGMGR_PARSE_FORMATS_H
#define LOGMGR_PARSE_FORMATS_H

#include "logmgr/parse/syslog.h"

#include <jansson.h>

/* One line that is not blank, and what a format needs to read it. */
struct format_line {
    struct span text;
    const struct syslog_context *context;
    bool keep_origin;
    struct record *record;
    struct record_scratch *scratch;
    json_t *object; /* set by a format whose record borrows from JSON; the parser frees it */
};

enum format_fit {
    FIT_NONE,  /* whatever the format did to the record is undone */
    FIT_LOOSE, /* a good record, though the line does not show that the file has this format */
    FIT_SURE,
    FIT_HEADER, /* shows the format, and is no record */
};

enum format_fit format_console(struct format_line *line);
enum format_fit format_dmesg(struct format_line *line);
enum format_fit format_export(struct format_line *line);
enum format_fit format_journal(struct format_line *line);
enum format_fit format_syslog(struct format_line *line);

#endif
