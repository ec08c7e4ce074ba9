#include "triggers/daemon/keeper.h"

#include "common/clock.h"
#include "server/memory.h"
#include "server/thread.h"
#include "triggers/daemon/followers.h"
#include "triggers/daemon/node_feed.h"
#include "triggers/daemon/notes.h"
#include "triggers/daemon/queue.h"
#include "triggers/daemon/runner.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>

#define STATE_FILE "state"
#define LOOK_INTERVAL (250 * USEC_PER_MSEC)
#define SAVE_INTERVAL (2 * USEC_PER_SEC)
#define SAVE_PATIENCE (10 * USEC_PER_SEC)
#define LAST_RECORDS_PATIENCE USEC_PER_SEC

enum {
    /* Once so many changes of the engine wait, they are saved, so that no firing finds many more. */
    REVISIONS_PER_SAVE = 1000,
    /* The file is written anew when it has grown by this many times its first size, within these bounds. */
    GROWTH = 8,
    GROWTH_BYTES_MIN = 16 << 20,
    GROWTH_BYTES_MAX = 256 << 20
};

struct keeper {
    struct triggerd *daemon;
    pthread_t thread;
    pthread_cond_t woken, saved;
    bool is_started, is_woken, is_ending, needs_whole;
    uint64_t wanted, fulfilled; /* requests for a save */
    uint64_t saved_records, saved_revision;
    int64_t next_routine_save;
    struct checkpoint file; /* the thread's own */
    struct buffer bytes;    /* likewise */
    struct outage outage;
};

struct keeper *keeper_create(struct triggerd *daemon)
{
    struct keeper *keeper = memory_alloc(1, sizeof(*keeper));

    *keeper = (struct keeper){ .daemon = daemon,
                               .woken = PTHREAD_COND_INITIALIZER,
                               .saved = PTHREAD_COND_INITIALIZER,
                               .wanted = 1,
                               .file = { .folder = &daemon->folder, .name = STATE_FILE },
                               .outage.subject = "saving, without which no action starts" };
    return keeper;
}

void keeper_destroy(struct keeper *keeper)
{
    buffer_release(&keeper->bytes);
    free(keeper);
}

static void gather(struct keeper *keeper, bool is_whole)
{
    struct triggerd *daemon = keeper->daemon;
    struct buffer *out = &keeper->bytes;

    buffer_clear(out);
    checkpoint_add_number(out, node_feed_expects_nodes(daemon->node_feed));
    followers_save(daemon->followers, out);
    size_t part = checkpoint_begin_bytes(out);
    (is_whole ? engine_save : engine_save_changes)(daemon->engine, out);
    checkpoint_end_bytes(out, part);
    part = checkpoint_begin_bytes(out);
    queue_save_plans(daemon->queue, out, is_whole);
    checkpoint_end_bytes(out, part);
    outbox_save(daemon->outbox, out);
    queue_save_progress(daemon->queue, out);
    memory_require_buffer(out);
    keeper->saved_records = followers_records(daemon->followers);
    keeper->saved_revision = engine_revision(daemon->engine);
    keeper->next_routine_save = clock_steady() + SAVE_INTERVAL;
    keeper->needs_whole = false;
}

/* Gives up the lock while it writes. */
static bool save(struct keeper *keeper, bool is_whole)
{
    struct triggerd *daemon = keeper->daemon;
    uint64_t wanted = keeper->wanted;
    struct cms_error err;

    gather(keeper, is_whole);
    pthread_mutex_unlock(&daemon->lock);
    int result =
        (is_whole ? checkpoint_replace : checkpoint_append)(&keeper->file, buffer_span(&keeper->bytes), &err);
    if (result == 0 && daemon->share)
        result = share_save(daemon->share, buffer_span(&keeper->bytes), is_whole, &err);
    if (is_whole)
        buffer_release(&keeper->bytes);
    pthread_mutex_lock(&daemon->lock);
    if (result < 0) {
        outage_begin(&keeper->outage, err.text);
        keeper->wanted++;
        keeper->needs_whole = true;
    } else {
        outage_end(&keeper->outage);
        keeper->fulfilled = wanted;
        runner_launch(daemon->runner);
        outbox_confirm_save(daemon->outbox);
    }
    pthread_cond_broadcast(&keeper->saved);
    return result == 0;
}

static bool wants_save(const struct keeper *keeper)
{
    const struct triggerd *daemon = keeper->daemon;
    uint64_t changes = engine_revision(daemon->engine) - keeper->saved_revision;

    return keeper->wanted != keeper->fulfilled || daemon->queue->has_changed ||
           outbox_wants_save(daemon->outbox) || changes >= REVISIONS_PER_SAVE ||
           (clock_steady() >= keeper->next_routine_save &&
            (changes || keeper->saved_records != followers_records(daemon->followers)));
}

static bool has_outgrown(const struct checkpoint *file)
{
    return file->size - file->first_size >
           MAX(MIN(GROWTH * file->first_size, GROWTH_BYTES_MAX), GROWTH_BYTES_MIN);
}

static void pause_after_failure(struct keeper *keeper)
{
    int64_t until = clock_steady() + USEC_PER_SEC;

    while (!keeper->is_ending && clock_wait(&keeper->woken, &keeper->daemon->lock, until) == 0)
        continue;
}

