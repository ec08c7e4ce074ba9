/* moments.h - a queue of times, oldest first. Zeroed, it is empty. */
#ifndef TRIGGERS_ENGINE_MOMENTS_H
#define TRIGGERS_ENGINE_MOMENTS_H

#include <stddef.h>
#include <stdint.h>

struct moments {
    int64_t *times;
    size_t first, count, capacity;
    size_t unsaved; /* how many were added since the last save */
};

void moments_add(struct moments *moments, int64_t time);
/* Removes the oldest, which must exist, and returns it. */
int64_t moments_take(struct moments *moments);
void moments_release(struct moments *moments);

static inline int64_t moments_get(const struct moments *moments, size_t index)
{
    return moments->times[moments->first + index];
}

#endif
