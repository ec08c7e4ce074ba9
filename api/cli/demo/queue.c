/* queue.c - which jobs run where, and how each will end. */
#include "cli/demo/scene.h"

#include <sys/param.h>

enum {
    SECONDS_A_JOB = 33,
    REPAIR_TIME = 16 * MINUTE,
    OMEN_TIME = 6 * MINUTE,
    OMEN_INTERVAL = 30,
    FIRST_CHANCE_FAULT = 2 * MINUTE, /* until then the stories have the stage */
};

static const struct sim_user users[] = {
    { "u20017", "geo", "ocean", "ocean.x", 20017 },      { "u20031", "ml", "train", "python3", 20031 },
    { "u20002", "chem", "md-water", "mdrun", 20002 },    { "u20008", "chem", "relax", "dft.x", 20008 },
    { "u20044", "astro", "halo", "nbody", 20044 },       { "u20053", "geo", "forecast", "wx.exe", 20053 },
    { "u20060", "bio", "assemble", "assembler", 20060 }, { "u20075", "eng", "wing-cfd", "solver", 20075 },
};

static const struct story_job {
    int64_t start, end;
    enum machine_part first, after, culprit;
    const struct sim_user *user;
    enum fate fate;
} story_jobs[] = {
    { -130 * MINUTE + 12, -47 * MINUTE + 31, NODE_OOM_JOB, NODE_AFTER_OOM_JOB, NODE_OOM, &users[0],
      FATE_OUT_OF_MEMORY },
    /* Only just now, since a rule can only act in the present. */
    { -38 * MINUTE + 5, -9, NODE_GPU_JOB, NODE_AFTER_GPU_JOB, NODE_LOST_GPU, &users[1], FATE_GPU_LOST },
};

int64_t queue_story_start(void)
{
    return story_jobs[0].start;
}

void queue_book(struct world *world)
{
    for (size_t i = 0; i < ARRAY_SIZE(story_jobs); i++) {
        struct node_range range = machine_range(&world->plan, story_jobs[i].first, story_jobs[i].after);
        for (int node = range.first; node < range.first + range.count; node++)
            world->nodes[node].booked_at = story_jobs[i].start;
    }
}

static bool needs_repair(const struct sim_job *job)
{
    return job->fate == FATE_GPU_LOST || job->fate == FATE_NODE_FAIL;
}

static void start(struct world *world, struct sim_job job)
{
    job.id = world->next_id++;
    job.start = world->now;
    job.submit = job.start - dice_throw(&world->fortune, 20 * MINUTE);
    for (int node = job.nodes.first; node < job.nodes.first + job.nodes.count; node++)
        world->nodes[node].free_at = job.end + MINUTE; /* a post-mortem reads on for that long */
    if (needs_repair(&job))
        world->nodes[job.culprit].free_at += REPAIR_TIME;
    world->jobs[world->job_count++] = job;
    world->next_due = MIN(world->next_due, job.end);
    if (scene_tells(world, job.start))
        slurm_tell_start(world, &job);
}

static void start_story(struct world *world, const struct story_job *story)
{
    struct sim_job job = { .user = story->user,
                           .nodes = machine_range(&world->plan, story->first, story->after),
                           .end = story->end,
                           .fate = story->fate,
                           .culprit = machine_node(&world->plan, story->culprit) };

    for (int node = job.nodes.first; node < job.nodes.first + job.nodes.count; node++)
        if (node != job.culprit || !needs_repair(&job))
            world->nodes[node].booked_at = NEVER;
    start(world, job);
}

/* The first free run of the wanted length, with nodes of one type. Its count is 0 if there is none. */
static struct node_range find_room(struct world *world, int wanted, int64_t end)
{
    int nodes = (int)world->plan.nodes, from = dice_throw(&world->fortune, nodes) / wanted * wanted;
    struct node_range run = { 0 };

