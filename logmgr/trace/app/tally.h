/* tally.h - like events of one user and job, added up, and the record that tells of them. */
#ifndef TRACE_APP_TALLY_H
#define TRACE_APP_TALLY_H

#include "logmgr/trace/app/reducer.h"

/* Its padding is zeroed, so that it can be hashed. APP_END stands for whole regions, and APP_BEGIN for open
 * ones. */
struct tally_key {
    uint32_t uid;
    enum app_kind kind;
    char job[36], name[APP_NAME_MAX + 4];
};

/* Of nanoseconds, bytes, lost events or a counter's values. */
struct tally {
    struct tally_key key;
    uint64_t count;
    double total, min, max, last;
    int64_t time;            /* of the last event */
    int32_t pid, rank, peer; /* of the event with the largest value */
    char program[20];
};

void tally_add(struct tally *tally, const struct app_event *event);
void tally_tell(const struct tally *tally, app_record_handler *handler, void *context);

#endif
