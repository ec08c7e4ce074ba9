/* node_feed.h - the thread that keeps the daemon's nodes equal to the mirrors'.
 * Threads: call with the daemon's lock, except where noted. */
#ifndef TRIGGERS_DAEMON_NODE_FEED_H
#define TRIGGERS_DAEMON_NODE_FEED_H

#include "triggers/daemon/triggerd.h"

struct node_feed *node_feed_create(struct triggerd *daemon, struct cms_error *err);
void node_feed_start(struct node_feed *feed);
/* Without the lock, once the daemon is stopping. */
void node_feed_stop(struct node_feed *feed);
/* NULL is fine. */
void node_feed_destroy(struct node_feed *feed);

/* Whether there are nodes, or were in the last run. If so, records wait a while for the first reading. */
bool node_feed_expects_nodes(const struct node_feed *feed);
void node_feed_expect_nodes(struct node_feed *feed);
/* Whether records should wait, because their nodes are about to be known. It never lasts long. */
bool node_feed_is_awaited(const struct node_feed *feed);

const struct outage *node_feed_outage(const struct node_feed *feed);

#endif
