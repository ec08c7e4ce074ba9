/* stamp.h - the time stamps that open log lines, in the forms that senders really write. */
#ifndef LOGMGR_PARSE_STAMP_H
#define LOGMGR_PARSE_STAMP_H

#include "common/timestamp.h"
#include "logmgr/parse/syslog.h"

struct stamp {
    struct timestamp_parts parts;
    bool has_year;
    bool standard;    /* has a month's name or a T, as syslog's have; "2026-11-17 08:15:30" is anybody's */
    struct span text; /* as written */
};

/* Takes a stamp that a space, a colon, a closing bracket or the end follows; else leaves *rest as it was.
 * It is RFC 3339 or "Nov 17 08:15:30", with a weekday, a year, a fraction and a zone wherever senders put
 * them. now helps to tell a year from a host whose name is a number. */
bool stamp_take(struct span *rest, int64_t now, struct stamp *stamp);
/* The same inside square brackets, as dmesg and console servers write it. */
bool stamp_take_bracketed(struct span *rest, int64_t now, struct stamp *stamp);

/* Sets the record's time. If there is no such date, it keeps the stamp's text instead. */
void stamp_apply(const struct stamp *stamp, const struct syslog_context *context, struct record *record,
                 struct record_scratch *scratch);
/* Puts a stamp that gives no time into fields.stamp. */
void stamp_keep_text(struct span text, struct record *record, struct record_scratch *scratch);

#endif
