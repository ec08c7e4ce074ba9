/* record.h - one entry of the log, as every part of the system passes it around.
 * Ownership: a record borrows all its bytes from whoever filled it in. */
#ifndef COMMON_RECORD_H
#define COMMON_RECORD_H

#include "common/buffer.h"
#include "common/error.h"

enum {
    RECORD_MESSAGE_MAX = 65536,
    RECORD_NAME_MAX = 255,     /* host, program, pid, msgid, type, job and origin */
    RECORD_FIELDS_MAX = 65536, /* the whole object, as JSON */
    RECORD_FACILITIES = 24,
    RECORD_SEVERITIES = 8,
    RECORD_DEFAULT_PRIORITY = 13, /* user.notice, RFC 3164 4.3.3 */
};

/* The numbers are stored, in the journal and in blocks. */
enum record_source {
    SOURCE_SYSLOG,
    SOURCE_CONSOLE,
    SOURCE_SCHEDULER,
    SOURCE_HARDWARE,
    SOURCE_STATE,
    SOURCE_MONITOR,
    SOURCE_TRACE,
    SOURCE_TRIGGER,
    SOURCE_APP,
    RECORD_SOURCES
};

/* The text parts of a record, in stored order. An empty one is absent. */
enum record_part {
    PART_HOST,
    PART_PROGRAM,
    PART_PID,
    PART_MSGID,
    PART_TYPE,
    PART_JOB,
    PART_ORIGIN,
    PART_FIELDS,
    PART_MESSAGE,
    RECORD_PARTS
};

#define RECORD_NO_TIME INT64_MIN

struct record {
    int64_t time;     /* the sender's stamp; RECORD_NO_TIME until record_settle(), if there is none */
    int64_t received; /* blocks and output keep whole seconds of it */
    uint32_t count;   /* folded repeats; at least 1 */
    uint8_t priority; /* facility * 8 + severity */
    uint8_t source;
    bool trusted;
    bool imported;     /* history, not news. Tails show this, and searches do not. */
    struct span cname; /* of the host's node: looked up for output, never stored */
    union {
        struct {
            struct span host, program, pid, msgid, type, job, origin;
            struct span fields;  /* see fields.h */
            struct span message; /* any bytes */
        };
        struct span parts[RECORD_PARTS];
    };
};

/* A syslog record with the default priority, no time and no text. */
#define RECORD_INIT                                                                                          \
    ((struct record){ .time = RECORD_NO_TIME, .count = 1, .priority = RECORD_DEFAULT_PRIORITY })

/* Holds what a record cannot borrow. Zeroed at first, reused from record to record. */
struct record_scratch {
    struct buffer parts[RECORD_PARTS];
};

void record_scratch_release(struct record_scratch *scratch);

/* Sets one field of the record, whose fields then lie in scratch. */
void record_set_field(struct record *record, struct record_scratch *scratch, struct span key,
                      struct span value);

/* Whether record_settle() would keep this stamp as the time. */
bool record_believes_time(int64_t stamp, int64_t received);

/* What record_settle() had to mend, as bits. */
enum {
    RECORD_TRUNCATED = 1, /* a part was too long; fields.truncated says so */
    RECORD_BAD_STAMP = 2, /* before 2000 or over a day ahead; fields.stamp keeps it */
    RECORD_BAD_TEXT = 4,  /* a name held a NUL or was not UTF-8 */
};

/* Makes a record with any bytes in it fit for the journal: applies the limits, cleans its names and gives
 * it a time. received must be set. Parts may already lie in scratch, each in its own buffer. */
unsigned record_settle(struct record *record, struct record_scratch *scratch);

/* The JSON key of a part. */
const char *record_part_name(enum record_part part);
const char *record_severity_name(unsigned severity);
const char *record_facility_name(unsigned facility);
const char *record_source_name(unsigned source);

/* Any letter case, syslog's old spellings (warn, error, panic, security) and numbers. -1 if unknown. */
int record_severity_parse(struct span word, struct cms_error *err);
int record_facility_parse(struct span word, struct cms_error *err);
int record_source_parse(struct span word, struct cms_error *err);

#endif
