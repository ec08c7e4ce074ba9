#include "triggers/daemon/followers.h"

#include "common/clock.h"
#include "common/record_scan.h"
#include "common/take.h"
#include "lib/handle.h"
#include "lib/stream.h"
#include "lib/tail.h"
#include "server/memory.h"
#include "server/thread.h"
#include "triggers/daemon/keeper.h"
#include "triggers/daemon/node_feed.h"
#include "triggers/daemon/notes.h"
#include "triggers/daemon/runner.h"

#include <inttypes.h>
#include <sys/param.h>

#define START_PATIENCE (5 * USEC_PER_SEC)
#define RETRY_PAUSE (100 * USEC_PER_MSEC)
#define HEARTBEAT_INTERVAL USEC_PER_SEC
/* A manager stamps a record a moment before it is in the journal, so a later stamp may overtake it. */
#define STAMP_SLACK (500 * USEC_PER_MSEC)
/* Less is waited out: it may only be the difference between two machines' clocks. */
#define MIN_REWIND (600 * USEC_PER_SEC)

enum {
    LOOK_MS = 100
};

enum pace {
    PACE_CATCHING_UP,
    PACE_LIVE,
    PACE_AWAY
};

struct follower {
    struct followers *all;
    const struct endpoint *manager;
    pthread_t thread;
    struct outage outage;
    struct record_scanner scanner;    /* the thread's own */
    struct record_scratch echo_marks; /* likewise */
    /* The thread changes these with the lock, and may read them without. */
    struct buffer cursor;
    enum pace pace;
    bool is_idle;  /* there are no rules, so it keeps its place without being sent the log */
    bool was_idle; /* and has not caught up since */
    int64_t clock; /* all earlier records have been fed */
};

struct followers {
    struct triggerd *daemon;
    struct follower *items;
    size_t count, started, waiting;
    uint64_t records;
    atomic_bool has_rules;
    int64_t first_rules_at; /* when a reload ended a time without any */
};

struct followers *followers_create(struct triggerd *daemon)
{
    struct followers *all = memory_alloc(1, sizeof(*all));
    const struct service *managers = &daemon->cms->managers;

    all->daemon = daemon;
    all->count = managers->count;
    all->items = memory_alloc(all->count, sizeof(*all->items));
    for (size_t i = 0; i < all->count; i++)
        all->items[i] = (struct follower){ .all = all,
                                           .manager = &managers->endpoints[i],
                                           .outage.subject = "following the log" };
    return all;
}

void followers_note_rules(struct followers *all)
{
    bool has_rules = rules_count(all->daemon->rules) > 0;

    if (has_rules && !all->has_rules && all->started)
        all->first_rules_at = clock_now();
    all->has_rules = has_rules;
}

void followers_destroy(struct followers *all)
{
    for (size_t i = 0; i < all->count; i++) {
        record_scanner_release(&all->items[i].scanner);
        record_scratch_release(&all->items[i].echo_marks);
        buffer_release(&all->items[i].cursor);
    }
    free(all->items);
    free(all);
}

/* Backlogs are merged in the order of arrival, or one manager's records would seem to come all at once. */
static bool must_wait(const struct follower *follower)
{
    const struct followers *all = follower->all;

    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].pace == PACE_CATCHING_UP && all->items[i].clock < follower->clock)
            return true;
    return node_feed_is_awaited(all->daemon->node_feed);
}

static void tell_waiting(struct followers *all)
{
    if (all->waiting)
        pthread_cond_broadcast(&all->daemon->moved);
}

static void await_move(struct followers *all)
{
    all->waiting++;
    clock_wait(&all->daemon->moved, &all->daemon->lock, clock_steady() + LOOK_MS * USEC_PER_MSEC);
    all->waiting--;
}

static void set_cursor(struct follower *follower, struct span cursor)
{
    buffer_clear(&follower->cursor);
    buffer_add_span(&follower->cursor, cursor);
    buffer_text(&follower->cursor);
    memory_require_buffer(&follower->cursor);
}

static int64_t slowest_clock(const struct followers *all)
{
    int64_t slowest = INT64_MAX;

    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].pace != PACE_AWAY)
            slowest = MIN(slowest, all->items[i].clock);
    return slowest;
}

static void pass_time(struct followers *all, int64_t now)
{
    int64_t time = slowest_clock(all) - STAMP_SLACK;

    if (time > 0)
        engine_advance_to(all->daemon->engine, time, now);
}

