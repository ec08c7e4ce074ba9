/* keeper.c - the thread that removes stored segments, after saving what would be lost with them. */
#include "logmgr/journal/internal.h"

#include "logmgr/journal/marks_file.h"
#include "logmgr/journal/state_file.h"

#include <sys/param.h>

#define AGE_CHECK_INTERVAL (60 * USEC_PER_SEC)
/* More records than are appended between two saves of the state. */
#define EPOCH_MARGIN (UINT64_C(1) << 34)

void keeper_call(struct journal *journal)
{
    journal->keeper_called = true;
    pthread_cond_signal(&journal->keeper_wanted);
}

void journal_set_stored(struct journal *journal, uint64_t position)
{
    pthread_mutex_lock(&journal->lock);
    /* A position that we never gave out, as after restoring an old journal, says nothing of our records. */
    if (position <= segments_last(journal)->written.end) {
        journal->stored = position;
        journal->stored_confirmed = true;
        journal->unstored_bytes = segments_bytes_after(journal, position);
        keeper_call(journal);
    }
    pthread_mutex_unlock(&journal->lock);
}

static bool is_stored(const struct journal *journal, const struct segment *segment)
{
    return segment->written.end <= journal->stored || segment->written.end == segment->first;
}

/* Only sealed segments are removed, so the last must not stay open for ever on a quiet cluster. */
static bool should_seal(const struct journal *journal, int64_t now)
{
    const struct segment *last = segments_last(journal);

    if (last->written.size == 0 || !is_stored(journal, last))
        return false;
    if (journal->disk_full && last == journal->segments)
        return true;
    return now - last->created > MAX(journal->limits.keep_age, USEC_PER_SEC);
}

static void seal_if_due(struct journal *journal, int64_t now)
{
    pthread_mutex_lock(&journal->append_lock);
    pthread_mutex_lock(&journal->lock);
    if (should_seal(journal, now))
        segments_seal(journal);
    pthread_mutex_unlock(&journal->lock);
    pthread_mutex_unlock(&journal->append_lock);
}

/* Moves state->replay_from up to a checkpoint whose segments are synced. A mark must never be saved before
 * its batch: after a power cut, the writer's retry would be taken for a repeat. */
static int save_checkpoint(struct journal *journal, struct journal_state *state, struct cms_error *err)
{
    struct checkpoint taken = { 0 };

    pthread_mutex_lock(&journal->lock);
    if (journal->checkpoint.position <= journal->syncing->first) {
        taken = journal->checkpoint;
        journal->checkpoint = (struct checkpoint){ .position = taken.position };
    }
    pthread_mutex_unlock(&journal->lock);

    if (!taken.has_snapshot ||
        marks_file_save(&journal->folder, journal->identity, buffer_span(&taken.snapshot), err) == 0) {
        state->replay_from = MAX(state->replay_from, taken.position);
        buffer_release(&taken.snapshot);
        return 0;
    }
    pthread_mutex_lock(&journal->lock);
    if (journal->checkpoint.has_snapshot)
        buffer_release(&taken.snapshot);
    else
        journal->checkpoint = (struct checkpoint){ journal->checkpoint.position, true, taken.snapshot };
    pthread_mutex_unlock(&journal->lock);
    return -1;
}

/* Returns whether the saved hint is far enough off to be worth a write. */
static bool note_progress(struct journal *journal, struct journal_state *state)
{
    pthread_mutex_lock(&journal->lock);
    uint64_t by_hint = segments_bytes_after(journal, journal->saved.stored);
    bool stale = journal->stored < journal->saved.stored ||
                 by_hint - segments_bytes_after(journal, journal->stored) >= segments_target_size(journal);
    state->stored = journal->stored;
    state->records_end = segment_records_end(journal->syncing, journal->syncing->synced);
    /* A long run counts on into the next epoch. */
    state->epoch = MAX(state->epoch, (segments_last(journal)->written.end + EPOCH_MARGIN) >> EPOCH_SHIFT);
    pthread_mutex_unlock(&journal->lock);
    return stale;
}

static int save_progress(struct journal *journal, bool always, struct cms_error *err)
{
    struct journal_state state = journal->saved;
    int result = save_checkpoint(journal, &state, err);
    bool stale = note_progress(journal, &state);

    if (!always && !stale && state.replay_from == journal->saved.replay_from &&
        state.epoch == journal->saved.epoch)
        return result;
    if (state_file_save(&journal->folder, &state, err) < 0)
        return -1;
    journal->saved = state;
    return result;
}

static uint64_t stored_bytes(const struct journal *journal)
{
    uint64_t bytes = 0;

    for (const struct segment *segment = journal->segments; segment && is_stored(journal, segment);
         segment = segment->next)
        bytes += segment->written.size;
    return bytes;
}

static bool should_remove(const struct journal *journal, const struct segment *segment, int64_t now)
{
    if (segment == journal->syncing || !is_stored(journal, segment) ||
        segment->first >= journal->saved.replay_from)
        return false;
    /* New records matter more than a reader's chance to resume. */
    if (journal->disk_full)
        return true;
    return journal->stored_confirmed && (now - segment->modified >= journal->limits.keep_age ||
                                         stored_bytes(journal) > (uint64_t)journal->limits.keep_size);
}

/* Returns 1 if it removed the oldest segment, 0 if that has to stay. */
static int remove_oldest(struct journal *journal, int64_t now, struct cms_error *err)
{
    pthread_mutex_lock(&journal->lock);
    struct segment *oldest = journal->segments;
    uint64_t first = oldest->first;
    bool remove = should_remove(journal, oldest, now);
    if (remove) {
        segments_remove(journal, oldest);
        journal->disk_full = false;
    }
    pthread_mutex_unlock(&journal->lock);
    return remove && folder_remove(&journal->folder, segment_name(first).text, err) < 0 ? -1 : remove;
}

static void tidy(struct journal *journal)
{
    int64_t now = clock_now();
    struct cms_error err;
    int removed;

    seal_if_due(journal, now);
    int saved = save_progress(journal, false, &err);
    do
        removed = remove_oldest(journal, now, &err);
    while (removed > 0);
    if (saved < 0 || removed < 0)
        outage_begin(&journal->keeper_failure, err.text);
    else
        outage_end(&journal->keeper_failure);
}

void *keeper_run(void *context)
{
    struct journal *journal = context;

    pthread_mutex_lock(&journal->lock);
    while (!journal->closing) {
        journal->keeper_called = false;
        pthread_mutex_unlock(&journal->lock);
        tidy(journal);
        pthread_mutex_lock(&journal->lock);
        if (!journal->keeper_called)
            clock_wait(&journal->keeper_wanted, &journal->lock, clock_steady() + AGE_CHECK_INTERVAL);
    }
    pthread_mutex_unlock(&journal->lock);
    return NULL;
}

void keeper_finish(struct journal *journal)
{
    struct cms_error err;

    if (save_progress(journal, true, &err) < 0)
        report("journal: %s", err.text);
}
