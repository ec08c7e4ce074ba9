/* intake.h - the one way into the journal: every input and route settles and counts its records here. */
#ifndef LOGMGR_INPUT_INTAKE_H
#define LOGMGR_INPUT_INTAKE_H

#include "logmgr/journal/journal.h"
#include "logmgr/recognise/recognise.h"

/* Counted since the daemon started, over all inputs. */
enum intake_counter {
    INTAKE_RECEIVED,  /* records that reached the journal */
    INTAKE_UNPARSED,  /* fitted no format, and were stored whole */
    INTAKE_TRUNCATED, /* were cut to a limit */
    INTAKE_BAD_STAMP,
    INTAKE_BAD_TEXT, /* were not UTF-8, or had a NUL in a name */
    INTAKE_REJECTED, /* were refused, with an error to their sender */
    INTAKE_DROPPED,  /* were lost: datagrams with the journal or the kernel's queue full */
    INTAKE_COUNTERS
};

/* Zeroed at first; one thread at a time. */
struct intake {
    struct journal_batch batch;
    struct record_scratch scratch; /* for the parser that fills in the next record, too */
    const struct zone *zone;       /* of times inside messages; NULL for the manager's own */
    bool speaks_for_host_only;     /* events about jobs or other nodes lose their trust */
    struct recognition recognition;
    uint32_t tally[INTAKE_COUNTERS]; /* of the batch; counted once that is in the journal */
};

/* Settles the record, whose received, origin and trusted are set, recognises it and adds it to the batch. */
void intake_add(struct intake *intake, struct record *record);
/* Before intake_add(), for a record made from only the start of what was sent. */
void intake_flag_cut(struct intake *intake, struct record *record);
/* journal_append() for the batch. */
int intake_commit(struct intake *intake, struct journal *journal, const struct journal_mark *mark,
                  uint64_t *end, struct cms_error *err);
/* Forgets the batch, uncounted. */
void intake_discard(struct intake *intake);
void intake_release(struct intake *intake);

void intake_count(enum intake_counter counter, uint64_t amount);
/* For cms status: the counters by name, and the recent rate. */
json_t *intake_status(void);

#endif
