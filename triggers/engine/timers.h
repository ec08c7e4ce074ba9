/* timers.h - what is due next. Timers that are due together come in the order of their rank and name, never
 * in that of their setting, so a restored engine does as the saved one would have. */
#ifndef TRIGGERS_ENGINE_TIMERS_H
#define TRIGGERS_ENGINE_TIMERS_H

#include "common/span.h"

#include <stdint.h>

#define TIMER_OFF INT64_MAX

struct timer {
    int64_t due;
    uint32_t rank;
    uint32_t place; /* in the heap, from 1; 0 while it is off */
    struct span name;
};

/* Zeroed at first; free heap at the end. It borrows the timers that are on. */
struct timers {
    struct timer **heap;
    size_t count, capacity;
};

void timers_set(struct timers *timers, struct timer *timer, int64_t due);

/* NULL if all are off. */
static inline struct timer *timers_first(const struct timers *timers)
{
    return timers->count ? timers->heap[1] : NULL;
}

#endif
