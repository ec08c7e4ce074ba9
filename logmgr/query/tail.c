/* tail.c - the last matches, and then each new one from the journal, with a cursor to resume from. */
#include "logmgr/query/service.h"

#include "common/clock.h"
#include "common/cursor.h"
#include "common/record_json.h"
#include "common/text.h"
#include "common/warnings.h"
#include "logmgr/query/veil.h"
#include "server/daemon.h"
#include "server/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#define HEARTBEAT_INTERVAL USEC_PER_SEC
#define PACE_PER_TAIL INT64_C(300)
#define SLOWEST_PACE (30 * USEC_PER_MSEC)
#define LOOKUP_INTERVAL (250 * USEC_PER_MSEC)

enum {
    MAX_JOURNAL_LINES = 100000,
    RECORDS_BETWEEN_CHECKS = 4096,
    LOOKUP_REST = 20, /* times as long as it took */
};

struct tail {
    struct query_service *service;
    struct query_request request;
    int64_t next_lookup;
    struct answer answer;
    struct filter_scratch *scratch;
    struct journal_reader *reader;
    struct veil *veil; /* for a user without a role */
    int64_t next_heartbeat, last_wake, began;
    uint64_t first_end; /* of the journal, when the tail began */
    bool has_warned_of_regex, has_caught_up, has_told_start;
};

static void add_cursor(struct tail *tail)
{
    struct buffer *out = &tail->answer.lines;
    uint64_t halves[2] = { journal_id(tail->service->journal), journal_reader_position(tail->reader) };

    if (tail->veil)
        veil_cover(tail->veil, halves[1], halves);
    buffer_add_text(out, "\"cursor\":\"");
    cursor_add(out, halves[0], halves[1]);
    buffer_add_char(out, '"');
}

static void add_clock(struct tail *tail, int64_t time)
{
    buffer_add_text(&tail->answer.lines, ",\"clock\":");
    buffer_add_number(&tail->answer.lines, (uint64_t)time);
    if (tail->has_told_start || time < daemon_started())
        return;
    buffer_add_text(&tail->answer.lines, ",\"started\":");
    buffer_add_number(&tail->answer.lines, (uint64_t)daemon_started());
    tail->has_told_start = true;
}

static void add_gap(struct tail *tail, const char *cause)
{
    buffer_add_text(&tail->answer.lines, "{\"gap\":");
    text_add_json(&tail->answer.lines,
                  span_of(tail->veil ? "some records can no longer be followed" : cause));
    buffer_add_char(&tail->answer.lines, ',');
    add_cursor(tail);
    buffer_add_text(&tail->answer.lines, "}\n");
}

static void move_to(struct tail *tail, uint64_t position)
{
    if (tail->reader)
        journal_reader_close(tail->reader);
    tail->reader = journal_reader_open(tail->service->journal, position);
}

/* Whether the record is wanted; if so it gets its node's names. */
static bool take(struct tail *tail, struct record *record)
{
    /* First, or a regex that gives up would tell of others' messages. */
    if (tail->request.ownership && !ownership_holds(tail->request.ownership, record))
        return false;
    if (!filter_match(tail->request.filter, record, tail->scratch) ||
        !job_scope_matches(&tail->request.jobs, record, tail->scratch))
        return false;
    roster_label(tail->request.roster, record);
    return true;
}

/* Nodes are added and change state, and jobs start and end, while a tail runs. A failed look keeps the last,
 * unless that could show a user a node that is no longer theirs. */
static int look_up_again(struct tail *tail, struct cms_error *err)
{
    const struct query_context *context = &tail->service->context;
    struct query_request request;
    int64_t start = clock_steady();

    if (roster_database_is_away(context->rosters))
        return tail->veil ? cms_error_set(err, ENOTCONN, "the database is away, and only it knows your jobs")
                          : 0;
    if (!roster_is_outdated(context->rosters, tail->request.roster) &&
        !(tail->request.follows_state && start >= tail->next_lookup))
        return 0;
    int result = query_request_read(&request, tail->answer.http, QUERY_TAIL, context, tail->request.now, err);
    if (result == 0) {
        query_request_release(&tail->request);
        tail->request = request;
    } else {
        query_request_release(&request);
    }
    tail->next_lookup =
        clock_steady() + MAX(LOOKUP_INTERVAL, tail->veil ? LOOKUP_REST * (clock_steady() - start) : 0);
    return tail->veil ? result : 0;
}

/* Reads the next match before end. Returns 1, 0 if there is none, or -1. */
static int next_match_before(struct tail *tail, uint64_t end, struct record *record, struct cms_error *err)
{
    while (journal_reader_position(tail->reader) < end) {
        enum journal_read got = journal_read(tail->reader, record, err);
        if (got == JOURNAL_ERROR || got == JOURNAL_IDLE)
            return got == JOURNAL_IDLE ? 0 : -1;
        if (http_is_gone(tail->answer.http))
            return cms_error_set(err, ECANCELED, "interrupted");
        if (got == JOURNAL_RECORD && take(tail, record))
            return 1;
    }
    return 0;
}

