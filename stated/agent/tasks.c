#include "stated/agent/tasks.h"

#include "common/clock.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/switchboard_report.h"
#include "server/workers.h"
#include "stated/agent/tracing/tracing.h"

#include <errno.h>

/* An action that reboots the node should get to say that it has asked for it. */
#define STOP_PATIENCE (2 * USEC_PER_SEC)
/* An id is kept for this long after its task has expired, which each hop works out a little later. */
#define ID_MARGIN (300 * USEC_PER_SEC)

enum {
    RUNNING_MAX = 16
};

struct tasks {
    struct agent *agent;
    struct workers *workers;
    atomic_bool cancelled;
    pthread_mutex_t lock; /* for the rest */
    json_t *seen;         /* each id, with the clock_steady() at which it may be forgotten */
    bool is_finished;
};

struct job {
    struct tasks *tasks;
    json_t *line;
};

static int run_action(const struct task *task, json_t **result, struct cms_error *err)
{
    struct action_order order = { .by = task->by, .cancelled = task->cancelled };

    if (json_unpack(task->args, "{ss s?s s?o !}", "name", &order.name, "cause", &order.cause, "marks",
                    &order.marks) < 0)
        return cms_error_set(err, EINVAL,
                             "an action takes a 'name' and perhaps a 'cause' and 'marks', and nothing else");
    return actions_run(task->agent->actions, &order, result, err);
}

static int run_ping(const struct task *task, json_t **result, struct cms_error *err)
{
    (void)err;
    *result = json_incref(task->args);
    return 0;
}

static const struct {
    const char *name;
    task_function *run;
} kinds[] = {
    { "action", run_action },
    { "ping", run_ping },
    { "trace", tracing_run_task },
};

static void answer(struct tasks *tasks, const json_t *line, json_t *result, const char *error)
{
    struct agent *agent = tasks->agent;

    uplink_queue_add_result(agent->queue, agent->settings->name, json_text(line, "task"),
                            result || error ? result : json_object(), error);
    agent_hurry(agent);
}

static void end_job(struct job *job)
{
    json_decref(job->line);
    free(job);
}

static void run_task(void *context)
{
    struct job *job = context;
    const char *kind = json_text(job->line, "kind"), *by = json_text(job->line, "by");
    const struct task task = { job->tasks->agent, json_object_get(job->line, "args"), by ? by : "unknown",
                               &job->tasks->cancelled };
    struct cms_error err;
    json_t *result = NULL;
    int status = cms_error_set(&err, ENOSYS, "the agent knows no task of the kind '%.64s'", kind);

    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
        if (strcmp(kinds[i].name, kind) == 0)
            status = kinds[i].run(&task, &result, &err);
    answer(job->tasks, job->line, result, status < 0 ? err.text : NULL);
    end_job(job);
}

static void run_reflex(void *context)
{
    struct job *job = context;
    const struct action_order order = { .name = json_text(job->line, "name"),
                                        .cause = json_text(job->line, "cause"),
                                        .cancelled = &job->tasks->cancelled };
    struct cms_error err;
    json_t *result = NULL;

    if (actions_run(job->tasks->agent->actions, &order, &result, &err) < 0)
        report_limited("the reflex %s: %s", order.name, err.text);
    json_decref(result);
    end_job(job);
}

/* Takes over the reference to line. Returns NULL, or why it cannot start. */
static const char *start_job(struct tasks *tasks, void (*run)(void *), json_t *line)
{
    struct job *job = memory_alloc(1, sizeof(*job));
    const char *obstacle = NULL;

    *job = (struct job){ tasks, memory_require(line) };
    pthread_mutex_lock(&tasks->lock);
    if (tasks->is_finished)
        obstacle = "the agent is stopping";
    else if (!workers_run(tasks->workers, run, job))
        obstacle = "the agent is busy with too many tasks";
    pthread_mutex_unlock(&tasks->lock);
    if (obstacle)
        end_job(job);
    return obstacle;
}

static bool is_first_sight(struct tasks *tasks, const json_t *line)
{
    int64_t now = clock_steady();
    json_t *expiry;
    const char *id;
    void *next;

    pthread_mutex_lock(&tasks->lock);
    json_object_foreach_safe(tasks->seen, next, id, expiry) if (json_integer_value(expiry) < now)
        json_object_del(tasks->seen, id);
    bool is_first = !json_object_get(tasks->seen, json_text(line, "task"));
    json_object_set_new(tasks->seen, json_text(line, "task"),
                        json_integer(now + json_whole(line, "ttl_ms") * USEC_PER_MSEC + ID_MARGIN));
    pthread_mutex_unlock(&tasks->lock);
    return is_first;
}

void tasks_take(struct tasks *tasks, const json_t *line)
{
    if (!is_first_sight(tasks, line))
        return;
    /* Or a task that reboots the node could come again afterwards. */
    const char *obstacle = strcmp(json_text(line, "agent"), tasks->agent->id) != 0
                               ? "the agent has restarted since the task was given"
                               : start_job(tasks, run_task, json_deep_copy(line));
    if (obstacle)
        answer(tasks, line, NULL, obstacle);
}

void tasks_start_reflexes(struct tasks *tasks, const struct check_change *change)
{
    json_t *names = actions_find_reflexes(tasks->agent->actions, change), *name;
    size_t i;

    json_array_foreach (names, i, name) {
        json_t *cause =
            json_sprintf("%s is %s: %s", change->check, check_status_name(change->status), change->text);
        const char *obstacle = start_job(
            tasks, run_reflex, json_pack("{ss so*}", "name", json_string_value(name), "cause", cause));
        if (obstacle)
            report_limited("the reflex %s was not run: %s", json_string_value(name), obstacle);
    }
    json_decref(names);
}

struct tasks *tasks_create(struct agent *agent)
{
    struct tasks *tasks = memory_alloc(1, sizeof(*tasks));

    tasks->agent = agent;
    tasks->workers = workers_create(RUNNING_MAX);
    tasks->seen = memory_require(json_object());
    pthread_mutex_init(&tasks->lock, NULL);
    return tasks;
}

void tasks_finish(struct tasks *tasks)
{
    pthread_mutex_lock(&tasks->lock);
    tasks->is_finished = true;
    pthread_mutex_unlock(&tasks->lock);
    workers_wait(tasks->workers, clock_steady() + STOP_PATIENCE);
    tasks->cancelled = true;
    workers_destroy(tasks->workers);
}

void tasks_destroy(struct tasks *tasks)
{
    json_decref(tasks->seen);
    pthread_mutex_destroy(&tasks->lock);
    free(tasks);
}
