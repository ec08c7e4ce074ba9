/* keeper.h - the thread that saves the daemon's state, and starts steps once they are saved as started.
 *
 * The file "state" starts with everything: cursors, engine, plans, unsent records and progress. Each later
 * save appends the same, but of the engine and the plans only what is new, so its cost does not grow with the
 * windows. Threads: call with the daemon's lock, except where noted. */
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
/* The engine is a new one, so it must be saved whole. */
void keeper_save_anew(struct keeper *keeper);
/* Saves soon, and waits until it is on disk. */
int keeper_save_now(struct keeper *keeper, struct cms_error *err);

const struct outage *keeper_outage(const struct keeper *keeper);

#endif
