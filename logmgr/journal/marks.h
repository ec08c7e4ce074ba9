/* marks.h - the writers' bookmarks in memory. They change only through their encoded form, so an append and
 * its replay after a restart do the same. Threads: one at a time. */
#ifndef LOGMGR_JOURNAL_MARKS_H
#define LOGMGR_JOURNAL_MARKS_H

#include "common/clock.h"
#include "logmgr/journal/journal.h"

/* Counters are forgotten, the longest unused first, beyond this memory (70,000 of them). Never by age:
 * a clock that jumps ahead would make every retry a new batch. */
enum {
    COUNTERS_MAX_BYTES = 12 << 20,
    MARK_PART_MAX = 4096,
};

/* Zeroed at first. */
struct marks {
    struct saved_mark *counters, *bytes;
    size_t counters_size;
    bool changed; /* since the last snapshot */
};

void mark_encode(struct buffer *out, const struct journal_mark *mark, int64_t now);

/* Takes in any number of encoded marks. */
void marks_apply(struct marks *marks, struct span encoded);
bool marks_is_repeat(const struct marks *marks, const struct journal_mark *mark);
/* Appends all of them, encoded. */
void marks_snapshot(struct marks *marks, struct buffer *out);
void marks_visit(const struct marks *marks, const char *prefix,
                 void (*visit)(struct span key, struct span bytes, void *context), void *context);
void marks_release(struct marks *marks);

#endif
