/* reducer.h - turns the events of libcms-trace into a few records: one for each user, job, kind and name,
 * whatever the number of ranks. Open regions carry over from one flush to the next. Its memory is bounded. */
#ifndef TRACE_APP_REDUCER_H
#define TRACE_APP_REDUCER_H

#include "common/record.h"

enum {
    APP_NAME_MAX = 96,    /* longer names are cut */
    APP_TALLIES_MAX = 200 /* of one user between flushes; further names count as "(other)" */
};

enum app_kind {
    APP_BEGIN,
    APP_END,
    APP_COUNTER,
    APP_SEND,
    APP_RECEIVE,
    APP_LOST, /* value is the number of events, or 0 if that is unknown; only time and uid are set */
    APP_KINDS
};

/* All but the uid is the program's own word. */
struct app_event {
    enum app_kind kind;
    int64_t time; /* nanoseconds since 1970 */
    uint32_t uid;
    int32_t pid, tid, rank, peer;
    const char *program, *job, *name; /* NULL is empty */
    double value;                     /* of a counter, or a message's bytes */
};

/* Records have the source trace, and the user in fields.uid. They last for the call. */
typedef void app_record_handler(const struct record *record, void *context);

struct app_reducer *app_reducer_create(app_record_handler *handler, void *context);
void app_reducer_destroy(struct app_reducer *reducer);

/* Without memory the event is passed over. */
void app_reducer_add(struct app_reducer *reducer, const struct app_event *event);
/* Tells what has been added since the last flush. Regions that are open at now (in microseconds) are told
 * after 10 s, 20 s, 40 s and so on, or all of them if this is_last. */
void app_reducer_flush(struct app_reducer *reducer, int64_t now, bool is_last);

#endif
