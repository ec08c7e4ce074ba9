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
#define PROGRESS_FILE "progress"
#define LOOK_INTERVAL (250 * USEC_PER_MSEC)
#define SAVE_INTERVAL (2 * USEC_PER_SEC)
#define SAVE_PATIENCE (10 * USEC_PER_SEC)
#define LAST_RECORDS_PATIENCE USEC_PER_SEC

enum {
    REST_PER_SAVE = 50 /* saves that no firing needs take at most this fraction of the time */
};

struct keeper {
    struct triggerd *daemon;
    pthread_t thread;
    pthread_cond_t woken, saved;
    bool is_started, is_woken, is_ending;
    int64_t generation;         /* of the last file written; each is higher than all before */
    uint64_t wanted, fulfilled; /* requests for a whole save */
    uint64_t saved_records, saved_revision;
    int64_t next_routine_save;
    struct buffer bytes; /* the thread's own */
    struct outage outage;
};

struct keeper *keeper_create(struct triggerd *daemon)
{
    struct keeper *keeper = memory_alloc(1, sizeof(*keeper));

    *keeper = (struct keeper){ .daemon = daemon,
                               .woken = PTHREAD_COND_INITIALIZER,
                               .saved = PTHREAD_COND_INITIALIZER,
                               .wanted = 1,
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
    checkpoint_add_number(out, ++keeper->generation);
    if (is_whole) {
        checkpoint_add_number(out, node_feed_expects_nodes(daemon->node_feed));
        followers_save(daemon->followers, out);
        size_t part = checkpoint_begin_bytes(out);
        engine_save(daemon->engine, out);
        checkpoint_end_bytes(out, part);
        part = checkpoint_begin_bytes(out);
        queue_save_plans(daemon->queue, out);
        checkpoint_end_bytes(out, part);
        keeper->saved_records = followers_records(daemon->followers);
        keeper->saved_revision = engine_revision(daemon->engine);
    }
    outbox_save(daemon->outbox, out);
    queue_save_progress(daemon->queue, out);
    memory_require_buffer(out);
}

/* Gives up the lock while it writes. */
static bool save(struct keeper *keeper, bool is_whole)
{
    struct triggerd *daemon = keeper->daemon;
    uint64_t wanted = keeper->wanted;
    int64_t began = clock_steady();
    struct cms_error err;

    gather(keeper, is_whole);
    if (is_whole)
        keeper->next_routine_save = began + MAX(SAVE_INTERVAL, (clock_steady() - began) * REST_PER_SAVE);
    pthread_mutex_unlock(&daemon->lock);
    int result = checkpoint_save(&daemon->folder, is_whole ? STATE_FILE : PROGRESS_FILE,
                                 buffer_span(&keeper->bytes), &err);
    pthread_mutex_lock(&daemon->lock);
    if (result < 0) {
        outage_begin(&keeper->outage, err.text);
        keeper->wanted++;
    } else {
        outage_end(&keeper->outage);
        keeper->fulfilled = wanted;
        runner_launch(daemon->runner);
        outbox_confirm_save(daemon->outbox);
    }
    pthread_cond_broadcast(&keeper->saved);
    return result == 0;
}

static bool wants_whole_save(const struct keeper *keeper)
{
    const struct triggerd *daemon = keeper->daemon;

    return keeper->wanted != keeper->fulfilled ||
           (clock_steady() >= keeper->next_routine_save &&
            (keeper->saved_records != followers_records(daemon->followers) ||
             keeper->saved_revision != engine_revision(daemon->engine)));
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
    bool is_whole = wants_whole_save(keeper);
    if (is_whole || daemon->queue->has_changed || outbox_wants_save(daemon->outbox)) {
        if (!save(keeper, is_whole))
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

/* Returns 1, 0 if it is absent, or -1. A damaged one is renamed, and counts as absent with *damage set. */
static int read_file(const struct folder *folder, const char *name, struct buffer *bytes,
                     struct cms_error *damage, struct cms_error *err)
{
    int found = checkpoint_load(folder, name, bytes, err);
    char aside[32];

    if (found >= 0 || errno != EBADMSG)
        return found;
    *damage = *err;
    buffer_clear(bytes);
    snprintf(aside, sizeof(aside), "%s.damaged", name);
    return renameat(folder->fd, name, folder->fd, aside) < 0 ? folder_fail(folder, "rename", name, err) : 0;
}

static void restore(struct keeper *keeper, struct checkpoint_reader *state,
                    struct checkpoint_reader *progress, struct cms_error *damage)
{
    struct triggerd *daemon = keeper->daemon;
    int64_t whole = checkpoint_take_number(state), later = checkpoint_take_number(progress);
    struct cms_error err;

    keeper->generation = MAX(whole, later);
    if (!whole)
        return;
    if (checkpoint_take_number(state))
        node_feed_expect_nodes(daemon->node_feed);
    followers_load(daemon->followers, state);
    struct span engine = checkpoint_take_bytes(state);
    struct checkpoint_reader plans = { checkpoint_take_bytes(state), false },
                             *newest = later > whole ? progress : state;
    outbox_load(daemon->outbox, newest);
    queue_load(daemon->queue, &plans, newest);
    for (struct task *task = daemon->queue->tasks; task && damage->text[0]; task = task->next)
        task->drop = DROP_PROGRESS_LOST;
    if (engine_restore(daemon->engine, engine, &err) < 0)
        cms_error_set(damage, EBADMSG, "windows, caps and mutes start anew: %s", err.text);
    if (newest->failed)
        cms_error_set(damage, EBADMSG, "the files in %s do not belong together", daemon->folder.path);
}

int keeper_load(struct keeper *keeper, struct cms_error *err)
{
    const struct folder *folder = &keeper->daemon->folder;
    struct buffer state = { 0 }, progress = { 0 };
    struct cms_error damage = { "" };
    bool is_read = read_file(folder, STATE_FILE, &state, &damage, err) >= 0 &&
                   read_file(folder, PROGRESS_FILE, &progress, &damage, err) >= 0;

    if (is_read)
        restore(keeper, &(struct checkpoint_reader){ buffer_span(&state), false },
                &(struct checkpoint_reader){ buffer_span(&progress), false }, &damage);
    if (damage.text[0]) {
        report("saved state was set aside: %s", damage.text);
        note_error(keeper->daemon->outbox, "saved state was set aside", damage.text);
    }
    buffer_release(&state);
    buffer_release(&progress);
    return is_read ? 0 : -1;
}
