/* actions.c - the waiting actions in the trigger daemon's saved state. None is ever run. */
#include "tests/fuzz/fuzz.h"

#include "lib/handle.h"
#include "server/memory.h"
#include "triggers/daemon/queue.h"

static struct queue *open_queue(void)
{
    static struct cms nowhere; /* the outbox sends nothing, as no save is confirmed */

    return queue_create(nodes_create(), memory_require(outbox_create(&nowhere, NULL, NULL, NULL)));
}

/* Whatever was loaded can be ended, and leaves nothing behind. */
static void close_queue(struct queue *queue)
{
    struct nodes *nodes = queue->nodes;
    struct outbox *outbox = queue->outbox;

    while (queue->tasks) {
        while (queue->tasks->step)
            queue_end_step(queue, queue->tasks, ATTEMPT_SKIPPED, "the end");
        queue_remove(queue, queue->tasks);
    }
    CHECK(queue->bytes == 0);
    queue_destroy(queue);
    outbox_destroy(outbox);
    nodes_destroy(nodes);
}

/* A plan a line. Every second has its first step under way. */
static void add_plans(struct queue *queue, struct span lines)
{
    for (struct span line; take_line(&lines, &line);) {
        json_t *plan = json_loadb(line.data, line.len, 0, NULL);
        if (!json_text(plan, "trigger") || !json_array_size(json_object_get(plan, "steps"))) {
            json_decref(plan);
            continue;
        }
        outbox_add_line(queue->outbox, span_of("{\"type\":\"trigger.fired\"}\n"));
        queue_add(queue, plan);
        struct task *task = queue->tasks->prev;
        if (task->number % 2 == 0 && task->type)
            queue_begin_try(queue, task);
    }
}

/* A waiting step still waits. One that was under way is reported, and only an opinion is given again. */
static void check_restart(const struct queue *before, const struct queue *after)
{
    const struct task *loaded = after->tasks;
    size_t interrupted = 0;

    for (const struct task *task = before->tasks; task; task = task->next) {
        bool was_running = task->phase == TASK_STARTING;
        size_t index = task->index + (was_running && !task->type->is_opinion);
        interrupted += was_running;
        if (index == json_array_size(json_object_get(task->plan, "steps")))
            continue;
        CHECK(loaded && loaded->number == task->number && strcmp(loaded->saved, task->saved) == 0);
        CHECK(loaded->index == index && loaded->phase < TASK_STARTING);
        CHECK(was_running || loaded->due == task->due);
        loaded = loaded->next;
    }
    CHECK(!loaded && after->running == 0);
    CHECK(outbox_count(after->outbox) >= outbox_count(before->outbox) + interrupted);
}

void fuzz_waiting_actions(struct span input)
{
    struct span edits = fuzz_take_edits(&input);
    struct queue *before = open_queue(), *after = open_queue();
    struct buffer saved = { 0 };

    add_plans(before, input);
    size_t part = checkpoint_begin_bytes(&saved);
    queue_save_plans(before, &saved, true);
    checkpoint_end_bytes(&saved, part);
    outbox_save(before->outbox, &saved);
    queue_save_progress(before, &saved);
    fuzz_apply_edits(edits, &saved);

    char *copy = fuzz_copy(buffer_span(&saved));
    struct checkpoint_reader entry = { span_make(copy, buffer_len(&saved)), false };
    struct checkpoint_reader plans = { checkpoint_take_bytes(&entry), false };
    outbox_restore(after->outbox, &entry);
    queue_load(after, &plans, &entry);
    if (!edits.len) {
        CHECK(!entry.failed && !entry.rest.len);
        check_restart(before, after);
    }
    close_queue(before);
    close_queue(after);
    free(copy);
    buffer_release(&saved);
}
