/* internal.h - what the files of the journal share.
 *
 * Writers (append.c) add frames to the last segment. The syncer (syncer.c) follows them and shows readers
 * (reader.c) what is safe. The keeper (keeper.c) follows the database and removes the first segments.
 * Threads: append_lock comes before lock. No file is read, written or synced under lock, and none is synced
 * under append_lock, so a slow disk holds up only those who need it. */
#ifndef LOGMGR_JOURNAL_INTERNAL_H
#define LOGMGR_JOURNAL_INTERNAL_H

#include "logmgr/journal/format.h"
#include "logmgr/journal/journal.h"
#include "logmgr/journal/marks.h"
#include "server/folder.h"
#include "server/report.h"

/* A place between two frames of a segment. */
struct extent {
    uint64_t size; /* bytes before it */
    uint64_t end;  /* the position there */
};

/* Its records are numbered from first on, without holes. It has no file until its first frame. */
struct segment {
    struct segment *prev, *next;
    uint64_t first;
    uint64_t previous_end; /* as in struct segment_header */
    struct extent written, synced;
    int64_t created, modified;
    int fd; /* for writing, else -1 */
};

/* The marks as they were at the start of a segment. They are saved once all before it is synced. */
struct checkpoint {
    uint64_t position;
    bool has_snapshot; /* else they are as in the file */
    struct buffer snapshot;
};

struct journal {
    struct folder folder;
    struct journal_identity identity;
    uint64_t run_start; /* the first position of this epoch */
    pthread_t syncer, keeper;
    struct journal_state saved; /* the keeper's */
    struct outage full, write_failure, sync_failure, keeper_failure;

    pthread_mutex_t append_lock;
    struct marks marks;
    bool refusing; /* full or write_failure has begun */

    pthread_mutex_t lock;
    struct journal_settings limits;
    struct segment *segments; /* oldest first, never empty; a new one takes both locks */
    struct segment *syncing;  /* the first that may still change */
    struct checkpoint checkpoint;
    uint64_t stored;
    bool stored_confirmed; /* by the database, in this run */
    uint64_t unstored_bytes;
    uint64_t frames_written, frames_synced;
    uint64_t cut_bytes, damaged_reads;
    int64_t retry_at; /* clock_steady() at which a failed write is worth trying again, or 0 */
    bool disk_full;   /* asks the keeper for room */
    bool sync_failed; /* with sync_error, until the syncer has mended it */
    struct cms_error sync_error;
    unsigned sync_waiters;
    bool syncer_idle, keeper_called, closing;
    pthread_cond_t sync_wanted, sync_done, readable, keeper_wanted;
};

/* segments.c; all with lock held. */

static inline struct segment *segments_last(const struct journal *journal)
{
    return journal->segments->prev;
}

/* The position after the last record up to a place in a segment, even if that lies in an earlier one. */
static inline uint64_t segment_records_end(const struct segment *segment, struct extent extent)
{
    return extent.end > segment->first ? extent.end : segment->previous_end;
}

struct segment *segments_add(struct journal *journal, uint64_t first, uint64_t previous_end);
void segments_remove(struct journal *journal, struct segment *segment);
/* Ends the last segment, and starts one at first. Needs append_lock too. */
void segments_roll(struct journal *journal, uint64_t first);
/* The same, as near to the present position as can be. */
void segments_seal(struct journal *journal);
/* The last segment that starts at or before a position, else the first. */
struct segment *segments_find(const struct journal *journal, uint64_t position);
/* Exact but for the segment that holds the position, whose records count as equally large. */
uint64_t segments_bytes_after(const struct journal *journal, uint64_t position);
uint64_t segments_target_size(const struct journal *journal);

/* recovery.c: fills in a journal from its open folder, and begins an epoch. */
int recovery_run(struct journal *journal, struct cms_error *err);

/* syncer.c; the context of either thread is the journal. */
void *syncer_run(void *context);
/* With lock held: there is something to sync. */
void syncer_call(struct journal *journal);

/* keeper.c */
void *keeper_run(void *context);
/* With lock held: there may be something to save or remove. */
void keeper_call(struct journal *journal);
/* Writes down how far things are, once both threads have ended. */
void keeper_finish(struct journal *journal);

#endif