/* For when a manager has told its present time, since a backlog is old without any step. */
static void follow_step_back(struct followers *all)
{
    struct triggerd *daemon = all->daemon;
    int64_t present = clock_now();

    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].pace != PACE_AWAY)
            present = MAX(present, all->items[i].clock);
    if (engine_clock(daemon->engine) < present + MIN_REWIND)
        return;
    int64_t step = engine_clock(daemon->engine) - present;
    engine_rewind(daemon->engine, step);
    keeper_save_anew(daemon->keeper);
    report("the clock went back by %" PRId64 " minutes; windows, caps and mutes keep their age",
           step / (60 * USEC_PER_SEC));
}

static void feed(struct follower *follower, struct record *record)
{
    struct triggerd *daemon = follower->all->daemon;
    bool predates_rules = follower->was_idle && record->received < follower->all->first_rules_at;

    if (record->source == SOURCE_STATE)
        runner_mark_echo(daemon->runner, record, &follower->echo_marks);
    /* A record that no rule wants must not shift the time of one that it has overtaken. */
    if (!predates_rules && engine_may_concern(daemon->engine, record))
        engine_feed(daemon->engine, record, clock_now());
    else
        pass_time(follower->all, clock_now());
    follower->all->records++;
}

/* record is NULL for a line that only tells the time. The cursor moves under the same lock as the engine. */
static void advance(struct follower *follower, int64_t clock, struct record *record, const char *cursor)
{
    struct followers *all = follower->all;
    struct triggerd *daemon = all->daemon;

    pthread_mutex_lock(&daemon->lock);
    follower->clock = clock;
    follower->was_idle = follower->is_idle || (follower->was_idle && record);
    if (!record || follower->pace == PACE_AWAY)
        follower->pace = record ? PACE_CATCHING_UP : PACE_LIVE;
    if (!buffer_len(&follower->cursor) && !record) {
        set_cursor(follower, span_of(cursor));
        keeper_save_soon(daemon->keeper);
    }
    tell_waiting(all);
    while (!daemon->stopping && must_wait(follower))
        await_move(all);
    if (!daemon->stopping && !(follower->is_idle && all->has_rules)) {
        if (record) {
            feed(follower, record);
        } else {
            follow_step_back(all);
            pass_time(all, clock);
        }
        set_cursor(follower, span_of(cursor));
    }
    pthread_mutex_unlock(&daemon->lock);
}

/* Returns 0 if something else comes next. */
static int64_t take_time(struct span *rest, const char *label)
{
    struct span digits = take_text(rest, label) ? take_while(rest, ascii_is_digit) : span_of(NULL);
    uint64_t clock = 0;

    for (size_t i = 0; i < digits.len; i++)
        clock = clock * 10 + (uint64_t)(digits.data[i] - '0');
    return (int64_t)clock;
}

/* Before its start a manager heard nothing, which says nothing about the nodes. */
static void take_start(struct triggerd *daemon, int64_t started)
{
    pthread_mutex_lock(&daemon->lock);
    engine_excuse_outage(daemon->engine, started);
    pthread_mutex_unlock(&daemon->lock);
}

static void take_row(struct follower *follower, struct cms_stream *tail)
{
    struct record record = RECORD_INIT;
    struct span rest;

    rest.data = cms_row_json(cms_stream_row(tail), &rest.len);
    int64_t clock = take_time(&rest, "{\"clock\":"), started = take_time(&rest, ",\"started\":");
    bool has_record = !span_is(rest, "}");
    if (!clock ||
        (has_record && !(take_char(&rest, ',') && record_scan(&record, rest, &follower->scanner)))) {
        report_limited("passing over a line from %s that this version cannot read", follower->manager->text);
        return;
    }
    if (follower->pace == PACE_AWAY)
        outage_end(&follower->outage);
    if (started)
        take_start(follower->all->daemon, started);
    record.received = clock;
    advance(follower, clock, has_record ? &record : NULL, cms_stream_cursor(tail));
}

static void take_gap(struct follower *follower, const char *cause, const char *cursor)
{
    struct triggerd *daemon = follower->all->daemon;

    report("the rules have missed records: %s", cause);
    pthread_mutex_lock(&daemon->lock);
    note_error(daemon->outbox, "the rules have missed records", cause);
    set_cursor(follower, span_of(cursor));
    keeper_save_soon(daemon->keeper);
    pthread_mutex_unlock(&daemon->lock);
}

