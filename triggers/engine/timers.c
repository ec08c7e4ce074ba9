#include "triggers/engine/timers.h"

#include "server/memory.h"

static bool is_before(const struct timer *a, const struct timer *b)
{
    if (a->due != b->due)
        return a->due < b->due;
    return a->rank != b->rank ? a->rank < b->rank : span_compare(a->name, b->name) < 0;
}

static void put(struct timers *timers, struct timer *timer, size_t place)
{
    timers->heap[place] = timer;
    timer->place = (uint32_t)place;
}

/* Finds the timer its place, starting from a free one. */
static void sift(struct timers *timers, struct timer *timer, size_t place)
{
    struct timer **heap = timers->heap;

    for (; place > 1 && is_before(timer, heap[place / 2]); place /= 2)
        put(timers, heap[place / 2], place);
    for (size_t child; (child = 2 * place) <= timers->count; place = child) {
        child += child < timers->count && is_before(heap[child + 1], heap[child]);
        if (!is_before(heap[child], timer))
            break;
        put(timers, heap[child], place);
    }
    put(timers, timer, place);
}

void timers_set(struct timers *timers, struct timer *timer, int64_t due)
{
    size_t place = timer->place;

    if (place ? timer->due == due : due == TIMER_OFF)
        return;
    timer->due = due;
    if (due == TIMER_OFF) {
        struct timer *last = timers->heap[timers->count--];
        timer->place = 0;
        if (last != timer)
            sift(timers, last, place);
        return;
    }
    if (!place) {
        place = ++timers->count;
        timers->heap = memory_grow(timers->heap, place, &timers->capacity, sizeof(struct timer *));
    }
    sift(timers, timer, place);
}
