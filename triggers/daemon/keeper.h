/* keeper.h - the thread that saves the daemon's state, and starts steps once they are saved as started.
 *
 * The file "state" holds everything: cursors, engine, plans and progress. The file "progress" holds only the
 * last of these, and counts if it is the newer. So a step costs a small write, and a firing a whole one.
 * Threads: call with the daemon's lock, except where noted. */
#ifndef TRIGGERS_DAEMON_KEEPER_H
#define TRIGGERS_DAEMON_KEEPER_H

#include "triggers/daemon/triggerd.h"

struct keeper *keeper_create(struct triggerd *daemon);
/* Before any thread feeds the engine. A damaged state is set aside and logged; an unreadable one fails. */
int keeper_load(struct keeper *keeper, struct cms_error *err);
void keeper_start(struct keeper *keeper);
/* Without the lock: saves for the last time, and gives the outbox a moment. */
void keeper_stop(struct keeper *keeper);
void keeper_destroy(struct keeper *keeper);

/* The queue or the outbox may have work. */
void keeper_wake(struct keeper *keeper);
/* The engine has done something that must not happen twice. */
void keeper_save_soon(struct keeper *keeper);
/* The same, and waits until it is on disk. */
int keeper_save_now(struct keeper *keeper, struct cms_error *err);

const struct outage *keeper_outage(const struct keeper *keeper);

#endif
