#include "stated/follow/followers.h"

#include "common/clock.h"
#include "lib/tail.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/thread.h"
#include "stated/follow/event_batch.h"
#include "stated/follow/position.h"
#include "stated/mirror.h"

#include <errno.h>

#define LEASE_PAUSE (100 * USEC_PER_MSEC)
#define RETRY_PAUSE (500 * USEC_PER_MSEC)
#define LONGEST_GATHERING (250 * USEC_PER_MSEC)
#define IDLE_SAVE_INTERVAL (60 * USEC_PER_SEC)
#define CATCH_UP_LIMIT (3 * USEC_PER_SEC)
/* Managers restart now and then, and a gap needs no action once it has been seen. */
#define QUIET_OUTAGE (10 * USEC_PER_SEC)
#define GAP_SHOWN_FOR USEC_PER_DAY

enum {
    IDLE_WAIT_MS = 100,
    GATHER_WAIT_MS = 5
};

struct follower {
    struct followers *all;
    const struct endpoint *manager;
    pthread_t thread;
    char subject[sizeof(((struct endpoint *)NULL)->text) + 16];
    struct outage outage;
    size_t suspects; /* so many events go one at a time, since the database refused one of them */

    /* Under the lock. */
    struct cursor handled; /* all events before it are applied */
    int64_t applied, bad, gaps, last_gap_at;
    struct cms_error last_gap;
};

struct followers {
    struct mirror *mirror;
    struct cms_query *query;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_bool is_stopping;
    struct follower *items;
    size_t count;
};

/* One tenure's reading of one journal. After any failure a new one starts from the saved position. */
struct session {
    struct follower *follower;
    struct mirror *mirror;
    int64_t fence;
    struct cms_stream *tail;
    struct event_batch batch;
    struct cursor read, saved;
    int64_t saved_at;
    bool is_first; /* nothing was ever read of this journal, so what it has dropped is no gap */
};

static void pause_for(struct followers *all, int64_t duration)
{
    int64_t deadline = clock_steady() + duration;

    pthread_mutex_lock(&all->lock);
    while (!all->is_stopping && clock_wait(&all->changed, &all->lock, deadline) == 0)
        continue;
    pthread_mutex_unlock(&all->lock);
}

/* Where the manager's journal ends now. */
static int find_end(const struct follower *follower, struct cursor *end, struct cms_error *err)
{
    struct cms_stream *tail =
        tail_open(follower->all->mirror->cms, follower->manager, follower->all->query, NULL, err);
    int event = tail ? CMS_TIMEOUT : CMS_FAILED;

    while (event > CMS_END && !cms_stream_cursor(tail) && !follower->all->is_stopping)
        event = cms_stream_next(tail, GATHER_WAIT_MS, err);
    int result = event > CMS_END && cms_stream_cursor(tail)
                     ? cursor_parse(cms_stream_cursor(tail), &end->journal, &end->position, err)
                     : -1;
    cms_stream_close(tail);
    return result;
}

/* Positions are saved by journal, as two mirrors may reach one manager by different addresses. */
static int open_tail(struct session *session, struct cms_error *err)
{
    struct follower *follower = session->follower;
    struct saved_position saved;
    struct buffer text = { 0 };

    if (find_end(follower, &session->saved, err) < 0 ||
        position_load(session->mirror->database, session->saved.journal, &saved, err) < 0)
        return -1;
    session->saved.position = saved.position;
    session->read = session->saved;
    session->is_first = saved.position == 0;
    cursor_add(&text, session->saved.journal, session->saved.position);
    session->tail =
        tail_open(session->mirror->cms, follower->manager, follower->all->query, buffer_text(&text), err);
    buffer_release(&text);
    return session->tail ? 0 : -1;
}

static void note_gap(struct session *session, const struct cms_error *cause)
{
    struct follower *follower = session->follower;

    if (session->is_first)
        return;
    report("%s: some are lost: %s", follower->subject, cause->text);
    pthread_mutex_lock(&follower->all->lock);
    follower->gaps++;
    follower->last_gap = *cause;
    follower->last_gap_at = clock_now();
    pthread_mutex_unlock(&follower->all->lock);
}

