/* drainer.h - draining in Slurm the nodes that are out of service here, and resuming them. It runs on the
 * mirror that applies the events. */
#ifndef STATED_SLURM_DRAINER_H
#define STATED_SLURM_DRAINER_H

#include "stated/mirror.h"

struct drainer;

/* NULL without stated.slurm.drain, which the other calls accept. The settings must have been checked. */
struct drainer *drainer_start(struct mirror *mirror);
/* After database_shut_down(). */
void drainer_stop(struct drainer *drainer);
void drainer_add_status(struct drainer *drainer, json_t *status, json_t *problems);

#endif
