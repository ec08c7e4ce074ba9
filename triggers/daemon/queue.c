#include "triggers/daemon/queue.h"

#include "common/clock.h"
#include "server/memory.h"
#include "triggers/daemon/notes.h"

#include <utlist.h>

/* Of waiting plans. However many rules hang, each of the others keeps some room. */
enum {
    LANE_BYTES_MAX = 32 << 20,
    LANE_BYTES_SURE = 256 << 10,
    QUEUE_BYTES_MAX = 256 << 20
};

struct queue *queue_create(struct nodes *nodes, struct outbox *outbox)
{
    struct queue *queue = memory_alloc(1, sizeof(*queue));

    queue->nodes = nodes;
    queue->outbox = outbox;
    return queue;
}

void queue_destroy(struct queue *queue)
{
    struct lane *lane = queue->lanes;

    while (queue->tasks)
        queue_remove(queue, queue->tasks);
    HASH_CLEAR(hh, queue->lanes);
    while (lane) {
        struct lane *next = lane->hh.next;
        free(lane->rule);
        free(lane);
        lane = next;
    }
    free(queue);
}

struct lane *queue_lane(struct queue *queue, const char *rule)
{
    struct lane *lane;

    HASH_FIND_STR(queue->lanes, rule, lane);
    if (!lane) {
        lane = memory_alloc(1, sizeof(*lane));
        lane->rule = memory_copy_text(rule);
        HASH_ADD_KEYPTR(hh, queue->lanes, lane->rule, strlen(lane->rule), lane);
    }
    return lane;
}

static void await_try(struct task *task, int64_t due)
{
    task->phase = task->node && member_flag(task->step, "at_job_end") ? TASK_AWAITS_JOB : TASK_READY;
    task->due = due;
    task->was_asked = false;
}

static void go_to_step(struct task *task, size_t index)
{
    task->index = index;
    task->step = json_array_get(json_object_get(task->plan, "steps"), index);
    task->type = action_type_find(json_text(task->step, "kind"));
    task->attempts = 0;
    await_try(task, clock_now());
}

static struct task *add_task(struct queue *queue, int64_t number, json_t *plan, size_t index)
{
    struct task *task = memory_alloc(1, sizeof(*task));
    const json_t *steps = json_object_get(plan, "steps");

    task->number = queue->last_number = number;
    task->plan = plan;
    task->saved = memory_require(json_dumps(plan, JSON_COMPACT));
    task->node = json_text(plan, "node");
    task->lane = queue_lane(queue, json_text(plan, "trigger"));
    go_to_step(task, index);
    for (size_t i = index; task->node && i < json_array_size(steps); i++)
        if (member_flag(json_array_get(steps, i), "takes_out"))
            nodes_hold(queue->nodes, task->node);
    task->lane->tasks++;
    task->lane->bytes += strlen(task->saved);
    queue->bytes += strlen(task->saved);
    DL_APPEND(queue->tasks, task);
    return task;
}

void queue_add(struct queue *queue, json_t *plan)
{
    struct task *task = add_task(queue, queue->last_number + 1, plan, 0);

    if (task->lane->bytes > (queue->bytes > QUEUE_BYTES_MAX ? LANE_BYTES_SURE : LANE_BYTES_MAX))
        task->drop = DROP_QUEUE_FULL;
    queue->has_changed = true;
}

void queue_remove(struct queue *queue, struct task *task)
{
    DL_DELETE(queue->tasks, task); /* NOLINT(clang-analyzer-core.NullDereference): inside utlist */
    task->lane->tasks--;
    task->lane->bytes -= strlen(task->saved);
    queue->bytes -= strlen(task->saved);
    json_decref(task->plan);
    free(task->saved);
    free(task);
}

static void leave_step(struct queue *queue, struct task *task, const struct outcome *outcome)
{
    if (task->node && member_flag(task->step, "takes_out"))
        nodes_release(queue->nodes, task->node, outcome->change);
    task->state_not_set |= outcome->result != ATTEMPT_OK && json_text(task->step, "state");
    task->lane->failed += outcome->result != ATTEMPT_OK && outcome->result != ATTEMPT_SKIPPED;
    go_to_step(task, task->index + 1);
    queue->has_changed = true;
}

static void count_running(struct queue *queue, const struct task *task, int more)
{
    if (task->type->is_opinion) {
        task->lane->running_opinions += (size_t)more;
    } else {
        task->lane->running += (size_t)more;
        queue->running += (size_t)more;
    }
    queue->has_changed = true;
}

void queue_begin_try(struct queue *queue, struct task *task)
{
    task->phase = TASK_STARTING;
    task->attempts++;
    count_running(queue, task, 1);
}

