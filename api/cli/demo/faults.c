/* faults.c - what the nodes say of a job that ends badly. */
#include "cli/demo/scene.h"

static int pid_of(const struct sim_job *job)
{
    return 20000 + job->id * 37 % 40000;
}

void faults_tell_omens(struct world *world, const struct sim_job *job)
{
    int left = (int)(job->end - world->now);
    struct line check = DAEMON_LINE(job->culprit, "memory", LOG_WARNING);

    if (job->fate != FATE_OUT_OF_MEMORY)
        return;
    health_tell_trace(world, job, job->culprit, left <= 2 * MINUTE);
    if (left / 30 != 7)
        return;
    check.source = SOURCE_MONITOR;
    check.type = "monitor.check";
    scene_field(world, "monitor", "memory");
    scene_field(world, "check", "memory:used");
    scene_field(world, "status", "warning");
    scene_field(world, "previous", "ok");
    scene_say(world, check, "memory:used is warning: 98.6%% is above 98%%");
}

static struct line earlier(struct line line, int seconds)
{
    line.ago = seconds;
    return line;
}

/* The other ranks are the loudest, and are not the cause. */
static void tell_bystanders(struct world *world, const struct sim_job *job)
{
    for (int rank = 0; rank < job->nodes.count; rank++) {
        struct line line = { job->nodes.first + rank, .program = job->user->process, .ago = 2,
                             .priority = LOG_USER | LOG_ERR, .pid = pid_of(job) + rank };
        if (line.node != job->culprit)
            scene_say(world, line, "rank %d: MPI_Allreduce failed: connection to rank %d was reset", rank,
                      job->culprit - job->nodes.first);
    }
}

static void tell_oom(struct world *world, const struct sim_job *job)
{
    int resident_kb = 259000000 + dice_throw(&world->detail, 900000);
    int virtual_kb = 270000000 + dice_throw(&world->detail, 9000000);

    scene_say(world, earlier(KERNEL_LINE(job->culprit, LOG_ERR), 4),
              "Out of memory: Killed process %d (%s) total-vm:%dkB, anon-rss:%dkB", pid_of(job),
              job->user->process, virtual_kb, resident_kb);
    scene_say(world, earlier(DAEMON_LINE(job->culprit, "slurmstepd", LOG_ERR), 3),
              "error: Detected 1 oom_kill event in StepId=%d.0", job->id);
}

void faults_tell_lost_gpu(struct world *world, int node)
{
    scene_say(world, earlier(KERNEL_LINE(node, LOG_CRIT), 4),
              "NVRM: Xid (PCI:0000:c1:00): 79, GPU has fallen off the bus.");
}

void faults_tell_end(struct world *world, const struct sim_job *job)
{
    if (job->fate == FATE_FAILED)
        scene_say(world, earlier(KERNEL_LINE(job->culprit, LOG_ERR), 3),
                  "%s[%d]: segfault at 0 ip 000055d0c8a%05x error 4", job->user->process, pid_of(job),
                  dice_throw(&world->detail, 1 << 20));
    else if (job->fate == FATE_TIMEOUT)
        scene_say(world, DAEMON_LINE(job->nodes.first, "slurmstepd", LOG_ERR),
                  "error: *** JOB %d CANCELLED DUE TO TIME LIMIT ***", job->id);
    else if (job->fate == FATE_OUT_OF_MEMORY)
        tell_oom(world, job);
    else if (job->fate == FATE_GPU_LOST)
        faults_tell_lost_gpu(world, job->culprit);
    else if (job->fate == FATE_NODE_FAIL)
        scene_say(world, earlier(KERNEL_LINE(job->culprit, LOG_EMERG), 5),
                  "NMI watchdog: Watchdog detected hard LOCKUP on cpu %d", dice_throw(&world->detail, 128));
    if (job->fate == FATE_FAILED || job->fate >= FATE_OUT_OF_MEMORY)
        tell_bystanders(world, job);
}

/* A lost GPU needs no word: the rule clears its drain once the node has stopped complaining. */
void faults_tell_repair(struct world *world, const struct sim_job *job)
{
    if (job->fate != FATE_NODE_FAIL)
        return;
    scene_say(world, KERNEL_LINE(job->culprit, LOG_NOTICE),
              "Linux version 6.1.0-simulated (build@sim) #1 SMP");
    slurm_tell_state(world, (struct node_range){ job->culprit, 1 }, "up", NULL);
}