    for (int i = 0; i < nodes; i++) {
        int node = (from + i) % nodes;
        if (node == 0 || machine_has_gpus(&world->plan, node) != machine_has_gpus(&world->plan, run.first))
            run.count = 0;
        if (run.count++ == 0)
            run.first = node;
        if (world->nodes[node].free_at > world->now || world->nodes[node].booked_at <= end + MINUTE)
            run.count = 0;
        if (run.count == wanted)
            return run;
    }
    return (struct node_range){ 0 };
}

static enum fate draw_fate(struct world *world, const struct sim_job *job)
{
    int percent = dice_throw(&world->fortune, 100);

    if (percent < 5)
        return FATE_FAILED;
    if (percent < 8)
        return FATE_CANCELLED;
    if (percent < 11)
        return FATE_TIMEOUT;
    if (percent >= 21 || job->end < FIRST_CHANCE_FAULT)
        return FATE_COMPLETED;
    if (percent < 13)
        return FATE_NODE_FAIL;
    if (machine_has_gpus(&world->plan, job->culprit))
        return FATE_GPU_LOST;
    return percent < 18 ? FATE_OUT_OF_MEMORY : FATE_COMPLETED;
}

static void start_any(struct world *world)
{
    static const int sizes[] = { 1, 1, 2, 4, 4, 8, 8, 16, 16, 32 };
    struct dice *dice = &world->fortune;
    int wanted =
        sizes[dice_throw(dice, ARRAY_SIZE(sizes))] * (int)MAX(1, world->plan.nodes / PLAN_USUAL_NODES);
    struct sim_job job = { .end = world->now + OMEN_TIME + 1 + dice_throw(dice, HOUR) };

    job.user = &users[dice_throw(dice, ARRAY_SIZE(users))];
    job.nodes = find_room(world, wanted, job.end);
    if (!job.nodes.count || world->job_count + ARRAY_SIZE(story_jobs) >= MAX_JOBS)
        return;
    job.culprit = job.nodes.first + dice_throw(dice, job.nodes.count);
    job.fate = draw_fate(world, &job);
    start(world, job);
}

/* Returns when the job next needs a look, or NEVER if it is done with. */
static int64_t follow(struct world *world, const struct sim_job *job)
{
    bool is_told = scene_tells(world, job->start);
    int64_t repaired = needs_repair(job) ? job->end + REPAIR_TIME : job->end;

    if (world->now == job->end) {
        if (is_told)
            faults_tell_end(world, job);
        if (job->fate == FATE_NODE_FAIL)
            world->nodes[job->culprit].quiet_until = repaired;
        if (is_told)
            slurm_tell_end(world, job);
    } else if (world->now == repaired && is_told) {
        faults_tell_repair(world, job);
    }
    return world->now < job->end ? job->end : world->now < repaired ? repaired : NEVER;
}

static void follow_all(struct world *world)
{
    world->next_due = NEVER;
    for (int i = world->job_count; i-- > 0;) {
        int64_t due = follow(world, &world->jobs[i]);
        if (due == NEVER)
            world->jobs[i] = world->jobs[--world->job_count];
        world->next_due = MIN(world->next_due, due);
    }
}

static void tell_omens(struct world *world)
{
    for (const struct sim_job *job = world->jobs; job < world->jobs + world->job_count; job++)
        if (job->end > world->now && job->end - world->now <= OMEN_TIME && scene_tells(world, job->start))
            faults_tell_omens(world, job);
}

void queue_play(struct world *world)
{
    if (world->now == world->next_due)
        follow_all(world);
    if (world->now % OMEN_INTERVAL == 0 && scene_tells(world, world->now))
        tell_omens(world);
    for (size_t i = 0; i < ARRAY_SIZE(story_jobs); i++)
        if (world->now == story_jobs[i].start)
            start_story(world, &story_jobs[i]);
    if (dice_throw(&world->fortune, SECONDS_A_JOB) == 0)
        start_any(world);
}
