/* index.c - the life of each thread: when it ran, stood in a queue or slept, and who woke it. */
#include "logmgr/trace/path/index_private.h"
#include "server/memory.h"

struct path_host *path_index_create(void)
{
    return memory_alloc(1, sizeof(struct path_host));
}

void path_index_destroy(struct path_host *host)
{
    if (!host)
        return;
    for (size_t i = 0; i < host->life_count; i++)
        free(host->lives[i].timeline.phases);
    for (size_t i = 0; i < host->cpu_ids.count; i++)
        free(host->cpus[i].timeline.phases);
    string_table_release(&host->texts);
    string_table_release(&host->tids);
    string_table_release(&host->cpu_ids);
    string_table_release(&host->timer_ids);
    free(host->latest_lives);
    free(host->cpus);
    free(host->timers);
    free(host->lives);
    free(host->handlers);
    free(host->packets);
    free(host->losses);
    free(host->name);
    free(host);
}

void timeline_add(struct timeline *timeline, struct phase phase)
{
    timeline->phases = memory_grow(timeline->phases, timeline->count, &timeline->capacity, sizeof(phase));
    timeline->phases[timeline->count++] = phase;
}

/* The task's present life, or a new one. Earlier pointers to lives become invalid. */
static struct life *life_of(struct path_host *host, struct path_task task, bool newborn)
{
    size_t known = host->tids.count;
    uint32_t slot = memory_intern(&host->tids, span_make(&task.tid, sizeof(task.tid)));
    if (slot == known) {
        host->latest_lives = memory_grow(host->latest_lives, known, &host->tid_capacity, sizeof(uint32_t));
        host->latest_lives[slot] = NO_NUMBER;
    }
    if (slot == known || newborn) {
        host->lives = memory_grow(host->lives, host->life_count, &host->life_capacity, sizeof(struct life));
        host->lives[host->life_count] = (struct life){
            .tid = task.tid,
            .born = newborn ? host->now : PATH_LONG_AGO,
            .earlier = host->latest_lives[slot],
        };
        host->latest_lives[slot] = (uint32_t)host->life_count++;
    }
    struct life *life = &host->lives[host->latest_lives[slot]];
    life->name = memory_intern(&host->texts, span_of(task.name));
    return life;
}

static struct path_subject subject_of(const struct path_host *host, const struct life *life)
{
    return (struct path_subject){ PATH_THREAD, (uint32_t)(life - host->lives) };
}

static void begin_phase(const struct path_host *host, struct life *life, enum path_kind kind)
{
    uint32_t cpu = kind == PATH_RUNNING ? host->cpu : NO_NUMBER;
    timeline_add(&life->timeline, (struct phase){ .time = host->now, .kind = kind, .cpu = cpu });
}

static bool runs_here(const struct path_host *host, const struct phase *phase)
{
    return phase && phase->kind == PATH_RUNNING && phase->cpu == host->cpu;
}

static void switch_out(struct path_host *host, struct life *life, bool runnable)
{
    const struct cpu *cpu = &host->cpus[host->cpu];
    struct phase *last = timeline_last(&life->timeline);
    if (!last && cpu->timeline.count == 0) {
        /* This is the CPU's first switch, so the thread has been there since the CPU's first event. */
        struct phase first = { .time = cpu->first_seen, .kind = PATH_RUNNING, .cpu = host->cpu };
        timeline_add(&life->timeline, first);
    } else if (last && !runs_here(host, last)) {
        last->kind = PATH_UNKNOWN;
    }
    begin_phase(host, life, runnable ? PATH_RUNNABLE : PATH_WAITING);
    life->woken_early &= !runnable;
}

static void switch_in(struct path_host *host, struct life *life)
{
    struct phase *last = timeline_last(&life->timeline);
    if (last && last->kind == PATH_WAITING && life->woken_early)
        last->kind = PATH_RUNNABLE;
    if (last && last->kind == PATH_RUNNABLE)
        last->cpu = host->cpu;
    else if (last && last->kind == PATH_RUNNING)
        last->kind = PATH_UNKNOWN;
    life->woken_early = false;
    begin_phase(host, life, PATH_RUNNING);
}

void path_index_switch(struct path_host *host, struct path_task prev, bool prev_runnable,
                       struct path_task next)
{
    host->coverage.switches = true;
    if (prev.tid != 0)
        switch_out(host, life_of(host, prev, false), prev_runnable);

    /* If another thread was thought to run here, it left unseen. */
    struct path_subject expected = host->cpus[host->cpu].current;
    if (expected.type == PATH_THREAD) {
        struct phase *last = timeline_last(&host->lives[expected.number].timeline);
        if (runs_here(host, last))
            last->kind = PATH_UNKNOWN;
    }

    struct life *life = next.tid != 0 ? life_of(host, next, false) : NULL;
    if (life)
        switch_in(host, life);
    index_occupy(host, life ? subject_of(host, life) : NOBODY);
}

/* Ends the thread's sleep, if it sleeps. */
static void wake(struct path_host *host, struct life *life)
{
    host->coverage.wakeups = true;
    if (life->timeline.count == 0) /* had it run, there would be a switch */
        timeline_add(&life->timeline, (struct phase){ .time = PATH_LONG_AGO, .kind = PATH_WAITING });
    struct phase *last = timeline_last(&life->timeline);
    if (last->kind != PATH_WAITING)
        return;
    last->subject = index_actor(host);
    begin_phase(host, life, PATH_RUNNABLE);
}

void path_index_waking(struct path_host *host, struct path_task woken)
{
    struct life *life = life_of(host, woken, false);
    wake(host, life);
    life->woken_early = timeline_last(&life->timeline)->kind == PATH_RUNNING;
}

void path_index_wakeup(struct path_host *host, struct path_task woken)
{
    struct life *life = life_of(host, woken, false);
    struct phase *last = timeline_last(&life->timeline);
    if (life->woken_early && last->kind == PATH_WAITING)
        last->kind = PATH_RUNNABLE;
    life->woken_early = false;
    wake(host, life);
}

void path_index_fork(struct path_host *host, struct path_task parent, struct path_task child)
{
    struct path_subject creator = subject_of(host, life_of(host, parent, false));
    struct life *life = life_of(host, child, true);
    life->parent = creator;
    begin_phase(host, life, PATH_RUNNABLE);
}

void path_index_exit(struct path_host *host, struct path_task task)
{
    life_of(host, task, false)->exiting = true;
}

void path_index_complete_since(struct path_host *host, int64_t time)
{
    host->complete_since = time;
}

static int compare_losses(const void *left, const void *right)
{
    const struct loss *a = left, *b = right;
    return (a->from > b->from) - (a->from < b->from);
}

static void merge_losses(struct path_host *host)
{
    if (host->loss_count == 0)
        return;
    qsort(host->losses, host->loss_count, sizeof(struct loss), compare_losses);
    struct loss *kept = host->losses;
    for (size_t i = 1; i < host->loss_count; i++) {
        if (host->losses[i].from > kept->to)
            *++kept = host->losses[i];
        else if (host->losses[i].to > kept->to)
            kept->to = host->losses[i].to;
    }
    host->loss_count = (size_t)(kept - host->losses) + 1;
}

struct path_coverage path_index_finish(struct path_host *host, const char *name)
{
    host->name = memory_copy_text(name);
    merge_losses(host);
    return host->coverage;
}