void queue_take_back_try(struct queue *queue, struct task *task)
{
    task->attempts--;
    count_running(queue, task, -1);
    await_try(task, task->due);
}

void queue_end_try(struct queue *queue, struct task *task, const struct outcome *outcome)
{
    bool was_cut = outcome->result == ATTEMPT_INTERRUPTED;
    bool will_retry = was_cut ? task->type->is_opinion
                              : outcome->result != ATTEMPT_OK && outcome->may_retry &&
                                    task->attempts <= json_whole(task->step, "retries");

    count_running(queue, task, -1);
    note_action(queue->outbox, task->plan, task->index, task->attempts, outcome, will_retry);
    if (will_retry)
        await_try(task, was_cut ? task->due : clock_now() + json_whole(task->step, "retry_delay"));
    else
        leave_step(queue, task, outcome);
}

void queue_end_step(struct queue *queue, struct task *task, enum attempt_result result, const char *cause)
{
    struct outcome outcome = OUTCOME_INIT;

    outcome_set(&outcome, result, cause);
    if (result != ATTEMPT_OK)
        note_action(queue->outbox, task->plan, task->index, 0, &outcome, false);
    leave_step(queue, task, &outcome);
    outcome_release(&outcome);
}

void queue_save_plans(struct queue *queue, struct buffer *out, bool is_whole)
{
    for (const struct task *task = queue->tasks; task; task = task->next) {
        if (is_whole || task->number > queue->saved_number) {
            checkpoint_add_number(out, task->number);
            checkpoint_add_bytes(out, span_of(task->saved));
        }
    }
    queue->saved_number = queue->last_number;
}

void queue_save_progress(struct queue *queue, struct buffer *out)
{
    for (const struct task *task = queue->tasks; task; task = task->next) {
        const int64_t numbers[] = { task->number,        (int64_t)task->index,
                                    task->attempts,      task->due,
                                    task->drop,          (int64_t)task->replaced,
                                    task->state_not_set, task->phase >= TASK_STARTING };
        for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
            checkpoint_add_number(out, numbers[i]);
    }
    checkpoint_add_number(out, 0);
    for (const struct lane *lane = queue->lanes; lane; lane = lane->hh.next) {
        if (lane->failed) {
            checkpoint_add_number(out, lane->failed);
            checkpoint_add_bytes(out, span_of(lane->rule));
        }
    }
    checkpoint_add_number(out, 0);
    queue->has_changed = false;
}

/* Passes over the plans of firings that have ended since. */
static json_t *take_plan(struct checkpoint_reader *plans, int64_t wanted)
{
    for (int64_t number; (number = checkpoint_take_number(plans));) {
        struct span text = checkpoint_take_bytes(plans);
        if (number == wanted)
            return json_loadb(text.data, text.len, 0, NULL);
    }
    return NULL;
}

static void report_interrupted(struct queue *queue, struct task *task)
{
    struct outcome outcome = OUTCOME_INIT;

    outcome_set(&outcome, ATTEMPT_INTERRUPTED, "cms-triggerd ended before it knew the result");
    count_running(queue, task, 1);
    queue_end_try(queue, task, &outcome);
    outcome_release(&outcome);
}

static void load_task(struct queue *queue, int64_t number, json_t *plan, struct checkpoint_reader *progress)
{
    struct task *task = add_task(queue, number, plan, (size_t)checkpoint_take_number(progress));

    task->attempts = checkpoint_take_number(progress);
    task->due = checkpoint_take_number(progress);
    task->drop = (enum task_drop)((uint64_t)checkpoint_take_number(progress) % TASK_DROPS);
    task->replaced = (uint64_t)checkpoint_take_number(progress);
    task->state_not_set = checkpoint_take_number(progress);
    if (checkpoint_take_number(progress) && task->type)
        report_interrupted(queue, task);
    if (!task->step)
        queue_remove(queue, task);
}

void queue_load(struct queue *queue, struct checkpoint_reader *plans, struct checkpoint_reader *progress)
{
    for (int64_t number; (number = checkpoint_take_number(progress));) {
        json_t *plan = take_plan(plans, number);
        if (!json_text(plan, "trigger")) {
            json_decref(plan);
            progress->failed = true;
            return;
        }
        load_task(queue, number, plan, progress);
    }
    for (int64_t failed; (failed = checkpoint_take_number(progress));) {
        struct span name = checkpoint_take_bytes(progress);
        char *rule = memory_require(strndup(name.data, name.len));
        queue_lane(queue, rule)->failed += failed;
        free(rule);
    }
}
