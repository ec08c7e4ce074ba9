/* storm.c - a file server drops out: one node sees it first, and then hundreds say the same. */
#include "cli/demo/scene.h"

enum {
    FIRST_STORM = -200 * MINUTE + 23,
    STORM_INTERVAL = 205 * MINUTE, /* so the second comes while the user is looking */
    HEAD_START = 9,
    SPREAD = 40, /* the seconds that all the other nodes take to say one thing */
    RESTORED_AFTER = 5 * MINUTE,
};

#define CLIENT "scratch-OST%04x-osc-ffff9a41"
#define SERVER "192.0.2.57@o2ib"

static void tell_failure(struct world *world, int node, unsigned target)
{
    scene_say(world, KERNEL_LINE(node, LOG_ERR),
              "LustreError: 11-0: " CLIENT ": operation ost_write to node " SERVER " failed: rc = -107",
              target);
}

static void tell_wave(struct world *world, int node, int wave, unsigned target)
{
    if (wave < 5)
        tell_failure(world, node, target);
    if (wave == 0)
        scene_say(world, KERNEL_LINE(node, LOG_WARNING),
                  "Lustre: " CLIENT ": Connection to scratch-OST%04x (at " SERVER ") was lost", target,
                  target);
    if (wave == 5 && node % 4 == 0 && world->nodes[node].free_at <= world->now)
        scene_say(world, KERNEL_LINE(node, LOG_ERR),
                  "LustreError: 167-0: " CLIENT ": This client was evicted by scratch-OST%04x", target,
                  target);
    if (wave == RESTORED_AFTER / SPREAD)
        scene_say(world, KERNEL_LINE(node, LOG_NOTICE), "Lustre: " CLIENT ": Connection restored to " SERVER,
                  target);
}

void storm_play(struct world *world)
{
    struct line server = { .host = MACHINE_FILE_SERVER, .program = "kernel", .priority = LOG_WARNING };
    int age = (int)((world->now - FIRST_STORM) % STORM_INTERVAL) - HEAD_START;
    unsigned target = (unsigned)(7 + (world->now - FIRST_STORM) / STORM_INTERVAL) % 16;

    if (world->now < FIRST_STORM || age > RESTORED_AFTER + SPREAD)
        return;
    if (age == -HEAD_START)
        tell_failure(world, machine_node(&world->plan, NODE_SEES_STORM_FIRST), target);
    if (age == 2 - HEAD_START)
        scene_say(world, server, "mlx5_core 0000:41:00.0 ib0: Link down");
    if (age == RESTORED_AFTER - SPREAD)
        scene_say(world, server, "mlx5_core 0000:41:00.0 ib0: Link up");
    /* It shares a switch with all but the first third of the machine. */
    for (int node = (int)world->plan.nodes / 3 + age % SPREAD; age >= 0 && node < world->plan.nodes;
         node += SPREAD)
        tell_wave(world, node, age / SPREAD, target);
}