/* Finds where the last matches start by one reading of the journal, and sends them in a second. */
static int start_from_journal(struct tail *tail, struct cms_error *err)
{
    size_t wanted = (size_t)MIN(tail->request.limit, MAX_JOURNAL_LINES), found = 0;
    uint64_t end = journal_end(tail->service->journal);
    uint64_t *starts = memory_alloc(wanted, sizeof(*starts)); /* a ring */
    struct record record;
    int more = journal_sync(tail->service->journal, end, err);

    move_to(tail, 0);
    while (more >= 0 && (more = next_match_before(tail, end, &record, err)) > 0)
        starts[found++ % wanted] = journal_reader_position(tail->reader) - 1;
    if (found)
        move_to(tail, starts[found < wanted ? 0 : found % wanted]);
    free(starts);
    while (more >= 0 && (more = next_match_before(tail, end, &record, err)) > 0) {
        record_add_json_line(&tail->answer.lines, &record);
        more = answer_send_if_full(&tail->answer, err);
    }
    return more;
}

/* A cursor from which the other managers' tails continue the last matches. */
static void add_places(struct tail *tail, const struct stored_places *places)
{
    struct buffer *out = &tail->answer.lines;

    if (!tail->request.with_places || !places->count || places->count == ARRAY_SIZE(places->items))
        return;
    buffer_add_text(out, "{\"places\":\"");
    for (size_t i = 0; i < places->count; i++) {
        uint64_t halves[2] = { places->items[i].journal, places->items[i].position };
        struct veil *veil = tail->veil ? veil_create(halves[0]) : NULL;
        if (veil)
            veil_cover(veil, halves[1], halves);
        veil_destroy(veil);
        buffer_add_text(out, i ? "." : "");
        cursor_add(out, halves[0], halves[1]);
    }
    buffer_add_text(out, "\"}\n");
}

static int start_with_last_matches(struct tail *tail, struct cms_error *err)
{
    if (tail->request.limit && !tail->service->store)
        return start_from_journal(tail, err);
    struct stored_places places = { .own = journal_end(tail->service->journal) };
    int result = tail->request.limit
                     ? query_service_search(tail->service, &tail->request, &tail->answer, &places, err)
                     : 0;

    tail->answer.timeout = 0; /* from here on a client that stops reading holds nothing */
    if (result < 0 && (tail->answer.has_begun || http_is_gone(tail->answer.http)))
        return -1;
    if (result < 0) {
        buffer_clear(&tail->answer.lines);
        cms_error_set(err, 0, WARNING_JOURNAL_ALONE "%s", err->text);
    }
    if (result != 0)
        answer_add_notice(&tail->answer, "warning", err->text);
    if (result < 0)
        return start_from_journal(tail, err);
    add_places(tail, &places);
    move_to(tail, places.own);
    return 0;
}

/* Finds the furthest place that the cursor has in this journal. Returns 1, 0 if it has none, or -1. */
static int find_place(const struct tail *tail, uint64_t *furthest, struct cms_error *err)
{
    const char *rest = tail->request.cursor;
    uint64_t halves[2];
    int more, found = 0;

    *furthest = 0;
    while ((more = cursor_parse_next(&rest, &halves[0], &halves[1], err)) > 0) {
        uint64_t position = halves[1];
        if (tail->veil ? !veil_lift(tail->veil, halves, &position)
                       : halves[0] != journal_id(tail->service->journal))
            continue;
        *furthest = MAX(*furthest, position);
        found = 1;
    }
    return more < 0 ? -1 : found;
}

static void resume(struct tail *tail)
{
    uint64_t position;
    bool is_ours = find_place(tail, &position, NULL) > 0;

    move_to(tail, position);
    if (!is_ours)
        add_gap(tail, "the cursor is from another journal");
}

static void add_heartbeat(struct tail *tail)
{
    buffer_add_char(&tail->answer.lines, '{');
    add_cursor(tail);
    buffer_add_text(&tail->answer.lines, "}\n");
}

/* Says that every record which arrived before a time has been sent, if that is so. Under steady load the
 * journal's present end is never reached, so the first notice is about the time when the tail began. */
static void add_caught_up(struct tail *tail)
{
    int64_t now = tail->has_caught_up ? clock_now() : tail->began;
    uint64_t end = tail->has_caught_up ? journal_end(tail->service->journal) : tail->first_end;

    if (journal_reader_position(tail->reader) < end)
        return;
    buffer_add_char(&tail->answer.lines, '{');
    add_cursor(tail);
    add_clock(tail, now);
    buffer_add_text(&tail->answer.lines, "}\n");
    tail->has_caught_up = true;
}

