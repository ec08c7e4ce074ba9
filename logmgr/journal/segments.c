/* segments.c - the list of segments in memory. */
#include "logmgr/journal/internal.h"

#include "server/memory.h"

#include <sys/param.h>
#include <unistd.h>

#include <utlist.h>

enum {
    SEGMENTS_IN_LIMIT = 8,
    SEGMENT_MIN = 16 << 10,
    SEGMENT_MAX = 16 << 20, /* bounds the search for a position, and the work at a start */
};

struct segment *segments_add(struct journal *journal, uint64_t first, uint64_t previous_end)
{
    struct segment *segment = memory_alloc(1, sizeof(*segment));

    segment->first = segment->written.end = segment->synced.end = first;
    segment->previous_end = previous_end;
    segment->fd = -1;
    DL_APPEND(journal->segments, segment);
    return segment;
}

void segments_remove(struct journal *journal, struct segment *segment)
{
    DL_DELETE(journal->segments, segment);
    if (segment->fd >= 0)
        close(segment->fd);
    free(segment);
}

void segments_roll(struct journal *journal, uint64_t first)
{
    struct checkpoint *checkpoint = &journal->checkpoint;
    const struct segment *last = journal->segments ? segments_last(journal) : NULL;

    segments_add(journal, first, last ? segment_records_end(last, last->written) : 0);
    checkpoint->position = first;
    if (journal->marks.changed) {
        buffer_clear(&checkpoint->snapshot);
        marks_snapshot(&journal->marks, &checkpoint->snapshot);
        checkpoint->has_snapshot = true;
    }
    syncer_call(journal);
}

void segments_seal(struct journal *journal)
{
    const struct segment *last = segments_last(journal);

    /* A segment of nothing but marks uses up one number, because the next needs another name. */
    segments_roll(journal, MAX(last->written.end, last->first + 1));
}

struct segment *segments_find(const struct journal *journal, uint64_t position)
{
    struct segment *segment = segments_last(journal);

    while (segment != journal->segments && segment->first > position)
        segment = segment->prev;
    return segment;
}

uint64_t segments_bytes_after(const struct journal *journal, uint64_t position)
{
    uint64_t bytes = 0;

    for (const struct segment *segment = segments_find(journal, position); segment; segment = segment->next) {
        uint64_t from = MAX(position, segment->first), end = segment->written.end;
        if (from < end)
            bytes += segment->written.size * (end - from) / (end - segment->first);
    }
    return bytes;
}

uint64_t segments_target_size(const struct journal *journal)
{
    return (uint64_t)MIN(MAX(journal->limits.max_size / SEGMENTS_IN_LIMIT, SEGMENT_MIN), SEGMENT_MAX);
}
