#include "logmgr/trace/live/holdback.h"

#include <sys/param.h>

enum {
    HELD_MAX = 32768,
    STRINGS = 3,
    STRING_SIZE = 64
};

struct held_event {
    struct trace_event event;
    char strings[STRINGS][STRING_SIZE];
};

/* The event's pointers to strings; the rest of the array is NULL. */
static void find_strings(struct trace_event *event, const char **found[STRINGS])
{
    found[0] = &event->name;
    found[1] = found[2] = NULL;
    if (event->kind == TRACE_SWITCH) {
        found[1] = &event->sched.prev_comm;
        found[2] = &event->sched.next_comm;
    } else if (event->kind == TRACE_FORK) {
        found[1] = &event->fork.parent_comm;
        found[2] = &event->fork.child_comm;
    } else if (event->kind >= TRACE_WAKING && event->kind <= TRACE_THREAD_STATE) {
        found[1] = &event->thread.comm;
    } else if (event->kind == TRACE_SYSCALL_ENTRY || event->kind == TRACE_SYSCALL_EXIT) {
        found[1] = &event->syscall.name;
    } else if (event->kind >= TRACE_IRQ_ENTRY && event->kind <= TRACE_SOFTIRQ_EXIT) {
        found[1] = &event->irq.name;
    } else if (event->kind >= TRACE_BLOCK_INSERT && event->kind <= TRACE_BLOCK_DEVICE) {
        found[1] = &event->block.name;
    }
}

static const struct trace_event *oldest(const struct held_queue *queue)
{
    return &queue->events[queue->first].event;
}

/* The event lasts until the queue is next added to. */
static const struct trace_event *take_oldest(struct held_queue *queue)
{
    const struct trace_event *event = oldest(queue);

    queue->first = (queue->first + 1) % HELD_MAX;
    queue->count--;
    return event;
}

static int hold(struct holdback *holdback, const struct trace_event *event)
{
    struct held_queue *queue = &holdback->waiting;
    const char **strings[STRINGS];

    if (!queue->events && !(queue->events = calloc(HELD_MAX, sizeof(*queue->events))))
        return -1;
    while (queue->count == HELD_MAX ||
           (queue->count && oldest(queue)->time < event->time - holdback->overlap))
        if (summary_add(holdback->summary, take_oldest(queue)) < 0)
            return -1;
    struct held_event *held = &queue->events[(queue->first + queue->count++) % HELD_MAX];
    held->event = *event;
    find_strings(&held->event, strings);
    for (int i = 0; i < STRINGS && strings[i]; i++) {
        memcpy(held->strings[i], *strings[i], MIN(strlen(*strings[i]) + 1, STRING_SIZE - 1));
        *strings[i] = held->strings[i];
    }
    holdback->latest = MAX(holdback->latest, event->time);
    return 0;
}

static int merge_until(struct holdback *holdback, int64_t time)
{
    while (holdback->earlier.count && oldest(&holdback->earlier)->time <= time)
        if (hold(holdback, take_oldest(&holdback->earlier)) < 0)
            return -1;
    return 0;
}

int holdback_begin_chunk(struct holdback *holdback)
{
    if (merge_until(holdback, INT64_MAX) < 0)
        return -1;
    struct held_queue empty = holdback->earlier;
    holdback->earlier = holdback->waiting;
    holdback->waiting = empty;
    return 0;
}

/* A loss without a time of its own comes after all that has been read. */
int holdback_add(struct holdback *holdback, const struct trace_event *event)
{
    return merge_until(holdback, event->time ? event->time : INT64_MAX) < 0 ? -1 : hold(holdback, event);
}

int holdback_finish(struct holdback *holdback)
{
    int result = merge_until(holdback, INT64_MAX);

    while (result == 0 && holdback->waiting.count)
        result = summary_add(holdback->summary, take_oldest(&holdback->waiting));
    free(holdback->earlier.events);
    free(holdback->waiting.events);
    holdback->earlier = holdback->waiting = (struct held_queue){ 0 };
    return result;
}