static bool is_batch_full(const struct session *session)
{
    return session->follower->suspects ? session->batch.count > 0 : event_batch_is_full(&session->batch);
}

/* Reads until the events pause or the batch is full. */
static int gather(struct session *session, struct cms_error *err)
{
    int64_t deadline = clock_steady() + LONGEST_GATHERING;
    int event;

    do {
        event = cms_stream_next(session->tail, session->batch.count ? GATHER_WAIT_MS : IDLE_WAIT_MS, err);
        if (event == CMS_GAP)
            note_gap(session, err);
        if (event == CMS_ROW) {
            struct span line;
            line.data = cms_row_json(cms_stream_row(session->tail), &line.len);
            event_batch_add(&session->batch, line);
        }
    } while (event == CMS_ROW && !is_batch_full(session) && clock_steady() < deadline);
    /* A warning tells of a lost connection. Starting over also notices a manager with a new journal. */
    if (event <= CMS_END || event == CMS_WARNING)
        return -1;
    return cursor_parse(cms_stream_cursor(session->tail), &session->read.journal, &session->read.position,
                        err);
}

static int build_change(struct change *change, void *context, struct cms_error *err)
{
    struct session *session = context;

    if (event_batch_apply(&session->batch, change, err) < 0)
        return -1;
    /* A tail goes back only if its journal is an old copy, whose numbers are being given again. */
    if (session->read.journal == session->saved.journal && session->read.position < session->saved.position)
        return position_rewind(change_connection(change), session->read, err);
    return position_save(change_connection(change), session->read, err);
}

/* A database from a backup lacks the events that came since, and going on would pass over them. */
static int check_not_restored(const struct session *session, struct cms_error *err)
{
    struct saved_position saved;

    if (position_load(session->mirror->database, session->saved.journal, &saved, err) < 0)
        return -1;
    if (saved.position < session->saved.position)
        return cms_error_set(err, ESTALE, "the database was restored, so they are read again");
    return 0;
}

static int commit(struct session *session, struct cms_error *err)
{
    struct change_plan plan = {
        .build = build_change, .context = session, .lease = EVENTS_LEASE, .fence = session->fence
    };

    if (check_not_restored(session, err) < 0 || ledger_change(session->mirror->ledger, &plan, err) < 0)
        return -1;
    session->saved = session->read;
    session->saved_at = clock_steady();
    session->is_first = false;
    return 0;
}

/* A value that the database refuses is refused on every try, and would hold up all later events. */
static int commit_or_reject(struct session *session, struct cms_error *err)
{
    if (commit(session, err) == 0)
        return 0;
    if (errno != EDOM)
        return -1;
    if (session->batch.count != 1) {
        session->follower->suspects = session->batch.count;
        return -1;
    }
    event_batch_reject(&session->batch, err->text);
    return commit(session, err);
}

static int is_commit_due(const struct session *session, struct cms_error *err)
{
    struct saved_position saved;

    if (session->batch.count)
        return 1;
    if (session->read.position == session->saved.position)
        return 0;
    if (!session->saved_at || clock_steady() - session->saved_at >= IDLE_SAVE_INTERVAL)
        return 1;
    if (position_load(session->mirror->database, session->read.journal, &saved, err) < 0)
        return -1;
    return saved.awaited > saved.position;
}

static void publish_progress(struct session *session)
{
    struct follower *follower = session->follower;

    pthread_mutex_lock(&follower->all->lock);
    follower->handled = session->read;
    follower->applied += (int64_t)session->batch.count;
    follower->bad += (int64_t)session->batch.bad;
    pthread_cond_broadcast(&follower->all->changed);
    pthread_mutex_unlock(&follower->all->lock);
    if (follower->suspects)
        follower->suspects -= session->batch.count;
    event_batch_clear(&session->batch);
}

static int follow(struct follower *follower, int64_t fence, struct cms_error *err)
{
    struct session session = { .follower = follower, .mirror = follower->all->mirror, .fence = fence };
    int result = open_tail(&session, err);

    while (result >= 0 && !follower->all->is_stopping &&
           leases_fence(session.mirror->leases, EVENTS_LEASE) == fence) {
        result = gather(&session, err);
        if (result >= 0 && (result = is_commit_due(&session, err)) > 0)
            result = commit_or_reject(&session, err);
        if (result >= 0) {
            publish_progress(&session);
            outage_end(&follower->outage);
        }
    }
    cms_stream_close(session.tail);
    event_batch_release(&session.batch);
    return result;
}

