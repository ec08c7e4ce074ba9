/* feed.h - the duty of telling the log about changes to nodes, each exactly once.
 *
 * A batch's range, number and manager are saved before it is sent. So after any interruption the next holder
 * of the lease sends the same batch to the same manager, which takes a number only once. */
#ifndef STATED_NODES_FEED_H
#define STATED_NODES_FEED_H

#include "stated/mirror.h"

struct feed *feed_start(const struct mirror *mirror, struct cms_error *err);
/* After database_shut_down(). NULL is fine. */
void feed_stop(struct feed *feed);
void feed_add_problems(struct feed *feed, json_t *problems);

#endif
