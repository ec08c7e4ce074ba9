#include "triggers/replay/tape.h"

#include "server/memory.h"
#include "triggers/engine/sighting.h"

struct tape_entry {
    int64_t time;
    size_t number;
    struct sighting *copy;
};

void tape_add(struct tape *tape, const struct record *record)
{
    tape->entries = memory_grow(tape->entries, tape->count, &tape->capacity, sizeof(*tape->entries));
    tape->entries[tape->count] =
        (struct tape_entry){ record->time, tape->count,
                             sighting_copy(&(struct sighting){ .record = *record }) };
    tape->count++;
}

static int compare_entries(const void *left, const void *right)
{
    const struct tape_entry *a = left, *b = right;

    return (a->time != b->time ? a->time < b->time : a->number < b->number) ? -1 : a != b;
}

void tape_play(struct tape *tape, struct engine *engine)
{
    if (tape->count)
        qsort(tape->entries, tape->count, sizeof(*tape->entries), compare_entries);
    for (size_t i = 0; i < tape->count; i++)
        engine_feed(engine, &tape->entries[i].copy->record, tape->entries[i].time);
}

void tape_release(struct tape *tape)
{
    for (size_t i = 0; i < tape->count; i++)
        free(tape->entries[i].copy);
    free(tape->entries);
    *tape = (struct tape){ 0 };
}