static void *run(void *context)
{
    struct follower *follower = context;
    struct followers *all = follower->all;

    while (!all->is_stopping) {
        int64_t fence = leases_fence(all->mirror->leases, EVENTS_LEASE);
        struct cms_error err = { "" };
        if (!fence) {
            pause_for(all, LEASE_PAUSE);
        } else if (follow(follower, fence, &err) < 0 && !all->is_stopping) {
            outage_begin(&follower->outage, err.text);
            pause_for(all, RETRY_PAUSE);
        }
    }
    return NULL;
}

struct followers *followers_start(struct mirror *mirror)
{
    struct followers *all = memory_alloc(1, sizeof(*all));

    all->mirror = mirror;
    all->query = event_batch_query();
    all->count = mirror->managers->count;
    all->items = memory_alloc(all->count, sizeof(*all->items));
    pthread_mutex_init(&all->lock, NULL);
    pthread_cond_init(&all->changed, NULL);
    leases_want(mirror->leases, EVENTS_LEASE);
    for (size_t i = 0; i < all->count; i++) {
        struct follower *follower = &all->items[i];
        follower->all = all;
        follower->manager = &mirror->managers->endpoints[i];
        snprintf(follower->subject, sizeof(follower->subject), "events of %s", follower->manager->text);
        follower->outage.subject = follower->subject;
        follower->thread = thread_start("follower", run, follower);
    }
    return all;
}

void followers_stop(struct followers *all)
{
    if (!all)
        return;
    pthread_mutex_lock(&all->lock);
    all->is_stopping = true;
    pthread_cond_broadcast(&all->changed);
    pthread_mutex_unlock(&all->lock);
    for (size_t i = 0; i < all->count; i++)
        pthread_join(all->items[i].thread, NULL);
    cms_query_destroy(all->query);
    free(all->items);
    free(all);
}

static void add_problem(json_t *problems, const char *which, const struct follower *follower,
                        const char *fate, const struct cms_error *cause)
{
    char what[sizeof(follower->subject) + 32];

    snprintf(what, sizeof(what), "%s %s %s", which, follower->subject, fate);
    report_add_problem(problems, what, cause->text);
}

void followers_add_status(struct followers *all, json_t *status, json_t *problems)
{
    bool is_holder = leases_fence(all->mirror->leases, EVENTS_LEASE) != 0;
    json_int_t applied = 0, bad = 0, gaps = 0;

    pthread_mutex_lock(&all->lock);
    for (const struct follower *follower = all->items; follower < all->items + all->count; follower++) {
        struct cms_error cause;
        int64_t since = outage_get(&follower->outage, &cause);
        if (is_holder && since && clock_now() - since > QUIET_OUTAGE)
            add_problem(problems, "the", follower, "wait", &cause);
        if (follower->gaps && clock_now() - follower->last_gap_at < GAP_SHOWN_FOR)
            add_problem(problems, "some", follower, "are lost", &follower->last_gap);
        applied += follower->applied;
        bad += follower->bad;
        gaps += follower->gaps;
    }
    pthread_mutex_unlock(&all->lock);
    json_object_set_new(
        status, "events",
        json_pack("{sbsIsIsI}", "following", is_holder, "applied", applied, "bad", bad, "gaps", gaps));
}

bool followers_catch_up(struct followers *all)
{
    bool has_caught_up = true;

    for (struct follower *follower = all->items; has_caught_up && follower < all->items + all->count;
         follower++) {
        struct cms_error err;
        struct cursor end;
        if (find_end(follower, &end, &err) < 0)
            continue;
        int64_t deadline = clock_steady() + CATCH_UP_LIMIT;
        pthread_mutex_lock(&all->lock);
        while (has_caught_up &&
               (follower->handled.journal != end.journal || follower->handled.position < end.position))
            has_caught_up = clock_wait(&all->changed, &all->lock, deadline) == 0;
        pthread_mutex_unlock(&all->lock);
    }
    return has_caught_up;
}
