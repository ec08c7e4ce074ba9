#include "server/switchboard.h"

#include "common/clock.h"
#include "server/memory.h"
#include "server/switchboard_report.h"
#include "server/thread.h"

#include <inttypes.h>

#include <uthash.h>
#include <utlist.h>

#define DEFAULT_INTERVAL (10 * USEC_PER_SEC)
/* Held requests are answered in groups, this far apart at least. */
#define ROUND_GAP (50 * USEC_PER_MSEC)
#define LONGEST_SLEEP (5 * USEC_PER_SEC)
/* Beyond two intervals. */
#define FORGET_AFTER (120 * USEC_PER_SEC)

enum {
    ANSWER_BYTES = 1 << 20
};

struct parcel {
    int64_t number, expires;
    json_t *task;
    struct parcel *prev, *next;
};

/* An agent or a relay below us. */
struct peer {
    char *id;
    struct http_request *held;
    int64_t arrived; /* clock_now() at that request */
    int64_t due;     /* when it is to be answered, or was */
    int64_t acknowledged, last_number;
    struct parcel *parcels;
    bool is_forgotten;
    UT_hash_handle hh;
};

struct path {
    char *node;
    struct peer *peer;
    int64_t heard;
    UT_hash_handle hh;
};

struct switchboard {
    struct switchboard_hooks hooks;
    pthread_t thread;
    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    struct peer *peers;
    struct path *paths;
    int64_t interval, clock_offset;
    int64_t next_round, next_sweep;
    struct buffer answer;
    bool is_closed;
};

static void drop_parcel(struct peer *peer, struct parcel *parcel)
{
    DL_DELETE(peer->parcels, parcel);
    json_decref(parcel->task);
    free(parcel);
}

static void drop_spent_parcels(struct peer *peer, int64_t now)
{
    struct parcel *parcel, *next;

    DL_FOREACH_SAFE (peer->parcels, parcel, next)
        if (parcel->number <= peer->acknowledged || parcel->expires <= now)
            drop_parcel(peer, parcel);
}

static void add_task(struct buffer *out, const struct parcel *parcel, int64_t now)
{
    json_object_set_new(parcel->task, "ttl_ms", json_integer((parcel->expires - now) / USEC_PER_MSEC));
    char *text = memory_require(json_dumps(parcel->task, JSON_COMPACT));
    buffer_printf(out, "%s\n", text);
    free(text);
}

static void answer(struct switchboard *board, struct peer *peer, int64_t now)
{
    struct buffer *out = &board->answer;
    int64_t cursor = 0;

    buffer_clear(out);
    drop_spent_parcels(peer, now);
    for (const struct parcel *at = peer->parcels; at && buffer_len(out) < ANSWER_BYTES; at = at->next) {
        add_task(out, at, now);
        cursor = at->number;
    }
    buffer_printf(out,
                  "{\"cursor\":%" PRId64 ",\"interval_ms\":%" PRId64 ",\"arrived\":%" PRId64
                  ",\"left\":%" PRId64 "}",
                  cursor, board->interval / USEC_PER_MSEC, peer->arrived - board->clock_offset,
                  clock_now() - board->clock_offset);
    memory_require_buffer(out);
    http_reply_lines(peer->held, buffer_span(out));
    http_let_go(peer->held);
    peer->held = NULL;
    peer->due = now;
}

static void forget_peers(struct switchboard *board, int64_t idle_since)
{
    struct peer *peer, *next_peer;
    struct path *path, *next_path;

    for (peer = board->peers; peer; peer = peer->hh.next)
        peer->is_forgotten = !peer->held && peer->due < idle_since;
    HASH_ITER (hh, board->paths, path, next_path) {
        if (path->peer->is_forgotten || path->heard < idle_since) {
            HASH_DEL(board->paths, path); /* NOLINT(clang-analyzer-unix.Malloc): inside uthash */
            free(path->node);
            free(path);
        }
    }
    HASH_ITER (hh, board->peers, peer, next_peer) {
        if (peer->is_forgotten) {
            HASH_DEL(board->peers, peer); /* NOLINT(clang-analyzer-unix.Malloc): inside uthash */
            drop_spent_parcels(peer, INT64_MAX);
            free(peer->id);
            free(peer);
        }
    }
}

/* Returns when the next is due. */
static int64_t answer_those_due(struct switchboard *board, int64_t now, bool all)
{
    int64_t next = now + LONGEST_SLEEP;

    for (struct peer *peer = board->peers; peer; peer = peer->hh.next) {
        if (peer->held && (all || peer->due <= now))
            answer(board, peer, now);
        else if (peer->held && peer->due < next)
            next = peer->due;
    }
    return next > now + ROUND_GAP ? next : now + ROUND_GAP;
}

static void *run(void *context)
{
    struct switchboard *board = context;

    pthread_mutex_lock(&board->lock);
    while (!board->is_closed) {
        int64_t now = clock_steady();
        if (now >= board->next_round)
            board->next_round = answer_those_due(board, now, false);
        if (now >= board->next_sweep) {
            forget_peers(board, now - FORGET_AFTER - 2 * board->interval);
            board->next_sweep = now + FORGET_AFTER;
        }
        clock_wait(&board->changed, &board->lock, board->next_round);
    }
    pthread_mutex_unlock(&board->lock);
    return NULL;
}

static void make_due(struct switchboard *board, struct peer *peer, int64_t due)
{
    peer->due = due;
    if (due + ROUND_GAP < board->next_round) {
        board->next_round = due;
        pthread_cond_signal(&board->changed);
    }
}

struct switchboard *switchboard_start(const struct switchboard_hooks *hooks)
{
    struct switchboard *board = memory_alloc(1, sizeof(*board));