static void take_turn(struct keeper *keeper)
{
    struct triggerd *daemon = keeper->daemon;

    keeper->is_woken = false;
    int64_t next_retry = runner_prepare(daemon->runner);
    if (wants_save(keeper)) {
        /* Writing it anew comes second, so that the steps that are ready do not wait for it. */
        if (!save(keeper, keeper->needs_whole || !keeper->file.size) ||
            (has_outgrown(&keeper->file) && !save(keeper, true)))
            pause_after_failure(keeper);
    } else if (!keeper->is_woken) {
        clock_wait(&keeper->woken, &daemon->lock,
                   clock_steady() + MIN(next_retry - clock_now(), LOOK_INTERVAL));
    }
}

static void *run(void *context)
{
    struct keeper *keeper = context;

    pthread_mutex_lock(&keeper->daemon->lock);
    while (!keeper->is_ending)
        take_turn(keeper);
    keeper->wanted++;
    int64_t deadline = clock_steady() + LAST_RECORDS_PATIENCE;
    do
        take_turn(keeper);
    while (outbox_count(keeper->daemon->outbox) && clock_steady() < deadline);
    pthread_mutex_unlock(&keeper->daemon->lock);
    return NULL;
}

void keeper_start(struct keeper *keeper)
{
    keeper->thread = thread_start("keeper", run, keeper);
    keeper->is_started = true;
}

void keeper_stop(struct keeper *keeper)
{
    pthread_mutex_lock(&keeper->daemon->lock);
    keeper->is_ending = true;
    keeper_wake(keeper);
    pthread_mutex_unlock(&keeper->daemon->lock);
    if (keeper->is_started)
        pthread_join(keeper->thread, NULL);
}

void keeper_wake(struct keeper *keeper)
{
    keeper->is_woken = true;
    pthread_cond_signal(&keeper->woken);
}

void keeper_save_soon(struct keeper *keeper)
{
    keeper->wanted++;
    keeper_wake(keeper);
}

void keeper_save_anew(struct keeper *keeper)
{
    keeper->needs_whole = true;
    keeper_save_soon(keeper);
}

int keeper_save_now(struct keeper *keeper, struct cms_error *err)
{
    int64_t deadline = clock_steady() + SAVE_PATIENCE;

    keeper_save_soon(keeper);
    for (uint64_t wanted = keeper->wanted; keeper->fulfilled < wanted;) {
        if (clock_wait(&keeper->saved, &keeper->daemon->lock, deadline) != 0)
            return cms_error_set(err, ETIMEDOUT, "%s does not take the state in time",
                                 keeper->daemon->folder.path);
        if (outage_get(&keeper->outage, err))
            return -1;
    }
    return 0;
}

const struct outage *keeper_outage(const struct keeper *keeper)
{
    return &keeper->outage;
}

static void restore(struct triggerd *daemon, struct span bytes, struct cms_error *damage)
{
    struct checkpoint_reader entries = { bytes, false }, entry = { 0 };
    struct buffer plans = { 0 };
    bool expects_nodes = false;
    struct cms_error err;

    while (entries.rest.len) {
        entry.rest = checkpoint_take_bytes(&entries);
        expects_nodes = checkpoint_take_number(&entry);
        followers_load(daemon->followers, &entry);
        struct span engine = checkpoint_take_bytes(&entry);
        if (!damage->text[0] && engine_restore(daemon->engine, engine, &err) < 0)
            cms_error_set(damage, EBADMSG, "windows, caps and mutes start anew: %s", err.text);
        buffer_add_span(&plans, checkpoint_take_bytes(&entry));
    }
    memory_require_buffer(&plans);
    if (expects_nodes)
        node_feed_expect_nodes(daemon->node_feed);
    outbox_restore(daemon->outbox, &entry);
    queue_load(daemon->queue, &(struct checkpoint_reader){ buffer_span(&plans), false }, &entry);
    if (entry.failed)
        cms_error_set(damage, EBADMSG, "the waiting actions in %s cannot be read", daemon->folder.path);
    buffer_release(&plans);
}

int keeper_load(struct keeper *keeper, struct cms_error *err)
{
    const struct folder *folder = &keeper->daemon->folder;
    struct buffer entries = { 0 };
    struct cms_error damage = { "" };
    int found = keeper->daemon->share ? share_load(keeper->daemon->share, &entries, err) : 0;

    /* The first holder of a lease brings along what it knew while it was alone. */
    if (found == 0)
        found = checkpoint_load(&keeper->file, &entries, err);
    if (found > 0) {
        restore(keeper->daemon, buffer_span(&entries), &damage);
    } else if (found < 0 && errno == EBADMSG) {
        damage = *err;
        found = renameat(folder->fd, STATE_FILE, folder->fd, STATE_FILE ".damaged") < 0
                    ? folder_fail(folder, "rename", STATE_FILE, err)
                    : 0;
    }
    if (damage.text[0]) {
        report("saved state was set aside: %s", damage.text);
        note_error(keeper->daemon->outbox, "saved state was set aside", damage.text);
    }
    buffer_release(&entries);
    return found < 0 ? -1 : 0;
}
