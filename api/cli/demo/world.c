#include "cli/demo/scene.h"

static void begin(struct world *world, const struct plan *plan, int first_id)
{
    *world = (struct world){ .plan = *plan,
                             .now = plan_start(plan) - 1,
                             .nodes = world->nodes,
                             .next_id = first_id,
                             .next_due = NEVER };
    for (int64_t node = 0; node < plan->nodes; node++)
        world->nodes[node] = (struct sim_node){ world->now, NEVER, world->now };
    queue_book(world);
    stories_book(world);
}

/* Ids rise from job to job, so the first one follows from how many come before the story's. */
static int find_first_id(struct world *world, struct plan plan)
{
    plan.told = NEVER;
    begin(world, &plan, 0);
    while (world->now + 1 < queue_story_start())
        world_step(world);
    return STORY_JOB - world->next_id;
}

struct world *world_create(const struct plan *plan, world_listener *listener, void *context)
{
    struct world *world = calloc(1, sizeof(*world));

    if (!world || !(world->nodes = calloc((size_t)plan->nodes, sizeof(*world->nodes)))) {
        world_destroy(world);
        return NULL;
    }
    begin(world, plan, find_first_id(world, *plan));
    world->listener = listener;
    world->context = context;
    while (world->now < plan->told)
        world_step(world);
    return world;
}

void world_destroy(struct world *world)
{
    if (world) {
        buffer_release(&world->fields);
        buffer_release(&world->message);
        free(world->nodes);
    }
    free(world);
}

void world_skip(struct world *world, int64_t until)
{
    if (world->now + 1 >= world->skip_until || world->skip_from == world->skip_until)
        world->skip_from = world->now + 1;
    world->skip_until = until;
}

int64_t world_step(struct world *world)
{
    world->now++;
    world->fortune = (struct dice){ world->plan.seed, world->now, 0 };
    world->detail = (struct dice){ ~world->plan.seed, world->now, 0 };
    world->usec = dice_throw(&world->detail, 500000);
    stories_play(world);
    queue_play(world);
    if (scene_tells(world, world->now)) {
        storm_play(world);
        chatter_play(world);
        health_play(world);
    }
    return world->now;
}
