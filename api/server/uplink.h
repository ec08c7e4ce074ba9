/* uplink.h - the lower end of a hop of doc/http-agent.md: a thread that reports a queue's beats and results
 * on one connection, and takes tasks from the answers. Thread-safe. */
#ifndef SERVER_UPLINK_H
#define SERVER_UPLINK_H

#include "lib/call.h"
#include "server/uplink_queue.h"

/* What the last answer told. Times are microseconds. */
struct uplink_news {
    int64_t interval; /* of heartbeats; 0 until the first answer */
    /* By how much our clock is ahead of the head's. It moves only by more than the measurement's error and
     * 100 ms, so that it can be an attribute. */
    int64_t clock_offset;
};

/* It borrows what this points to. The callbacks run on its thread. */
struct uplink_plan {
    const struct service *service;
    const struct endpoint *only; /* NULL: whichever of the service answers */
    struct uplink_queue *queue;
    /* Comes before each report, and may add to the queue. Returns for how long the answer may be held. */
    int64_t (*prepare)(void *context, const struct uplink_news *news);
    /* task has "node", "task", "agent" and "kind" as strings, and is borrowed. It may come twice. */
    void (*on_task)(void *context, json_t *task);
    void *context;
};

struct uplink;

struct uplink *uplink_start(const struct uplink_plan *plan, struct cms_error *err);
/* NULL is fine. */
void uplink_stop(struct uplink *uplink);

/* Reports now, at the price of a new connection if an answer is being held. */
void uplink_hurry(struct uplink *uplink);
/* Returns whether reports have been failing for some seconds, and then fills in the cause. */
bool uplink_is_failing(struct uplink *uplink, struct cms_error *cause);

#endif
