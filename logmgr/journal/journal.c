/* journal.c - the journal's settings, its life from open to close, and what it says about itself. */
#include "logmgr/journal/internal.h"

#include "common/clock.h"
#include "server/memory.h"
#include "server/thread.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/statvfs.h>

#define GIB (INT64_C(1) << 30)
#define SHORTEST_SAMPLE (10 * USEC_PER_SEC)
#define LONGEST_SAMPLE (600 * USEC_PER_SEC)

static const struct config_key keys[] = {
    { .name = "dir",
      .kind = SETTING_PATH,
      .offset = offsetof(struct journal_settings, dir),
      .required = true },
    { .name = "max_size",
      .kind = SETTING_SIZE,
      .offset = offsetof(struct journal_settings, max_size),
      .min = 64 << 10 },
    { .name = "keep_size", .kind = SETTING_SIZE, .offset = offsetof(struct journal_settings, keep_size) },
    { .name = "keep_age", .kind = SETTING_DURATION, .offset = offsetof(struct journal_settings, keep_age) },
};

int journal_settings_read(const config_setting_t *group, struct journal_settings *settings,
                          struct cms_error *err)
{
    *settings = (struct journal_settings){ .max_size = 4 * GIB, .keep_size = GIB, .keep_age = USEC_PER_DAY };
    return config_read_group(group, keys, ARRAY_SIZE(keys), settings, err);
}

static struct journal *create(void)
{
    struct journal *journal = memory_alloc(1, sizeof(*journal));

    *journal = (struct journal){
        .full.subject = "journal space",
        .write_failure.subject = "journal writing",
        .sync_failure.subject = "journal syncing",
        .keeper_failure.subject = "journal upkeep",
        .append_lock = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .sync_wanted = PTHREAD_COND_INITIALIZER,
        .sync_done = PTHREAD_COND_INITIALIZER,
        .readable = PTHREAD_COND_INITIALIZER,
        .keeper_wanted = PTHREAD_COND_INITIALIZER,
    };
    return journal;
}

static void destroy(struct journal *journal)
{
    int saved_errno = errno;

    while (journal->segments)
        segments_remove(journal, journal->segments);
    marks_release(&journal->marks);
    buffer_release(&journal->checkpoint.snapshot);
    folder_close(&journal->folder);
    free(journal);
    errno = saved_errno;
}

struct journal *journal_open(const struct journal_settings *settings, struct cms_error *err)
{
    struct journal *journal = create();

    journal_reload(journal, settings);
    if (folder_open(&journal->folder, settings->dir, "the journal", "cms-logmgrd", err) < 0 ||
        recovery_run(journal, err) < 0) {
        destroy(journal);
        return NULL;
    }
    journal->syncer = thread_start("journal-sync", syncer_run, journal);
    journal->keeper = thread_start("journal-keep", keeper_run, journal);
    return journal;
}

void journal_reload(struct journal *journal, const struct journal_settings *settings)
{
    pthread_mutex_lock(&journal->lock);
    journal->limits = *settings;
    journal->limits.dir = NULL; /* not ours to keep */
    keeper_call(journal);
    pthread_mutex_unlock(&journal->lock);
}

void journal_close(struct journal *journal)
{
    if (!journal)
        return;
    pthread_mutex_lock(&journal->lock);
    journal->closing = true;
    pthread_cond_signal(&journal->sync_wanted);
    keeper_call(journal);
    pthread_mutex_unlock(&journal->lock);
    pthread_join(journal->keeper, NULL);
    pthread_join(journal->syncer, NULL);
    keeper_finish(journal);
    destroy(journal);
}

uint64_t journal_id(const struct journal *journal)
{
    return journal->identity.id;
}

uint64_t journal_end(struct journal *journal)
{
    pthread_mutex_lock(&journal->lock);
    uint64_t end = segments_last(journal)->written.end;
    pthread_mutex_unlock(&journal->lock);
    return end;
}

uint64_t journal_run_start(const struct journal *journal)
{
    return journal->run_start;
}

uint64_t journal_count_after(struct journal *journal, uint64_t position)
{
    uint64_t count = 0;

    pthread_mutex_lock(&journal->lock);
    for (const struct segment *segment = segments_find(journal, position); segment; segment = segment->next)
        if (segment->written.end > position)
            count += segment->written.end - MAX(segment->first, position);
    pthread_mutex_unlock(&journal->lock);
    return count;
}

static void add_problem(json_t *problems, const struct outage *outage)
{
    struct cms_error cause;

    if (outage_get(outage, &cause))
        report_add_problem(problems, NULL, cause.text);
}

/* Bytes a second, over the segments that this run began lately. With lock held. */
static double growth_rate(const struct journal *journal)
{
    int64_t now = clock_now(), since = now;
    double bytes = 0;

    for (const struct segment *segment = segments_last(journal); segment->first >= journal->run_start;
         segment = segment->prev) {
        if (now - since >= SHORTEST_SAMPLE && now - segment->created > LONGEST_SAMPLE)
            break;
        bytes += (double)segment->written.size;
        since = segment->written.size ? segment->created : since;
        if (segment == journal->segments)
            break;
    }
    return bytes * USEC_PER_SEC / (double)MAX(now - since, SHORTEST_SAMPLE);
}

/* On a full disk the stored segments make way. */
static json_int_t find_room(const struct journal *journal, json_int_t below_limit, json_int_t stored_bytes)
{
    struct statvfs disk;

    if (fstatvfs(journal->folder.fd, &disk) == 0)
        below_limit = MIN(below_limit, (json_int_t)(disk.f_bavail * disk.f_frsize) + stored_bytes);
    return MAX(below_limit, 0);
}

json_t *journal_status(struct journal *journal, json_t *problems)
{
    json_int_t bytes = 0, files = 0;

    pthread_mutex_lock(&journal->lock);
    double rate = growth_rate(journal);
    for (const struct segment *segment = journal->segments; segment; segment = segment->next) {
        bytes += (json_int_t)segment->written.size;
        files += segment->written.size > 0;
    }
    json_int_t unstored = (json_int_t)journal->unstored_bytes, limit = journal->limits.max_size;
    json_int_t cut = (json_int_t)journal->cut_bytes, damaged = (json_int_t)journal->damaged_reads;
    pthread_mutex_unlock(&journal->lock);

    if (unstored >= limit)
        json_array_append_new(problems,
                              json_string("the journal is full: senders wait, and datagrams are dropped"));
    add_problem(problems, &journal->write_failure);
    add_problem(problems, &journal->sync_failure);
    add_problem(problems, &journal->keeper_failure);
    json_t *status = memory_require(json_pack("{sI sI sI sI sI sI}", "bytes", bytes, "unstored_bytes",
                                              unstored, "max_bytes", limit, "segments", files, "cut_bytes",
                                              cut, "damaged_reads", damaged));
    json_int_t room = find_room(journal, limit - unstored, bytes - unstored);
    json_object_set_new(status, "room_bytes", json_integer(room));
    if (rate > 0)
        json_object_set_new(status, "lasts_seconds", json_integer((json_int_t)((double)room / rate)));
    return status;
}
