/* job_ends.h - asking the mirrors, in one question, which of the nodes that steps wait for run no job.
 * Threads: call with the daemon's lock. */
#ifndef TRIGGERS_DAEMON_JOB_ENDS_H
#define TRIGGERS_DAEMON_JOB_ENDS_H

#include "server/workers.h"
#include "triggers/daemon/triggerd.h"

struct job_ends *job_ends_create(struct triggerd *daemon, struct workers *workers,
                                 const atomic_bool *cancelled);
/* After the workers have ended. */
void job_ends_destroy(struct job_ends *job_ends);

/* Asks on a worker, if it is time to. The answer makes tasks ready and wakes the keeper. */
void job_ends_ask(struct job_ends *job_ends);

#endif
