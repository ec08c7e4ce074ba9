/* recognise.h - giving each record that comes in its type, job and fields, if it is an event. */
#ifndef LOGMGR_RECOGNISE_RECOGNISE_H
#define LOGMGR_RECOGNISE_RECOGNISE_H

#include "logmgr/recognise/daemons.h"
#include "logmgr/recognise/recognisers.h"

/* Takes over the caller's hold on the set that the process uses from now on; NULL for none. Thread-safe. */
void recognise_use(struct recognisers *set);

/* Zeroed at first; one thread at a time. */
struct recognition {
    struct recognisers *set;
    struct regex_scratch *scratch;
    struct pending_reason pending;
};

/* For a settled record; one that has a type stays as it is. zone is that of times in the message, and NULL is
 * the process's own. Returns whether the record may have changed, and so needs settling again. */
bool recognise(struct recognition *recognition, struct record *record, struct record_scratch *scratch,
               const struct zone *zone);

/* Between batches: lets go of the set, from which records borrow, so that a newer one can take over. */
void recognition_pause(struct recognition *recognition);
void recognition_release(struct recognition *recognition);

#endif
