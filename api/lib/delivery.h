/* delivery.h - posting numbered batches, which can be retried because a daemon takes each number once.
 * Threads: one at a time. */
#ifndef LIB_DELIVERY_H
#define LIB_DELIVERY_H

#include "lib/call.h"
#include "lib/row.h"

enum {
    DELIVERY_ID_SIZE = 33
};

/* A random id, as text. */
int delivery_draw_id(char id[DELIVERY_ID_SIZE], struct cms_error *err);

struct delivery {
    struct service *service;
    struct waiter *waiter;
    char client[DELIVERY_ID_SIZE];
    uint64_t batch;
    /* Only the daemon that may have taken a batch would know it again, so retries go there alone. */
    const struct endpoint *in_doubt;
    int64_t pause;
    struct buffer query, answer_line;
    struct cms_row answer; /* of the last batch that was taken */
};

enum delivery_result {
    DELIVERY_TAKEN,
    DELIVERY_RETRY,  /* call again with the same request */
    DELIVERY_REFUSED /* for good; the next call is for the next batch */
};

/* Draws a new client id. waiter is borrowed, and may be NULL. */
int delivery_init(struct delivery *delivery, struct service *service, struct waiter *waiter,
                  struct cms_error *err);
void delivery_release(struct delivery *delivery);

/* One attempt, which gives up at the deadline. err is not NULL. */
enum delivery_result delivery_try(struct delivery *delivery, const struct exchange_request *request,
                                  int64_t deadline, struct cms_error *err);
/* Waits between attempts, a little longer each time. Returns -1 if the waiter was cancelled. */
int delivery_pause(struct delivery *delivery, int64_t deadline);

#endif