static int send_gathered(struct tail *tail, struct cms_error *err)
{
    int64_t now = clock_steady();

    if (!tail->has_warned_of_regex && filter_scratch_gave_up(tail->scratch)) {
        answer_add_notice(&tail->answer, "warning",
                          "the regex takes too much work on some messages, which are left out");
        tail->has_warned_of_regex = true;
    }
    if (tail->request.with_clock && (!tail->has_caught_up || now >= tail->next_heartbeat))
        add_caught_up(tail);
    if (!buffer_len(&tail->answer.lines) && now >= tail->next_heartbeat)
        add_heartbeat(tail);
    if (buffer_len(&tail->answer.lines))
        tail->next_heartbeat = now + HEARTBEAT_INTERVAL;
    return answer_send(&tail->answer, err);
}

/* Returns JOURNAL_IDLE if it caught up with the journal. */
static enum journal_read gather_matches(struct tail *tail, struct cms_error *err)
{
    struct buffer *out = &tail->answer.lines;
    struct record record;

    for (int i = 0; i < RECORDS_BETWEEN_CHECKS; i++) {
        enum journal_read got = journal_read(tail->reader, &record, err);
        if (got == JOURNAL_IDLE || got == JOURNAL_ERROR)
            return got;
        if (got == JOURNAL_GAP) {
            add_gap(tail, err->text);
        } else if (take(tail, &record)) {
            buffer_add_char(out, '{');
            add_cursor(tail);
            if (tail->request.with_clock)
                add_clock(tail, record.received);
            buffer_add_char(out, ',');
            record_add_json_detail(out, &record, tail->request.detail);
            buffer_add_text(out, "}\n");
        }
        if (answer_send_if_full(&tail->answer, err) < 0)
            return JOURNAL_ERROR;
    }
    return JOURNAL_RECORD;
}

/* Each delivery wakes a thread here and a process there. Many tails therefore each take more at a time. */
static void wait_for_more(struct tail *tail)
{
    int64_t pause =
        tail->last_wake + MIN(tail->service->tails * PACE_PER_TAIL, SLOWEST_PACE) - clock_steady();

    if (pause > 0)
        usleep((useconds_t)pause);
    journal_reader_wait(tail->reader, tail->next_heartbeat);
    tail->last_wake = clock_steady();
}

static int follow(struct tail *tail, struct cms_error *err)
{
    int64_t until = filter_bounds(tail->request.filter)->until;
    uint64_t last = UINT64_MAX; /* the journal's end once until has passed */

    tail->began = clock_now();
    tail->first_end = journal_end(tail->service->journal);
    add_heartbeat(tail);
    while (!http_is_gone(tail->answer.http)) {
        if (last == UINT64_MAX && until != INT64_MAX && clock_now() >= until)
            last = journal_end(tail->service->journal);
        if (look_up_again(tail, err) < 0)
            return -1;
        enum journal_read got = gather_matches(tail, err);
        bool is_over = journal_reader_position(tail->reader) >= last;
        if (is_over) {
            add_heartbeat(tail);
            buffer_add_text(&tail->answer.lines, "{\"end\":true}\n");
        }
        if (got == JOURNAL_ERROR || send_gathered(tail, err) < 0)
            return -1;
        if (is_over)
            break;
        if (got == JOURNAL_IDLE)
            wait_for_more(tail);
    }
    return 0;
}

static int run_tail(struct tail *tail, struct cms_error *err)
{
    if (tail->request.cursor)
        resume(tail);
    else if (start_with_last_matches(tail, err) < 0)
        return -1;
    return follow(tail, err);
}

void query_tail(struct query_service *service, struct http_request *http)
{
    struct tail tail = { .service = service, .answer.http = http };
    uint64_t position;
    struct cms_error err;

    if (query_request_read(&tail.request, http, QUERY_TAIL, &service->context, clock_now(), &err) < 0 ||
        (tail.request.cursor && find_place(&tail, &position, &err) < 0)) {
        http_fail(http, query_failure_status(errno), "%s", err.text);
        query_request_release(&tail.request);
        return;
    }
    tail.scratch = memory_require(filter_scratch_create());
    tail.veil = tail.request.ownership ? veil_create(journal_id(service->journal)) : NULL;
    service->tails++;
    if (run_tail(&tail, &err) < 0 && !http_is_gone(http))
        http_fail(http, HTTP_STATUS_UNAVAILABLE, "%s", err.text);
    service->tails--;
    if (tail.reader)
        journal_reader_close(tail.reader);
    veil_destroy(tail.veil);
    filter_scratch_destroy(tail.scratch);
    buffer_release(&tail.answer.lines);
    query_request_release(&tail.request);
}
