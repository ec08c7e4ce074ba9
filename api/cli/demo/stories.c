/* stories.c - what befalls single nodes, each at its own time. */
#include "cli/demo/scene.h"

#include <sys/param.h>

enum {
    DIMM_DRAINED_AT = -340 * MINUTE + 44,
    PANIC_AT = -290 * MINUTE + 17,
    RESERVED_AT = -4 * HOUR,
    RESERVED_UNTIL = 20 * HOUR,
    SILENT_AT = -125 * MINUTE + 8,
    CLOCKS_WRONG_AT = -95 * MINUTE,
};

static void book(struct world *world, struct node_range nodes, int64_t from)
{
    for (int node = nodes.first; node < nodes.first + nodes.count; node++)
        world->nodes[node].booked_at = from;
}

static struct node_range only(const struct world *world, enum machine_part part)
{
    return machine_range(&world->plan, part, part);
}

static struct node_range reserved(const struct world *world)
{
    return machine_range(&world->plan, NODE_FIRST_RESERVED, NODE_AFTER_RESERVED);
}

void stories_book(struct world *world)
{
    book(world, only(world, NODE_BAD_DIMM), DIMM_DRAINED_AT);
    book(world, only(world, NODE_PANIC), PANIC_AT);
    book(world, only(world, NODE_SILENT), SILENT_AT);
    book(world, reserved(world), RESERVED_AT);
    book(world, machine_range(&world->plan, NODE_FIRST_IN_REPAIR, NODE_AFTER_IN_REPAIR), 0);
}

static void tell_opening(struct world *world)
{
    if (world->now != plan_start(&world->plan))
        return;
    scene_say(world,
              (struct line){ .host = MACHINE_SCHEDULER, .program = "cms-demo", .priority = LOG_NOTICE },
              "This cluster is simulated by cms demo: its nodes, jobs, users and messages are made up.");
    slurm_tell_state(world, (struct node_range){ 0, (int)world->plan.nodes }, "up", NULL);
}

static void tell_bad_dimm(struct world *world)
{
    struct node_range node = only(world, NODE_BAD_DIMM);

    if (world->now < DIMM_DRAINED_AT && world->now > DIMM_DRAINED_AT - HOUR && world->now % 41 == 0)
        scene_say(world, KERNEL_LINE(node.first, LOG_WARNING),
                  "EDAC MC1: 1 CE memory read error on DIMM_B2 (channel:1 slot:0 page:0x%x)",
                  0x1f2a00 + dice_throw(&world->detail, 256));
    if (world->now == DIMM_DRAINED_AT)
        slurm_tell_state(world, node, "drain", "DIMM B2 keeps failing, ticket 4711");
}

static void tell_panic(struct world *world)
{
    struct node_range node = only(world, NODE_PANIC);

    if (world->now == PANIC_AT - 1)
        scene_say(world, KERNEL_LINE(node.first, LOG_EMERG),
                  "mce: [Hardware Error]: CPU 41: Machine Check Exception: 5 Bank 17: be00000000800400");
    if (world->now == PANIC_AT)
        scene_say(world, KERNEL_LINE(node.first, LOG_EMERG),
                  "Kernel panic - not syncing: Fatal machine check");
    if (world->now == PANIC_AT + 5 * MINUTE)
        slurm_tell_state(world, node, "down", "Not responding");
}

/* Its slurmd still answers, so the scheduler sees nothing wrong. */
static void tell_silence(struct world *world)
{
    if (world->now == SILENT_AT)
        scene_say(world, DAEMON_LINE(only(world, NODE_SILENT).first, "rsyslogd", LOG_ERR),
                  "cannot write to /var/spool/rsyslog: No space left on device");
}

/* Never before the day on which the demo began, so that it is new today. */
static void tell_wrong_clocks(struct world *world)
{
    struct node_range nodes = machine_range(&world->plan, NODE_FIRST_WRONG_CLOCK, NODE_AFTER_WRONG_CLOCKS);
    int64_t since = world->now - MAX(CLOCKS_WRONG_AT, world->plan.midnight);

    if (since < 0 || world->now > 0 || since % 20 != 0)
        return;
    int seconds = 301 + dice_throw(&world->detail, 40);
    int uid = 20002 + dice_throw(&world->detail, 70);
    scene_say(world, DAEMON_LINE(nodes.first + (int)(since / 20 % nodes.count), "munged", LOG_ERR),
              "Rewound credential: the clock of uid %d is %d seconds ahead", uid, seconds);
}

/* Nobody repairs this one, so its rule never clears the drain. */
static void tell_lost_gpu(struct world *world)
{
    if (world->now > 0 && world->now % (10L * MINUTE) == 0)
        faults_tell_lost_gpu(world, only(world, NODE_LOST_GPU).first);
}

void stories_play(struct world *world)
{
    if (scene_tells(world, world->now)) {
        tell_opening(world);
        tell_bad_dimm(world);
        tell_panic(world);
        tell_silence(world);
        tell_wrong_clocks(world);
        tell_lost_gpu(world);
        if (world->now == RESERVED_AT)
            slurm_tell_reservation(world, reserved(world), RESERVED_UNTIL);
    }
    if (world->now == PANIC_AT)
        world->nodes[only(world, NODE_PANIC).first].quiet_until = NEVER;
    if (world->now == SILENT_AT)
        world->nodes[only(world, NODE_SILENT).first].quiet_until = NEVER;
    if (world->now == RESERVED_UNTIL)
        book(world, reserved(world), NEVER);
}
