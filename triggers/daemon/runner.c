#include "triggers/daemon/runner.h"

#include "common/clock.h"
#include "common/fields.h"
#include "server/memory.h"
#include "server/workers.h"
#include "triggers/daemon/job_ends.h"
#include "triggers/daemon/keeper.h"
#include "triggers/daemon/queue.h"

#include <sys/param.h>

#define STOP_PATIENCE (3 * USEC_PER_SEC)

enum {
    MAX_THREADS = 4000,
    OPINIONS_PER_RULE = 8,
    RULES_PER_CAP = 4 /* one rule gets a quarter of max_running */
};

static const char *const drop_causes[TASK_DROPS] = {
    [DROP_MUTED] = "the rule was muted",
    [DROP_RULE_GONE] = "the rule was removed or disabled",
    [DROP_TOO_OLD] = "it has waited longer than the rule's max_age",
    [DROP_QUEUE_FULL] = "too many firings of this rule are waiting",
};

struct runner {
    struct triggerd *daemon;
    struct workers *workers;
    struct job_ends *job_ends;
    atomic_bool cancelled;
    json_t *echoes; /* by "SOURCE NODE": the marks of the firing that last gave this opinion */
};

struct errand {
    struct runner *runner;
    struct task *task;
    struct attempt attempt;
    const struct action_type *type;
};

struct runner *runner_create(struct triggerd *daemon)
{
    struct runner *runner = memory_alloc(1, sizeof(*runner));

    runner->daemon = daemon;
    runner->workers = workers_create(MAX_THREADS);
    runner->job_ends = job_ends_create(daemon, runner->workers, &runner->cancelled);
    runner->echoes = memory_require(json_object());
    return runner;
}

void runner_halt(struct runner *runner)
{
    workers_wait(runner->workers, clock_steady() + STOP_PATIENCE);
    runner->cancelled = true;
    while (!workers_wait(runner->workers, clock_steady() + USEC_PER_SEC))
        continue;
}

void runner_destroy(struct runner *runner)
{
    workers_destroy(runner->workers);
    job_ends_destroy(runner->job_ends);
    json_decref(runner->echoes);
    free(runner);
}

/* Steps past the 64th share the last bit. */
static uint64_t step_bit(size_t index)
{
    return UINT64_C(1) << MIN(index, 63);
}

static const char *why_skipped(const struct task *task)
{
    if (task->drop)
        return drop_causes[task->drop];
    if (task->type->is_opinion)
        return task->replaced & step_bit(task->index) ? "a later firing has overtaken it" : NULL;
    if (task->state_not_set && member_flag(task->step, "changes_node"))
        return "an earlier action did not set the node's state";
    return NULL;
}

static bool is_due(const struct task *task, int64_t now)
{
    return task->phase == TASK_READY && task->due <= now;
}

/* Returns whether the step has ended. */
static bool end_at_once(struct queue *queue, struct task *task, int64_t now)
{
    int64_t max_age = json_whole(task->plan, "max_age");

    if (!task->drop && is_due(task, now) && max_age && now - task->due > MAX(max_age, USEC_PER_SEC))
        task->drop = DROP_TOO_OLD;
    if (!task->type) {
        queue_end_step(queue, task, ATTEMPT_FAILED, "this version has no such action");
    } else if (why_skipped(task)) {
        queue_end_step(queue, task, ATTEMPT_SKIPPED, why_skipped(task));
    } else if (!task->node &&
               (member_flag(task->step, "changes_node") || member_flag(task->step, "at_job_end"))) {
        queue_end_step(queue, task, ATTEMPT_FAILED,
                       "the node is not in the inventory; cms node import adds it");
    } else if (!task->type->run && is_due(task, now)) {
        outbox_add_line(queue->outbox, span_of(json_text(task->step, "record")));
        queue_end_step(queue, task, ATTEMPT_OK, "");
    } else {
        return false;
    }
    return true;
}

/* Half of the places are kept for rules with nothing running, so that a few hung rules delay no other. */
static bool has_room(const struct triggerd *daemon, const struct task *task)
{
    size_t cap = (size_t)daemon->settings->max_running, running = task->lane->running;

    if (task->type->is_opinion)
        return task->lane->running_opinions < OPINIONS_PER_RULE;
    if (running == 0)
        return daemon->queue->running < cap;
    return running < cap / RULES_PER_CAP && daemon->queue->running < cap / 2;
}

/* An opinion of a node must end as the last firing wants it. So a step waits for an earlier one that is about
 * to give that opinion, and overtakes those that would give it later. */
