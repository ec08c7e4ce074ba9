/* sender.h - the buffer of logged records, and the thread that delivers them in order.
 * Threads: any, until sender_destroy(). A sender is of no use in a forked child. */
#ifndef LIB_SENDER_H
#define LIB_SENDER_H

#include "lib/call.h"

enum {
    SENDER_BUFFER_MAX = 32 << 20,
    SENDER_LINE_MAX = 1 << 20
};

struct sender;

/* The thread starts with the first line. */
struct sender *sender_create(struct service *service, struct cms_error *err);
/* Flushes first, unless a wait has timed out and nothing was added since. */
void sender_destroy(struct sender *sender);

/* Buffers one record's JSON line. cms_log_record() and cms_flush() say how these fail. */
int sender_add(struct sender *sender, struct span line, bool wait, struct cms_error *err);
int sender_flush(struct sender *sender, struct cms_error *err);

#endif
