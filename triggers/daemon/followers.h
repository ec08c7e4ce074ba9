/* followers.h - a thread for each manager, which feeds the engine every record from that manager's cursor.
 * The engine's clock is the managers', so our own lag is never taken for a node's silence.
 * Threads: call with the daemon's lock, except where noted. */
#ifndef TRIGGERS_DAEMON_FOLLOWERS_H
#define TRIGGERS_DAEMON_FOLLOWERS_H

#include "triggers/daemon/triggerd.h"

struct followers *followers_create(struct triggerd *daemon);
/* Waits a moment until each has a place in its journal, so that what is logged after the start is seen. */
void followers_start(struct followers *all);
/* After a reload. Without rules, the managers are spared sending the log. */
void followers_note_rules(struct followers *all);
/* Without the lock, once the daemon is stopping. */
void followers_stop(struct followers *all);
void followers_destroy(struct followers *all);

void followers_save(const struct followers *all, struct buffer *out);
void followers_load(struct followers *all, struct checkpoint_reader *reader);

/* Since the start. */
uint64_t followers_records(const struct followers *all);
/* Of the one that is furthest behind, in microseconds. */
int64_t followers_lag(const struct followers *all);
/* NULL after the last. */
const struct outage *followers_outage(const struct followers *all, size_t index);

#endif
