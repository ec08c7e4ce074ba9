/* slurm.c - what the simulated scheduler and its daemons on the nodes say. */
#include "cli/demo/scene.h"

static const struct {
    const char *state;
    int exit_code, signal;
} endings[] = {
    [FATE_COMPLETED] = { "COMPLETED", 0, 0 },           [FATE_FAILED] = { "FAILED", 1, 0 },
    [FATE_CANCELLED] = { "CANCELLED", 0, 15 },          [FATE_TIMEOUT] = { "TIMEOUT", 0, 15 },
    [FATE_OUT_OF_MEMORY] = { "OUT_OF_MEMORY", 137, 0 }, [FATE_GPU_LOST] = { "FAILED", 134, 0 },
    [FATE_NODE_FAIL] = { "NODE_FAIL", 1, 0 },
};

static void name_scheduler(struct world *world)
{
    scene_field(world, "scheduler", "slurm");
    scene_field(world, "cluster", "simulated");
}

static struct line describe_job(struct world *world, const struct sim_job *job, const char *type,
                                const char *state)
{
    struct line line = SCHEDULER_LINE(type, LOG_INFO);

    name_scheduler(world);
    scene_field(world, "state", "%s", state);
    scene_field(world, "name", "%s", job->user->job_name);
    scene_field(world, "user", "%s", job->user->name);
    scene_field(world, "account", "%s", job->user->account);
    scene_field(world, "partition", machine_has_gpus(&world->plan, job->nodes.first) ? "gpu" : "batch");
    scene_field(world, "nodes", "%s", machine_names(job->nodes).text);
    scene_field(world, "exec_host", "%s", machine_name(job->nodes.first).text);
    scene_time_field(world, "submit", job->submit);
    scene_time_field(world, "start", job->start);
    line.job = job->id;
    return line;
}

void slurm_tell_start(struct world *world, const struct sim_job *job)
{
    scene_say(world, describe_job(world, job, "job.start", "RUNNING"), "JobId=%d started on %s", job->id,
              machine_names(job->nodes).text);
    for (int i = 0; i < job->nodes.count; i++)
        scene_say(world, DAEMON_LINE(job->nodes.first + i, "slurmd", LOG_INFO),
                  "launch task StepId=%d.0 request from UID:%d", job->id, job->user->uid);
}

void slurm_tell_end(struct world *world, const struct sim_job *job)
{
    for (int i = 0; i < job->nodes.count; i++)
        scene_say(world, DAEMON_LINE(job->nodes.first + i, "slurmstepd", LOG_INFO), "[%d.0] done with job",
                  job->id);
    if (job->fate == FATE_NODE_FAIL) {
        slurm_tell_state(world, (struct node_range){ job->culprit, 1 }, "down", "Not responding");
        scene_field(world, "failed_node", "%s", machine_name(job->culprit).text);
    }
    struct line line = describe_job(world, job, "job.end", endings[job->fate].state);
    scene_time_field(world, "end", job->end);
    scene_field(world, "exit_code", "%d", endings[job->fate].exit_code);
    if (endings[job->fate].signal)
        scene_field(world, "signal", "%d", endings[job->fate].signal);
    scene_say(world, line, "JobId=%d ended as %s", job->id, endings[job->fate].state);
}

void slurm_tell_state(struct world *world, struct node_range nodes, const char *state, const char *reason)
{
    scene_field(world, "nodes", "%s", machine_names(nodes).text);
    scene_field(world, "state", "%s", state);
    if (reason)
        scene_field(world, "reason", "%s", reason);
    scene_say(world, SCHEDULER_LINE("node.scheduler", reason ? LOG_WARNING : LOG_INFO), "node %s is %s%s%s",
              machine_names(nodes).text, state, reason ? ": " : "", reason ? reason : "");
}

void slurm_tell_reservation(struct world *world, struct node_range nodes, int64_t end)
{
    name_scheduler(world);
    scene_field(world, "reservation", "course");
    scene_field(world, "accounts", "teaching");
    scene_field(world, "nodes", "%s", machine_names(nodes).text);
    scene_time_field(world, "start", world->now);
    scene_time_field(world, "end", end);
    scene_say(world, SCHEDULER_LINE("reservation.start", LOG_INFO), "Created reservation=course nodes=%s",
              machine_names(nodes).text);
}
