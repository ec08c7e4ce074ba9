/* feed.h - a cms-trace that runs for as long as it is wanted, and whose records go into the spool.
 * One that fails is started again, after a growing pause. Threads: one steers; any may ask for problems. */
#ifndef AGENT_TRACING_FEED_H
#define AGENT_TRACING_FEED_H

#include "stated/agent/spool.h"
#include "stated/agent/tracing/child.h"

struct feed;

/* Borrows what the order points to, and the rest. subject names it in messages; root is a descriptor. */
struct feed *feed_create(const struct child_order *order, const char *subject, struct spool *spool, int root);
void feed_destroy(struct feed *feed);

/* Unless it runs. */
void feed_start(struct feed *feed);
/* Gives it that long to end by itself, and then kills it. Returns whether it had been started. */
bool feed_stop(struct feed *feed, int64_t patience);

void feed_add_problems(const struct feed *feed, json_t *problems);

#endif
