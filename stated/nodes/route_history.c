/* route_history.c - GET /v1/node/history and GET /v1/watch, which read the same rows. */
#include "stated/nodes/routes.h"

#include "common/clock.h"
#include "stated/mirror.h"
#include "stated/nodes/show.h"

#include <errno.h>
#include <inttypes.h>

#define HEARTBEAT_INTERVAL USEC_PER_SEC

struct watch {
    struct answer answer;
    const struct mirror *mirror;
    int64_t done;    /* the last change that is wholly sent */
    int64_t last_id; /* of the last row sent, which may be of the next change */
};

/* Leaves the items NULL for all nodes. */
static int select_nodes(struct answer *answer, struct ledger *ledger, bool warn, struct node_numbers *numbers,
                        struct cms_error *err)
{
    if (!http_param(answer->request, "nodes"))
        return 0;
    ledger_lock(ledger);
    int result = route_select_nodes(answer, ledger_memory(ledger, &nodes_part), warn, numbers, err);
    ledger_unlock(ledger);
    return result;
}

static bool write_row(const struct history_row *row, void *context)
{
    struct answer *answer = context;

    show_history_row(&answer->out, row);
    answer_end_row(answer);
    return answer_flush_if_full(answer) == 0;
}

static int write_history(struct answer *answer, const struct mirror *mirror, struct cms_error *err)
{
    int64_t since = INT64_MIN, until = INT64_MAX, limit = -1;
    struct node_numbers numbers = { 0 };

    if (answer_read_time(answer, "since", &since, err) < 0 ||
        answer_read_time(answer, "until", &until, err) < 0 ||
        answer_read_number(answer, "limit", 0, INT64_MAX, &limit, err) < 0)
        return -1;
    if (answer->stale)
        return cms_error_set(err, ENOTCONN, "the history is in the database, which does not answer");
    if (select_nodes(answer, mirror->ledger, true, &numbers, err) < 0)
        return -1;
    const struct history_query query = {
        .condition = "kind <> 'confirm'",
        .nodes = numbers.items ? &numbers : NULL,
        .since = since == INT64_MIN ? NULL : &since,
        .until = until == INT64_MAX ? NULL : &until,
        .order = HISTORY_BY_TIME,
        .limit = limit < 0 ? 0 : limit,
    };
    int64_t rows = limit ? history_read(mirror->database, &query, write_row, answer, err) : 0;
    free(numbers.items);
    return rows < 0 ? -1 : 0;
}

void route_node_history(struct http_request *request, void *context)
{
    static const char *const known[] = { "nodes", "since", "until", "limit", NULL };
    const struct mirror *mirror = context;
    struct answer answer;
    struct cms_error err;

    if (answer_begin(&answer, request, mirror->ledger, known) == 0)
        answer_end(&answer, write_history(&answer, mirror, &err), &err);
}

static void write_mark(struct watch *watch)
{
    buffer_printf(&watch->answer.out, "{\"change\":%" PRId64 "}\n", watch->done);
}

static bool write_watched_row(const struct history_row *row, void *context)
{
    struct watch *watch = context;
    int64_t unfinished = history_change_of(watch->last_id);

    if (unfinished > watch->done && history_change_of(row->id) > unfinished) {
        watch->done = unfinished;
        write_mark(watch);
    }
    watch->last_id = row->id;
    return write_row(row, &watch->answer);
}

/* The nodes are chosen anew each time, as the inventory may have grown. */
static int write_changes(struct watch *watch, int64_t last, struct cms_error *err)
{
    int64_t before_first = history_first_id(watch->done + 1) - 1;
    struct node_numbers numbers = { 0 };

    if (ledger_refresh(watch->mirror->ledger, err) < 0 ||
        select_nodes(&watch->answer, watch->mirror->ledger, false, &numbers, err) < 0)
        return -1;
    const struct history_query query = {
        .condition = "state IS NOT NULL" /* not a repeat, and not past */,
        .nodes = numbers.items ? &numbers : NULL,
        .after_id = watch->last_id > before_first ? watch->last_id : before_first,
        .before_id = history_first_id(last + 1),
    };
    int64_t rows = history_read(watch->mirror->database, &query, write_watched_row, watch, err);
    free(numbers.items);
    if (rows >= 0)
        watch->done = last;
    return rows < 0 ? -1 : 0;
}

/* What it cannot read now, it reads once the database is back. */
static int follow(struct watch *watch, struct cms_error *err)
{
    int64_t awaited = watch->done;

    watch->answer.stale = false;
    for (write_mark(watch); answer_flush(&watch->answer) == 0; write_mark(watch)) {
        int64_t last = ledger_await(watch->mirror->ledger, awaited, clock_steady() + HEARTBEAT_INTERVAL);
        /* Its numbers will be given again, to changes that this watch would pass over. */
        if (last < awaited)
            return cms_error_set(err, ESTALE, "the database was restored to change %" PRId64, last);
        if (last > watch->done)
            write_changes(watch, last, err);
        awaited = last;
    }
    return 0;
}

static int start_watch(struct watch *watch, struct cms_error *err)
{
    const int64_t last = ledger_number(watch->mirror->ledger);
    struct node_numbers numbers = { 0 };

    watch->done = last;
    if (answer_read_number(&watch->answer, "after", 0, INT64_MAX, &watch->done, err) < 0 ||
        select_nodes(&watch->answer, watch->mirror->ledger, true, &numbers, err) < 0)
        return -1;
    free(numbers.items);
    if (watch->done > last)
        return cms_error_set(err, watch->answer.stale ? ENOTCONN : EINVAL,
                             "after: the last change is %" PRId64 ", not yet %" PRId64, last, watch->done);
    return follow(watch, err);
}

void route_watch(struct http_request *request, void *context)
{
    static const char *const known[] = { "nodes", "after", NULL };
    struct watch watch = { .mirror = context };
    struct cms_error err;

    if (answer_begin(&watch.answer, request, watch.mirror->ledger, known) == 0)
        answer_end(&watch.answer, start_watch(&watch, &err), &err);
}
