/* world.h - the simulated cluster, second by second. It does no I/O, and the same plan always gives the same
 * records, so a later run finds its place by playing the past again in silence. */
#ifndef CLI_DEMO_WORLD_H
#define CLI_DEMO_WORLD_H

#include "cli/demo/plan.h"
#include "common/record.h"

struct world;

/* The record is borrowed until the call returns. */
typedef void world_listener(void *context, const struct record *record);

/* The listener hears what follows plan->told. NULL without memory. */
struct world *world_create(const struct plan *plan, world_listener *listener, void *context);
void world_destroy(struct world *world);

/* Leaves untold whatever would begin from the next untold second until this one. Jobs and repairs that are
 * under way still end. */
void world_skip(struct world *world, int64_t until);

/* Plays the next second, and returns which that was. */
int64_t world_step(struct world *world);

#endif
