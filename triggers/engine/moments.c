#include "triggers/engine/moments.h"

#include "server/memory.h"

void moments_add(struct moments *moments, int64_t time)
{
    if (moments->first > moments->count) {
        memmove(moments->times, moments->times + moments->first, moments->count * sizeof(time));
        moments->first = 0;
    }
    size_t end = moments->first + moments->count++;

    moments->times = memory_grow(moments->times, end, &moments->capacity, sizeof(time));
    moments->times[end] = time;
    moments->unsaved++;
}

int64_t moments_take(struct moments *moments)
{
    moments->count--;
    return moments->times[moments->first++];
}

void moments_release(struct moments *moments)
{
    free(moments->times);
    *moments = (struct moments){ 0 };
}
