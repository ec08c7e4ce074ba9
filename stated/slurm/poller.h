/* poller.h - asking Slurm now and then, and logging how it differs from the state. The mirror that applies
 * the events does this, so that it compares with a state that holds all it has logged. */
#ifndef STATED_SLURM_POLLER_H
#define STATED_SLURM_POLLER_H

#include "stated/follow/followers.h"

struct poller;

/* NULL if there is no stated.slurm, which the other calls accept. The settings must have been checked. */
struct poller *poller_start(struct mirror *mirror, struct followers *followers);
/* Before followers_stop(). */
void poller_stop(struct poller *poller);
void poller_add_status(struct poller *poller, json_t *status, json_t *problems);

#endif
