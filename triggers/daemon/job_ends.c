#include "triggers/daemon/job_ends.h"

#include "common/clock.h"
#include "server/memory.h"
#include "triggers/daemon/keeper.h"
#include "triggers/daemon/queue.h"

#include <sys/param.h>

#define INTERVAL (500 * USEC_PER_MSEC)

enum {
    LOOK_MS = 100
};

struct job_ends {
    struct triggerd *daemon;
    struct workers *workers;
    const atomic_bool *cancelled;
    struct nodeset *asked; /* NULL between questions */
    int64_t next_time;
};

struct job_ends *job_ends_create(struct triggerd *daemon, struct workers *workers,
                                 const atomic_bool *cancelled)
{
    struct job_ends *job_ends = memory_alloc(1, sizeof(*job_ends));

    *job_ends = (struct job_ends){ .daemon = daemon, .workers = workers, .cancelled = cancelled };
    return job_ends;
}

void job_ends_destroy(struct job_ends *job_ends)
{
    nodeset_destroy(job_ends->asked);
    free(job_ends);
}

/* A mirror without its database may have missed the start of a job. */
static void find_idle(const struct job_ends *job_ends, struct nodeset *idle)
{
    struct cms_query *query = memory_require(cms_query_create(NULL));
    struct buffer names = { 0 };
    struct cms_error err;

    nodeset_fold(job_ends->asked, &names);
    cms_query_add(query, "nodes", buffer_text(&names), &err);
    struct cms_stream *answer = cms_nodes(job_ends->daemon->cms, query, &err);
    for (int event;
         answer && !*job_ends->cancelled && (event = cms_stream_next(answer, LOOK_MS, &err)) > 0;) {
        struct cms_row *row = cms_stream_row(answer);
        if (event == CMS_ROW && !cms_row_text(row, "stale") && !cms_row_item_text(row, "jobs", 0))
            nodeset_add_name(idle, span_of(cms_row_text(row, "name")));
    }
    cms_stream_close(answer);
    cms_query_destroy(query);
    buffer_release(&names);
}

static void ask(void *argument)
{
    struct job_ends *job_ends = argument;
    struct triggerd *daemon = job_ends->daemon;
    struct nodeset *idle = memory_require(nodeset_create());

    find_idle(job_ends, idle);
    pthread_mutex_lock(&daemon->lock);
    for (struct task *task = daemon->queue->tasks; task; task = task->next) {
        if (task->phase == TASK_AWAITS_JOB && task->was_asked &&
            nodeset_contains(idle, span_of(task->node))) {
            task->phase = TASK_READY;
            task->due = MAX(task->due, clock_now());
            keeper_wake(daemon->keeper);
        }
    }
    nodeset_destroy(job_ends->asked);
    job_ends->asked = NULL;
    job_ends->next_time = clock_steady() + INTERVAL;
    pthread_mutex_unlock(&daemon->lock);
    nodeset_destroy(idle);
}

void job_ends_ask(struct job_ends *job_ends)
{
    if (job_ends->asked || job_ends->daemon->stopping || clock_steady() < job_ends->next_time)
        return;
    for (struct task *task = job_ends->daemon->queue->tasks; task; task = task->next) {
        task->was_asked = task->phase == TASK_AWAITS_JOB && task->due <= clock_now();
        if (task->was_asked && !job_ends->asked)
            job_ends->asked = memory_require(nodeset_create());
        if (task->was_asked)
            nodeset_add_name(job_ends->asked, span_of(task->node));
    }
    if (job_ends->asked && !workers_run(job_ends->workers, ask, job_ends)) {
        nodeset_destroy(job_ends->asked);
        job_ends->asked = NULL;
    }
}