static bool overtake_earlier(struct queue *queue, const struct task *task, int64_t now)
{
    struct span source = span_of(json_text(task->step, "source"));

    for (struct task *earlier = queue->tasks; earlier != task; earlier = earlier->next) {
        if (!earlier->node || strcmp(earlier->node, task->node) != 0)
            continue;
        const json_t *steps = json_object_get(earlier->plan, "steps");
        for (size_t i = earlier->index; i < json_array_size(steps); i++) {
            if (!span_equal(source, span_of(json_text(json_array_get(steps, i), "source"))))
                continue;
            if (i == earlier->index && (earlier->phase >= TASK_STARTING || is_due(earlier, now)))
                return false;
            earlier->replaced |= step_bit(i);
        }
    }
    return true;
}

/* A step that is still marked was not saved. That can last for hours, so it is judged anew at each try. */
static void take_back_unsaved(struct queue *queue)
{
    for (struct task *task = queue->tasks; task; task = task->next)
        if (task->phase == TASK_STARTING)
            queue_take_back_try(queue, task);
}

int64_t runner_prepare(struct runner *runner)
{
    struct queue *queue = runner->daemon->queue;
    int64_t next_retry = INT64_MAX, now = clock_now();

    take_back_unsaved(queue);
    for (struct task *task = queue->tasks, *next; task && !runner->daemon->stopping; task = next) {
        next = task->next;
        /* It is later only if the clock was set back, or another daemon's was ahead. */
        task->due = MIN(task->due, now + (task->attempts ? json_whole(task->step, "retry_delay") : 0));
        while (task->step && task->phase < TASK_STARTING && end_at_once(queue, task, now))
            now = clock_now(); /* the next step is due from a moment ago */
        if (!task->step)
            queue_remove(queue, task);
        else if (task->due > now)
            next_retry = MIN(next_retry, task->due);
        else if (task->phase == TASK_READY && task->type->run && has_room(runner->daemon, task) &&
                 (!task->type->is_opinion || overtake_earlier(queue, task, now)))
            queue_begin_try(queue, task);
    }
    job_ends_ask(runner->job_ends);
    return next_retry;
}

static void end_try(struct triggerd *daemon, struct task *task, const struct outcome *outcome)
{
    queue_end_try(daemon->queue, task, outcome);
    if (!task->step)
        queue_remove(daemon->queue, task);
    keeper_wake(daemon->keeper);
}

static void run_errand(void *argument)
{
    struct errand *errand = argument;
    struct triggerd *daemon = errand->runner->daemon;
    struct outcome outcome = OUTCOME_INIT;
    int64_t began = clock_steady();

    errand->type->run(&errand->attempt, &outcome);
    outcome.duration = MAX(clock_steady() - began, 1);
    if (outcome.result == ATTEMPT_INTERRUPTED)
        outcome_set(&outcome, ATTEMPT_INTERRUPTED, "cms-triggerd was stopped");
    pthread_mutex_lock(&daemon->lock);
    end_try(daemon, errand->task, &outcome);
    pthread_mutex_unlock(&daemon->lock);
    outcome_release(&outcome);
    free(errand);
}

static void expect_echo(struct runner *runner, const struct task *task)
{
    struct buffer key = { 0 };

    buffer_printf(&key, "%s %s", json_text(task->step, "source"), task->node);
    json_object_set_new(runner->echoes, buffer_text(&key), json_string(json_text(task->plan, "marks")));
    buffer_release(&key);
}

static void launch(struct runner *runner, struct task *task)
{
    struct errand *errand = memory_alloc(1, sizeof(*errand));
    struct outcome outcome = OUTCOME_INIT;

    *errand = (struct errand){
        runner, task, { task->plan, task->step, runner->daemon->cms, &runner->cancelled }, task->type
    };
    task->phase = TASK_RUNNING;
    if (task->type->is_opinion)
        expect_echo(runner, task);
    if (workers_run(runner->workers, run_errand, errand))
        return;
    free(errand);
    outcome_set(&outcome, ATTEMPT_FAILED, "no thread could be started for it");
    outcome.may_retry = true;
    end_try(runner->daemon, task, &outcome);
    outcome_release(&outcome);
}

void runner_launch(struct runner *runner)
{
    for (struct task *task = runner->daemon->queue->tasks, *next; task; task = next) {
        next = task->next;
        if (task->phase == TASK_STARTING)
            launch(runner, task);
    }
}

void runner_mark_echo(const struct runner *runner, struct record *record, struct record_scratch *scratch)
{
    static const char *const names[] = { FIELD_DEPTH, FIELD_UNTRUSTED };
    struct buffer text = { 0 };

    fields_get(record->fields, span_of("opinion_source"), &text);
    buffer_add_char(&text, ' ');
    buffer_add_span(&text, record->host);
    struct span marks = span_of(json_text(runner->echoes, buffer_text(&text)));
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        buffer_clear(&text);
        if (fields_get(marks, span_of(names[i]), &text))
            record_set_field(record, scratch, span_of(names[i]), buffer_span(&text));
    }
    buffer_release(&text);
}
