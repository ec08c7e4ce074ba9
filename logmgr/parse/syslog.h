/* syslog.h - one syslog message into a record: RFC 5424, RFC 3164 and what devices really send. */
#ifndef LOGMGR_PARSE_SYSLOG_H
#define LOGMGR_PARSE_SYSLOG_H

#include "common/record.h"
#include "common/zone.h"

struct year_tracker;

struct syslog_context {
    int64_t now;                /* a stamp without a year gets the sensible one nearest to this */
    const struct zone *zone;    /* of stamps without an offset */
    bool local;                 /* from syslog(3) on this machine, whose old-style header has no host */
    struct year_tracker *years; /* for the lines of a file; NULL for a message that was just sent */
};

/* What a line turned out to be. */
enum syslog_form {
    SYSLOG_RFC5424,
    SYSLOG_RFC3164,
    SYSLOG_NO_HEADER
};

/* Sets what the line says of time, priority, host, program, pid, msgid, fields and message, and leaves the
 * rest of the record as it was. Never fails: a line that fits nothing is the message, whole.
 * The line has no framing left. The record borrows from it and from scratch, and is not settled. */
enum syslog_form syslog_parse(struct span line, const struct syslog_context *context, struct record *record,
                              struct record_scratch *scratch);

#endif
