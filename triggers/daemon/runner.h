/* runner.h - which steps of the queue start when, and the threads that run them.
 * Threads: call with the daemon's lock, except where noted. */
#ifndef TRIGGERS_DAEMON_RUNNER_H
#define TRIGGERS_DAEMON_RUNNER_H

#include "triggers/daemon/triggerd.h"

struct runner *runner_create(struct triggerd *daemon);
/* Without the lock, once the daemon is stopping: lets running steps end for a few seconds, then ends them. */
void runner_halt(struct runner *runner);
void runner_destroy(struct runner *runner);

/* Ends the steps that need no thread, and marks those that may start. Returns clock_now() of the next retry,
 * or INT64_MAX. */
int64_t runner_prepare(struct runner *runner);
/* Starts the marked steps, now that the marks are on disk. */
void runner_launch(struct runner *runner);

/* A state record that one of our opinions caused gets its firing's depth and trust, so rules cannot loop. */
void runner_mark_echo(const struct runner *runner, struct record *record, struct record_scratch *scratch);

#endif
