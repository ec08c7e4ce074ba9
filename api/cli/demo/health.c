/* health.c - the readings and trace summaries that agents would send. */
#include "cli/demo/scene.h"

enum {
    READINGS_INTERVAL = 15 * MINUTE,
    TRACE_INTERVAL = 20,
    FAN_SLOWS_AT = -70 * MINUTE,
};

static void add_reading(struct world *world, const char *name, const char *unit_key, int value,
                        const char *unit)
{
    scene_field(world, name, "%d", value);
    scene_field(world, unit_key, "%s", unit);
}

static void tell_readings(struct world *world, int node)
{
    struct line line = DAEMON_LINE(node, "ipmi", LOG_INFO);
    int inlet = 20 + node % 3 + dice_throw(&world->detail, 2);
    int cpu = 55 + node % 5 + dice_throw(&world->detail, 6);
    int fan = 4900 + node % 7 * 30 + dice_throw(&world->detail, 5) * 30;

    if (world->now >= FAN_SLOWS_AT && node == machine_node(&world->plan, NODE_SLOW_FAN))
        fan -= 3000;
    line.source = SOURCE_MONITOR;
    line.type = "monitor.readings";
    scene_field(world, "monitor", "ipmi");
    add_reading(world, "ipmi:Inlet Temp", "ipmi:Inlet Temp@unit", inlet, "C");
    add_reading(world, "ipmi:CPU Temp", "ipmi:CPU Temp@unit", cpu, "C");
    add_reading(world, "ipmi:Fan1", "ipmi:Fan1@unit", fan, "RPM");
    scene_say(world, line, "Inlet Temp %d C, CPU Temp %d C, Fan1 %d RPM", inlet, cpu, fan);
}

void health_tell_trace(struct world *world, const struct sim_job *job, int node, bool is_starved)
{
    struct line line = DAEMON_LINE(node, "cms-trace", LOG_INFO);
    int busy = (is_starved ? 31 : 93) + dice_throw(&world->detail, 7);
    int switches = 300 + dice_throw(&world->detail, 600);
    int wait_ms = is_starved ? 180 + dice_throw(&world->detail, 400) : 1 + dice_throw(&world->detail, 3);
    const char *top = is_starved ? "kswapd0" : job->user->process;

    line.source = SOURCE_TRACE;
    line.type = "trace.summary";
    scene_field(world, "cpus", "128");
    scene_field(world, "busy_percent", "%d", busy);
    scene_field(world, "switches", "%d", switches);
    scene_field(world, "wakeup_max_ns", "%d000000", wait_ms);
    scene_field(world, "top", "%s", top);
    if (is_starved)
        scene_field(world, "slow_cpu", "true");
    scene_say(world, line, "CPUs %d%% busy, %d switches, %d wake-ups (longest %d ms); %s 998 ms", busy,
              switches, switches / 2, wait_ms, top);
}

void health_play(struct world *world)
{
    int turn = (int)((world->now - plan_start(&world->plan)) % READINGS_INTERVAL);

    for (int node = turn; node < world->plan.nodes; node += READINGS_INTERVAL)
        tell_readings(world, node);
    if (world->now % TRACE_INTERVAL == 0 && world->job_count) {
        const struct sim_job *job = &world->jobs[dice_throw(&world->detail, world->job_count)];
        if (job->end > world->now)
            health_tell_trace(world, job, job->nodes.first, false);
    }
}
