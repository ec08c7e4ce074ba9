#include "logmgr/relay/upstream.h"

#include "common/clock.h"
#include "logmgr/relay/outbox.h"
#include "logmgr/relay/parent.h"
#include "server/memory.h"
#include "server/thread.h"

#include <unistd.h>

/* Batches that are not full keep this distance, which saves syncs and compresses better. */
#define PACE (50 * USEC_PER_MSEC)
#define IDLE_WAIT (200 * USEC_PER_MSEC)
#define GREETING_INTERVAL (5 * USEC_PER_SEC)
#define LAST_FLUSH_LIMIT USEC_PER_SEC

enum {
    MAX_PARENTS = 8
};

struct lane {
    struct upstream *upstream;
    pthread_t thread;
    struct parent parent;
    struct outbox_batch batch;
    int64_t pause, next_greeting;

    /* Under the upstream's lock. */
    enum {
        UNTRIED,
        WELL,
        FAILING
    } health;
    struct parent_route route;
};

struct upstream {
    struct outbox *outbox;
    struct waiter waiter;
    size_t count;
    struct lane lanes[MAX_PARENTS];

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    bool is_turn_taken; /* only the lane whose turn it is cuts batches */
};

int upstream_parents_read(const config_setting_t *setting, struct config_texts texts,
                          struct endpoints *parents, struct cms_error *err)
{
    if (endpoints_read(setting, texts, parents, err) < 0)
        return -1;
    if (parents->count > MAX_PARENTS)
        return config_fail(setting, err, "a relay has at most %d parents", MAX_PARENTS);
    for (const struct endpoint *parent = parents->items; parent < parents->items + parents->count; parent++) {
        if (!parent->is_tls && !parent->is_unix)
            return config_fail(setting, err, "a relay forwards only over TLS: write \"https://%s\"",
                               endpoint_authority(parent));
        for (const struct endpoint *other = parents->items; other < parent; other++)
            if (strcmp(other->text, parent->text) == 0)
                return config_fail(setting, err, "the parent %s is listed twice", parent->text);
    }
    return 0;
}

static void rest(struct lane *lane, int64_t until)
{
    while (clock_steady() < until && waiter_wait(&lane->upstream->waiter, NULL, until, NULL) == 0)
        continue;
}

/* cause is NULL if all went well. */
static void note_health(struct lane *lane, const char *cause)
{
    struct upstream *upstream = lane->upstream;

    if (!cause)
        outage_end(&lane->parent.outage);
    else if (!upstream->waiter.cancelled)
        outage_begin(&lane->parent.outage, cause);
    lane->next_greeting = clock_steady() + GREETING_INTERVAL;
    pthread_mutex_lock(&upstream->lock);
    lane->health = cause ? FAILING : WELL;
    lane->route = lane->parent.route;
    pthread_cond_broadcast(&upstream->changed);
    pthread_mutex_unlock(&upstream->lock);
}

/* batch is NULL for a greeting. */
static enum parent_outcome call_parent(struct lane *lane, const struct outbox_batch *batch)
{
    struct cms_error err = { "" };
    enum parent_outcome outcome =
        parent_send(&lane->parent, batch, outbox_count_waiting(lane->upstream->outbox), &err);

    note_health(lane, outcome == PARENT_TOOK_IT && !err.text[0] ? NULL : err.text);
    return outcome;
}

static void send_batch(struct lane *lane, bool is_new)
{
    struct outbox *outbox = lane->upstream->outbox;
    enum parent_outcome outcome = call_parent(lane, &lane->batch);

    if (outcome == PARENT_TOOK_IT) {
        outbox_delivered(outbox, &lane->batch);
        lane->pause = 0;
    } else if (outcome == PARENT_DID_NOT && is_new) {
        outbox_return(outbox, &lane->batch);
    } else {
        outbox_park(outbox, &lane->batch);
    }
}

static void send_again(struct lane *lane)
{
    struct cms_error err;

    if (outbox_load(lane->upstream->outbox, &lane->batch, &err) < 0)
        note_health(lane, err.text);
    else
        send_batch(lane, false);
}

static const struct lane *lane_of(const struct upstream *upstream, const struct parcel *parcel)
{
    for (size_t i = 0; i < upstream->count; i++)
        if (upstream->lanes[i].parent.channel == parcel->channel)
            return &upstream->lanes[i];
    return NULL;
}

/* With a NULL owner, it finds one whose parent is no longer listed. */
static bool find_parcel(struct upstream *upstream, const struct lane *owner, struct parcel *found)
{
    struct parcel parcels[WAYBILL_PARCELS];
    size_t count = outbox_list(upstream->outbox, parcels);

    for (size_t i = 0; i < count; i++) {
        if (lane_of(upstream, &parcels[i]) == owner) {
            *found = parcels[i];
            return true;
        }
    }
    return false;
}

/* Under the lock. NULL if all fail. */
static struct lane *first_choice(struct upstream *upstream)
{
    for (size_t i = 0; i < upstream->count; i++)
        if (upstream->lanes[i].health != FAILING)
            return &upstream->lanes[i];
    return NULL;
}

static bool take_turn(struct lane *lane)
{
    struct upstream *upstream = lane->upstream;

    pthread_mutex_lock(&upstream->lock);
    bool is_ours = !upstream->is_turn_taken && first_choice(upstream) == lane;
    if (is_ours)
        upstream->is_turn_taken = true;
    else if (!upstream->waiter.cancelled)
        clock_wait(&upstream->changed, &upstream->lock, lane->next_greeting);
    pthread_mutex_unlock(&upstream->lock);
    return is_ours;
}

