/* formats.h - the file formats behind lines.h. A new one is a function here and a row in lines.c. */
#ifndef LOGMGR_PARSE_FORMATS_H
#define LOGMGR_PARSE_FORMATS_H

#include "logmgr/parse/sacct_columns.h"
#include "logmgr/parse/syslog.h"
#include "logmgr/recognise/finding.h"

#include <jansson.h>

/* One line that is not blank, and what a format needs to read it. */
struct format_line {
    struct span text;
    const struct syslog_context *context;
    struct sacct_columns *columns;
    bool keep_origin;
    struct record *record;
    struct record_scratch *scratch;
    json_t *object; /* set by a format whose record borrows from JSON; the parser frees it */
};

enum format_fit {
    FIT_NONE,  /* whatever the format did to the record is undone */
    FIT_LOOSE, /* a good record, though the line does not show that the file has this format */
    FIT_SURE,
    FIT_TELLING, /* only this format has such a line, though others have its stamp */
    FIT_HEADER,  /* shows the format, and is no record */
};

/* For the line's record, at its time if it has one yet. */
struct finding format_finding(const struct format_line *line);

enum format_fit format_alps(struct format_line *line);
enum format_fit format_apsched(struct format_line *line);
enum format_fit format_console(struct format_line *line);
enum format_fit format_dmesg(struct format_line *line);
enum format_fit format_export(struct format_line *line);
enum format_fit format_hss(struct format_line *line);
enum format_fit format_hwerr(struct format_line *line);
enum format_fit format_jobcomp(struct format_line *line);
enum format_fit format_journal(struct format_line *line);
enum format_fit format_pbs(struct format_line *line);
enum format_fit format_sacct(struct format_line *line);
enum format_fit format_slurmctld(struct format_line *line);
enum format_fit format_slurmd(struct format_line *line);
enum format_fit format_syslog(struct format_line *line);

#endif
