/* parent.h - a relay's requests to one parent. Threads: one at a time. */
#ifndef LOGMGR_RELAY_PARENT_H
#define LOGMGR_RELAY_PARENT_H

#include "lib/call.h"
#include "logmgr/relay/outbox.h"
#include "server/report.h"

struct parent_route {
    char text[512]; /* the ids of the parent's journal and of those above it */
};

struct parent {
    struct service service;
    const struct endpoint *endpoint;
    struct transport *connection;
    struct waiter *waiter;
    uint64_t journal, channel;
    struct parent_route route; /* as of the last answer */
    struct buffer title;
    struct outage outage;
};

/* Borrows all. journal is the relay's own. */
void parent_open(struct parent *parent, const struct service *parents, size_t index, uint64_t journal,
                 struct waiter *waiter);
void parent_close(struct parent *parent);

enum parent_outcome {
    PARENT_TOOK_IT, /* now or earlier; err is set only if it should get no more */
    PARENT_DID_NOT,
    PARENT_MAY_HAVE
};

/* Without a batch it only asks whether the parent would take one. waiting is for the parent's status. */
enum parent_outcome parent_send(struct parent *parent, const struct outbox_batch *batch, uint64_t waiting,
                                struct cms_error *err);

#endif