static void lose_manager(struct follower *follower, const char *cause)
{
    outage_begin(&follower->outage, cause);
    pthread_mutex_lock(&follower->all->daemon->lock);
    follower->pace = PACE_AWAY;
    tell_waiting(follower->all);
    pthread_mutex_unlock(&follower->all->daemon->lock);
}

/* A tail would reconnect by itself, with only a warning, but the other followers must not wait for that. */
static bool has_lost_connection(int event, const struct cms_stream *tail)
{
    return event == CMS_FAILED || event == CMS_END || (event == CMS_WARNING && !tail->call);
}

static struct cms_query *make_query(bool is_idle)
{
    struct cms_query *query = memory_require(cms_query_create(NULL));

    if (cms_query_add(query, "clock", "1", NULL) < 0 || cms_query_add(query, "limit", "0", NULL) < 0 ||
        (is_idle && cms_query_add(query, "source", "trigger", NULL) < 0))
        memory_require(NULL);
    return query;
}

static void follow(struct follower *follower)
{
    struct triggerd *daemon = follower->all->daemon;
    struct cms_query *query = make_query(follower->is_idle = !follower->all->has_rules);
    struct cms_error err;
    struct cms_stream *tail =
        tail_open(daemon->cms, follower->manager, query,
                  buffer_len(&follower->cursor) ? buffer_data(&follower->cursor) : NULL, &err);

    while (!daemon->stopping && follower->is_idle != follower->all->has_rules) {
        int event = tail ? cms_stream_next(tail, LOOK_MS, &err) : CMS_FAILED;
        if (event == CMS_ROW) {
            take_row(follower, tail);
        } else if (event == CMS_GAP) {
            take_gap(follower, err.text, cms_stream_cursor(tail));
        } else if (has_lost_connection(event, tail)) {
            lose_manager(follower, err.text);
            break;
        }
    }
    cms_stream_close(tail);
    cms_query_destroy(query);
}

static void *run(void *context)
{
    struct follower *follower = context;

    while (!follower->all->daemon->stopping) {
        follow(follower);
        if (!follower->all->daemon->stopping && follower->pace == PACE_AWAY)
            waiter_wait(NULL, NULL, clock_steady() + RETRY_PAUSE, NULL);
    }
    return NULL;
}

void followers_start(struct followers *all)
{
    int64_t deadline = clock_steady() + START_PATIENCE;

    followers_note_rules(all);
    for (; all->started < all->count; all->started++)
        all->items[all->started].thread = thread_start("follower", run, &all->items[all->started]);
    for (size_t i = 0; i < all->count; i++)
        while (!buffer_len(&all->items[i].cursor) && all->items[i].pace != PACE_AWAY &&
               clock_steady() < deadline)
            await_move(all);
}

void followers_stop(struct followers *all)
{
    for (size_t i = 0; i < all->started; i++)
        pthread_join(all->items[i].thread, NULL);
}

void followers_save(const struct followers *all, struct buffer *out)
{
    checkpoint_add_number(out, (int64_t)all->count);
    for (size_t i = 0; i < all->count; i++) {
        checkpoint_add_bytes(out, span_of(all->items[i].manager->text));
        checkpoint_add_bytes(out, buffer_span(&all->items[i].cursor));
    }
}

/* An only manager keeps its cursor under a new address. */
void followers_load(struct followers *all, struct checkpoint_reader *reader)
{
    int64_t count = checkpoint_take_number(reader);

    for (int64_t saved = 0; saved < count && !reader->failed; saved++) {
        struct span address = checkpoint_take_bytes(reader), cursor = checkpoint_take_bytes(reader);
        for (size_t i = 0; i < all->count; i++)
            if (span_is(address, all->items[i].manager->text) || (count == 1 && all->count == 1))
                set_cursor(&all->items[i], cursor);
    }
}

uint64_t followers_records(const struct followers *all)
{
    return all->records;
}

int64_t followers_lag(const struct followers *all)
{
    int64_t clock = slowest_clock(all);

    return all->has_rules && clock && clock != INT64_MAX ? MAX(clock_now() - clock - HEARTBEAT_INTERVAL, 0)
                                                         : 0;
}

const struct outage *followers_outage(const struct followers *all, size_t index)
{
    return index < all->count ? &all->items[index].outage : NULL;
}