static void end_turn(struct upstream *upstream)
{
    pthread_mutex_lock(&upstream->lock);
    upstream->is_turn_taken = false;
    pthread_cond_broadcast(&upstream->changed);
    pthread_mutex_unlock(&upstream->lock);
}

static void use_turn(struct lane *lane)
{
    struct outbox *outbox = lane->upstream->outbox;
    int64_t start = clock_steady();
    struct cms_error err;

    if (find_parcel(lane->upstream, NULL, &lane->batch.parcel)) {
        report_limited("relay: %llu records wait for a parent that is no longer listed, and now go to %s; "
                       "if another one has them too, they are stored twice",
                       (unsigned long long)lane->batch.parcel.records, lane->parent.endpoint->text);
        send_again(lane);
        return;
    }
    int result = outbox_cut(outbox, lane->parent.channel, &lane->batch, &err);
    if (result < 0) {
        note_health(lane, err.text);
    } else if (result == 0) {
        outbox_wait(outbox, start + IDLE_WAIT);
    } else {
        send_batch(lane, true);
        rest(lane, lane->batch.is_full ? 0 : start + PACE);
    }
}

static void *run_lane(void *context)
{
    struct lane *lane = context;
    struct upstream *upstream = lane->upstream;

    while (!upstream->waiter.cancelled) {
        bool has_parcel = find_parcel(upstream, lane, &lane->batch.parcel);
        if (has_parcel && (lane->health == WELL || !lane->batch.parcel.is_parked)) {
            send_again(lane);
        } else if (lane->health != WELL || clock_steady() >= lane->next_greeting) {
            call_parent(lane, NULL);
        } else if (take_turn(lane)) {
            use_turn(lane);
            end_turn(upstream);
        }
        if (lane->health == FAILING) {
            lane->pause = waiter_back_off(lane->pause);
            rest(lane, clock_steady() + lane->pause);
        }
    }
    return NULL;
}

struct upstream *upstream_start(const struct service *parents, struct journal *journal,
                                const char *journal_dir, struct cms_error *err)
{
    struct upstream *upstream = memory_alloc(1, sizeof(*upstream));

    if (!(upstream->outbox = outbox_open(journal, journal_dir, err)) ||
        waiter_open(&upstream->waiter, err) < 0) {
        outbox_close(upstream->outbox);
        free(upstream);
        return NULL;
    }
    pthread_mutex_init(&upstream->lock, NULL);
    pthread_cond_init(&upstream->changed, NULL);
    upstream->count = parents->count;
    for (size_t i = 0; i < upstream->count; i++) {
        upstream->lanes[i].upstream = upstream;
        parent_open(&upstream->lanes[i].parent, parents, i, journal_id(journal), &upstream->waiter);
    }
    for (size_t i = 0; i < upstream->count; i++)
        upstream->lanes[i].thread = thread_start("relay", run_lane, &upstream->lanes[i]);
    return upstream;
}

static bool is_flushing(struct upstream *upstream)
{
    struct parcel parcel;

    pthread_mutex_lock(&upstream->lock);
    const struct lane *lane = first_choice(upstream);
    pthread_mutex_unlock(&upstream->lock);
    return lane && (outbox_count_waiting(upstream->outbox) || find_parcel(upstream, lane, &parcel));
}

void upstream_stop(struct upstream *upstream)
{
    if (!upstream)
        return;
    for (int64_t end = clock_steady() + LAST_FLUSH_LIMIT; is_flushing(upstream) && clock_steady() < end;)
        usleep(10 * USEC_PER_MSEC);
    pthread_mutex_lock(&upstream->lock);
    waiter_cancel(&upstream->waiter);
    pthread_cond_broadcast(&upstream->changed);
    pthread_mutex_unlock(&upstream->lock);
    for (size_t i = 0; i < upstream->count; i++) {
        pthread_join(upstream->lanes[i].thread, NULL);
        parent_close(&upstream->lanes[i].parent);
        buffer_release(&upstream->lanes[i].batch.body);
    }
    waiter_close(&upstream->waiter);
    outbox_close(upstream->outbox);
    free(upstream);
}

void upstream_add_route(struct upstream *upstream, struct buffer *route)
{
    pthread_mutex_lock(&upstream->lock);
    const struct lane *lane = first_choice(upstream);
    if (lane && lane->health == WELL)
        buffer_printf(route, " %s", lane->route.text);
    pthread_mutex_unlock(&upstream->lock);
}

static json_t *lane_status(struct upstream *upstream, struct lane *lane, json_t *problems)
{
    struct parcel parcel;
    struct cms_error cause;

    pthread_mutex_lock(&upstream->lock);
    const char *state = lane->health == FAILING          ? "failing"
                        : lane->health == UNTRIED        ? "untried"
                        : first_choice(upstream) == lane ? "active"
                                                         : "standby";
    pthread_mutex_unlock(&upstream->lock);
    if (outage_get(&lane->parent.outage, &cause))
        report_add_problem(problems, lane->parent.outage.subject, cause.text);
    bool is_in_doubt = find_parcel(upstream, lane, &parcel) && parcel.is_parked;
    return json_pack("{ss ss sI}", "address", lane->parent.endpoint->text, "state", state, "in_doubt",
                     (json_int_t)(is_in_doubt ? parcel.records : 0));
}

json_t *upstream_status(struct upstream *upstream, json_t *problems)
{
    json_t *status = memory_require(json_object()), *parents = json_array();

    outbox_add_status(upstream->outbox, status);
    for (size_t i = 0; i < upstream->count; i++)
        json_array_append_new(parents, lane_status(upstream, &upstream->lanes[i], problems));
    json_object_set_new(status, "parents", parents);
    return status;
}