    board->hooks = *hooks;
    board->interval = DEFAULT_INTERVAL;
    pthread_mutex_init(&board->lock, NULL);
    pthread_cond_init(&board->changed, NULL);
    board->thread = thread_start("switchboard", run, board);
    return board;
}

void switchboard_close(struct switchboard *board)
{
    pthread_mutex_lock(&board->lock);
    board->is_closed = true;
    answer_those_due(board, clock_steady(), true);
    pthread_cond_signal(&board->changed);
    pthread_mutex_unlock(&board->lock);
}

void switchboard_stop(struct switchboard *board)
{
    switchboard_close(board);
    pthread_join(board->thread, NULL);
    forget_peers(board, INT64_MAX);
    buffer_release(&board->answer);
    pthread_cond_destroy(&board->changed);
    pthread_mutex_destroy(&board->lock);
    free(board);
}

static struct peer *find_peer(struct switchboard *board, const char *id, bool *is_new)
{
    struct peer *peer;

    HASH_FIND_STR(board->peers, id, peer);
    *is_new = !peer;
    if (peer)
        return peer;
    peer = memory_alloc(1, sizeof(*peer));
    peer->id = memory_copy_text(id);
    HASH_ADD_STR(board->peers, id, peer);
    return peer;
}

static int64_t heard_at(const json_t *line, int64_t now)
{
    return now - json_whole(line, "age_ms") * USEC_PER_MSEC;
}

/* A beat that took a slower way must not lead tasks astray. */
static void note_path(struct switchboard *board, struct peer *peer, const char *node, int64_t heard)
{
    struct path *path;

    HASH_FIND_STR(board->paths, node, path);
    if (!path) {
        path = memory_alloc(1, sizeof(*path));
        path->node = memory_copy_text(node);
        HASH_ADD_STR(board->paths, node, path);
    } else if (heard < path->heard) {
        return;
    }
    path->peer = peer;
    path->heard = heard;
}

/* From here on another thread may answer the request. Returns false if the board is closed. */
static bool hold(struct switchboard *board, struct http_request *request, const struct agents_report *report,
                 int64_t arrived, bool *is_first)
{
    int64_t now = clock_steady();

    if (board->is_closed)
        return false;
    struct peer *peer = find_peer(board, report->caller, is_first);
    for (size_t i = 0; i < json_array_size(report->lines); i++) {
        const json_t *line = json_array_get(report->lines, i);
        if (json_object_get(line, "beat"))
            note_path(board, peer, json_text(line, "node"), heard_at(line, now));
    }
    if (peer->held) /* it hung up to tell us something */
        answer(board, peer, now);
    http_skip_audit(request);
    http_hold(request);
    peer->held = request;
    peer->arrived = arrived;
    if (report->after > peer->acknowledged && report->after <= peer->last_number)
        peer->acknowledged = report->after;
    drop_spent_parcels(peer, now);
    if (report->wait && !peer->parcels)
        make_due(board, peer, now + report->wait);
    else
        answer(board, peer, now);
    return true;
}

void switchboard_serve(struct switchboard *board, const struct inventory *inventory,
                       struct http_request *request)
{
    const struct switchboard_hooks *hooks = &board->hooks;
    int64_t arrived = clock_now(), now = clock_steady();
    struct agents_report report;
    bool is_first;

    if (agents_report_read(&report, inventory, request) < 0)
        return;
    pthread_mutex_lock(&board->lock);
    bool is_held = hold(board, request, &report, arrived, &is_first);
    pthread_mutex_unlock(&board->lock);
    for (size_t i = 0; is_held && i < json_array_size(report.lines); i++) {
        json_t *line = json_array_get(report.lines, i), *beat = json_object_get(line, "beat");
        if (beat)
            hooks->on_beat(hooks->context, json_text(line, "node"), beat, heard_at(line, now));
        else
            hooks->on_result(hooks->context, line);
    }
    if (!is_held)
        http_fail(request, HTTP_STATUS_UNAVAILABLE, "the daemon is stopping");
    else if (hooks->on_report)
        hooks->on_report(hooks->context, is_first);
    json_decref(report.lines);
}

void switchboard_announce(struct switchboard *board, int64_t interval, int64_t clock_offset)
{
    pthread_mutex_lock(&board->lock);
    bool is_shorter = interval < board->interval;
    board->interval = interval;
    board->clock_offset = clock_offset;
    if (is_shorter) /* or those that wait would be late */
        answer_those_due(board, clock_steady(), true);
    pthread_mutex_unlock(&board->lock);
}

bool switchboard_post(struct switchboard *board, const json_t *task)
{
    const char *node = json_text(task, "node");
    int64_t now = clock_steady();
    struct path *path;

    pthread_mutex_lock(&board->lock);
    HASH_FIND_STR(board->paths, node, path);
    if (path) {
        struct peer *peer = path->peer;
        struct parcel *parcel = memory_alloc(1, sizeof(*parcel));
        parcel->number = ++peer->last_number;
        parcel->expires = now + json_whole(task, "ttl_ms") * USEC_PER_MSEC;
        parcel->task = memory_require(json_copy((json_t *)task));
        DL_APPEND(peer->parcels, parcel);
        if (peer->held && peer->due > now + ROUND_GAP) /* tasks for its other nodes may follow */
            make_due(board, peer, now + ROUND_GAP / 5);
    }
    pthread_mutex_unlock(&board->lock);
    return path;
}

size_t switchboard_count_nodes(struct switchboard *board)
{
    size_t count = 0;

    pthread_mutex_lock(&board->lock);
    int64_t since = clock_steady() - 3 * board->interval;
    for (const struct path *path = board->paths; path; path = path->hh.next)
        count += path->heard >= since;
    pthread_mutex_unlock(&board->lock);
    return count;
}
