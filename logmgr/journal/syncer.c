/* syncer.c - the thread that syncs frames in groups, and those who wait for it. */
#include "logmgr/journal/internal.h"

#include "logmgr/journal/scanner.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#define SYNC_INTERVAL (10 * USEC_PER_MSEC)
#define MEND_INTERVAL (250 * USEC_PER_MSEC)

/* What one pass syncs, copied so that it needs no lock. */
struct sync_job {
    uint64_t first;
    int fd;
    uint64_t from, to;
    bool after_failure;
};

void syncer_call(struct journal *journal)
{
    if (journal->syncer_idle)
        pthread_cond_signal(&journal->sync_wanted);
    journal->syncer_idle = false;
}

static bool is_synced(const struct journal *journal, uint64_t position, uint64_t frames)
{
    return journal->syncing->synced.end >= position && journal->frames_synced >= frames;
}

int journal_sync(struct journal *journal, uint64_t position, struct cms_error *err)
{
    pthread_mutex_lock(&journal->lock);
    uint64_t end = segments_last(journal)->written.end;
    uint64_t frames = position >= end ? journal->frames_written : 0; /* a lone mark has no number */
    position = MIN(position, end);
    while (!is_synced(journal, position, frames) && !journal->sync_failed) {
        journal->sync_waiters++;
        pthread_cond_signal(&journal->sync_wanted);
        pthread_cond_wait(&journal->sync_done, &journal->lock);
        journal->sync_waiters--;
    }
    int result =
        is_synced(journal, position, frames) ? 0 : cms_error_set(err, EIO, "%s", journal->sync_error.text);
    pthread_mutex_unlock(&journal->lock);
    return result;
}

static int write_again(struct scanner *scanner, const struct sync_job *job, struct cms_error *err)
{
    struct span bytes;

    for (uint64_t offset = job->from; offset < job->to; offset += bytes.len) {
        if (scanner_view(scanner, offset, 1, &bytes, err) < 0)
            return -1;
        if (bytes.len == 0)
            break;
        struct iovec piece = { (void *)bytes.data, bytes.len };
        if (file_write(job->fd, &piece, 1, offset) < 0)
            return folder_fail(scanner->folder, "write", scanner->name.text, err);
    }
    return 0;
}

static int check_frames(struct scanner *scanner, const struct sync_job *job, struct cms_error *err)
{
    struct frame frame;
    int found;

    scanner->offset = MAX(job->from, SEGMENT_HEADER_SIZE);
    do
        found = scanner_next(scanner, 0, &frame, err);
    while (found > 0);
    if (found < 0 || scanner->damaged == 0)
        return found;
    cms_error_set(err, EIO, "the disk lost records that were not yet synced; restart to go on without them");
    return folder_blame(scanner->folder, scanner->name.text, err);
}

/* After a failed sync Linux takes the pages for clean, so a second one would succeed without writing them.
 * This dirties them again, and then makes sure that they had not been dropped meanwhile. */
static int mend(const struct journal *journal, const struct sync_job *job, struct cms_error *err)
{
    struct scanner scanner;

    if (scanner_open(&scanner, &journal->folder, segment_name(job->first).text, journal->identity.salt, err) <
        0)
        return -1;
    scanner.limit = job->to;
    int result = write_again(&scanner, job, err) < 0 ? -1 : check_frames(&scanner, job, err);
    scanner_close(&scanner);
    return result;
}

static int run_job(const struct journal *journal, const struct sync_job *job, struct cms_error *err)
{
    if (job->after_failure && mend(journal, job, err) < 0)
        return -1;
    if (fdatasync(job->fd) < 0)
        return folder_fail(&journal->folder, "sync", segment_name(job->first).text, err);
    return job->from == 0 ? folder_sync(&journal->folder, err) : 0;
}

/* Syncs what the segment holds now. Gives up the lock meanwhile. */
static void sync_segment(struct journal *journal, struct segment *segment)
{
    const struct extent target = segment->written;
    const struct sync_job job = { segment->first, segment->fd, segment->synced.size, target.size,
                                  journal->sync_failed };
    uint64_t frames = segment->next ? journal->frames_synced : journal->frames_written;
    struct cms_error err;

    pthread_mutex_unlock(&journal->lock);
    bool failed = run_job(journal, &job, &err) < 0;
    int64_t now = clock_now();
    if (failed)
        outage_begin(&journal->sync_failure, err.text);
    else if (job.after_failure)
        outage_end(&journal->sync_failure);
    pthread_mutex_lock(&journal->lock);

    journal->sync_failed = failed;
    if (failed) {
        journal->sync_error = err;
        return;
    }
    segment->synced = target;
    segment->modified = now;
    journal->frames_synced = frames;
}

static bool is_dirty(const struct segment *segment)
{
    return segment->synced.size < segment->written.size;
}

static void leave_finished_segments(struct journal *journal)
{
    while (journal->syncing->next && !is_dirty(journal->syncing)) {
        if (journal->syncing->fd >= 0)
            close(journal->syncing->fd);
        journal->syncing->fd = -1;
        journal->syncing = journal->syncing->next;
        keeper_call(journal);
    }
    if (!is_dirty(journal->syncing))
        journal->frames_synced = journal->frames_written;
}

static bool has_work(const struct journal *journal)
{
    return is_dirty(journal->syncing) || journal->syncing->next;
}

/* Returns false when the thread should end. */
static bool wait_for_turn(struct journal *journal, int64_t last_start)
{
    while (!has_work(journal) && !journal->closing) {
        journal->syncer_idle = true;
        pthread_cond_wait(&journal->sync_wanted, &journal->lock);
    }
    journal->syncer_idle = false;
    int64_t due = last_start + (journal->sync_failed ? MEND_INTERVAL : SYNC_INTERVAL);
    while (!journal->closing && (journal->sync_failed || (!journal->sync_waiters && !journal->syncing->next)))
        if (clock_wait(&journal->sync_wanted, &journal->lock, due) == ETIMEDOUT)
            break;
    return has_work(journal) && !(journal->closing && journal->sync_failed);
}

void *syncer_run(void *context)
{
    struct journal *journal = context;
    int64_t last_start = 0;

    pthread_mutex_lock(&journal->lock);
    while (wait_for_turn(journal, last_start)) {
        if (is_dirty(journal->syncing)) {
            last_start = clock_steady();
            sync_segment(journal, journal->syncing);
        }
        leave_finished_segments(journal);
        pthread_cond_broadcast(&journal->sync_done);
        pthread_cond_broadcast(&journal->readable);
    }
    pthread_mutex_unlock(&journal->lock);
    return NULL;
}
