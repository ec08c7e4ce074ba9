#include "stated/nodes/feed.h"

#include "common/clock.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/thread.h"
#include "stated/nodes/news.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define LEASE "feed"
#define IDLE_PAUSE (100 * USEC_PER_MSEC)
#define RETRY_PAUSE (250 * USEC_PER_MSEC)
/* A manager that restarts, or starts after us, is not worth a complaint. */
#define COMPLAIN_AFTER (5 * USEC_PER_SEC)

enum {
    BATCH_ROWS = 2000,
    BATCH_BYTES = 2 << 20
};

struct feed {
    const struct mirror *mirror;
    struct waiter waiter;
    pthread_t thread;
    struct outage outage;
    int64_t failing_since; /* on clock_steady(), or 0 */
};

/* The row of state_feed, and the records after sent. */
struct batch {
    const struct feed *feed;
    int64_t sent, pending, number;
    const struct endpoint *manager; /* NULL unless the saved one is still configured */
    struct buffer body;
    int64_t last_id; /* in the body */
};

static void take_position(const struct span *columns, void *context)
{
    struct batch *batch = context;
    const struct service *managers = batch->feed->mirror->managers;

    batch->last_id = batch->sent = strtoll(columns[0].data, NULL, 10);
    batch->pending = strtoll(columns[1].data, NULL, 10);
    batch->number = strtoll(columns[2].data, NULL, 10);
    for (size_t i = 0; i < managers->count; i++)
        if (span_is(columns[3], managers->endpoints[i].text))
            batch->manager = &managers->endpoints[i];
}

static bool take_news(const struct history_row *row, void *context)
{
    struct batch *batch = context;

    if (batch->pending > batch->sent || buffer_len(&batch->body) < BATCH_BYTES) {
        news_add_record(&batch->body, row);
        batch->last_id = row->id;
    }
    return true;
}

static int read_batch(struct batch *batch, struct database_connection *connection, struct cms_error *err)
{
    if (database_query(connection, "SELECT sent, pending, batch, manager FROM state_feed WHERE id = 1", NULL,
                       0, take_position, batch, err) < 0)
        return -1;
    const struct history_query query = {
        .condition = "news",
        .after_id = batch->sent,
        .before_id = batch->pending > batch->sent ? batch->pending + 1 : 0,
        .limit = BATCH_ROWS,
    };
    int64_t rows = history_read(batch->feed->mirror->database, &query, take_news, batch, err);
    memory_require_buffer(&batch->body);
    return rows < 0 ? -1 : 0;
}

/* Returns the manager that answered, or NULL. */
static const struct endpoint *ask(struct feed *feed, const struct call_request *request,
                                  struct cms_error *err)
{
    struct call *call = call_open(feed->mirror->managers, request, &feed->waiter, err);
    enum cms_event event = CMS_FAILED;
    struct span line;

    while (call && (event = call_next(call, NO_DEADLINE, &line, err)) == CMS_WARNING)
        continue;
    const struct endpoint *manager = event == CMS_ROW ? call_endpoint(call) : NULL;
    if (event == CMS_END)
        cms_error_set(err, EPROTO, "the log manager at %s gave no answer", call_endpoint(call)->text);
    if (call)
        call_close(call);
    return manager;
}

static int save(struct database_connection *connection, int64_t fence, const char *sql,
                const struct database_value *values, size_t value_count, struct cms_error *err)
{
    if (database_run(connection, "START TRANSACTION", NULL, 0, err) < 0 ||
        lease_check(connection, LEASE, fence, err) < 0 ||
        database_run(connection, sql, values, value_count, err) < 0)
        return -1;
    return database_run(connection, "COMMIT", NULL, 0, err) < 0 ? -1 : 0;
}

/* A batch is bound to its manager, so it must be one that is there. Numbers follow the clock, so that they
 * still rise after the database is restored from a backup. */
static int announce(struct feed *feed, struct batch *batch, struct database_connection *connection,
                    int64_t fence, struct cms_error *err)
{
    const struct call_request probe = { .http = { .method = "GET", .path = "/v1/status" } };
    const struct service *managers = feed->mirror->managers;
    int64_t now = clock_now();

    if (!(batch->manager = managers->count == 1 ? managers->endpoints : ask(feed, &probe, err)))
        return -1;
    if (batch->pending == batch->sent) {
        batch->pending = batch->last_id;
        batch->number = now > batch->number ? now : batch->number + 1;
    }
    return save(connection, fence, "UPDATE state_feed SET pending = ?, batch = ?, manager = ? WHERE id = 1",
                DB_VALUES(DB_NUMBER(batch->pending), DB_NUMBER(batch->number),
                          DB_BYTES(span_of(batch->manager->text))),
                err);
}

static int send_batch(struct feed *feed, struct batch *batch, struct database_connection *connection,
                      int64_t fence, struct cms_error *err)
{
    char query[64];

    if ((batch->pending == batch->sent || !batch->manager) &&
        announce(feed, batch, connection, fence, err) < 0)
        return -1;
    snprintf(query, sizeof(query), "client=cms-stated&batch=%" PRId64, batch->number);
    const struct call_request post = {
        .http = { "POST", "/v1/log", span_of(query), buffer_span(&batch->body) },
        .only = batch->manager,
    };
    if (buffer_len(&batch->body) && !ask(feed, &post, err))
        return -1;
    return save(connection, fence, "UPDATE state_feed SET sent = pending WHERE id = 1", NULL, 0, err);
}

/* Returns whether there was a batch. */
static int feed_once(struct feed *feed, int64_t fence, struct cms_error *err)
{
    struct database_connection *connection = database_acquire(feed->mirror->database, err);
    struct batch batch = { .feed = feed };
    int result = connection ? read_batch(&batch, connection, err) : -1;

    if (result == 0 && (batch.pending > batch.sent || batch.last_id > batch.sent))
        result = send_batch(feed, &batch, connection, fence, err) < 0 ? -1 : 1;
    buffer_release(&batch.body);
    database_release(connection);
    return result;
}

static void note_failure(struct feed *feed, const struct cms_error *err)
{
    if (!feed->failing_since)
        feed->failing_since = clock_steady();
    if (clock_steady() - feed->failing_since > COMPLAIN_AFTER && !feed->waiter.cancelled)
        outage_begin(&feed->outage, err->text);
    waiter_wait(&feed->waiter, NULL, clock_steady() + RETRY_PAUSE, NULL);
}

static void *run(void *context)
{
    struct feed *feed = context;
    struct ledger *ledger = feed->mirror->ledger;
    int64_t done_change = -1, done_fence = 0;
    struct cms_error err;

    while (!feed->waiter.cancelled) {
        int64_t change = ledger_number(ledger), fence = leases_fence(feed->mirror->leases, LEASE);
        int fed = fence && (change != done_change || fence != done_fence) ? feed_once(feed, fence, &err) : 0;
        if (fed < 0) {
            note_failure(feed, &err);
            continue;
        }
        feed->failing_since = 0;
        outage_end(&feed->outage);
        if (fed == 0) {
            done_change = change;
            done_fence = fence;
            ledger_await(ledger, change, clock_steady() + IDLE_PAUSE);
        }
    }
    return NULL;
}

struct feed *feed_start(const struct mirror *mirror, struct cms_error *err)
{
    struct feed *feed = memory_alloc(1, sizeof(*feed));

    if (waiter_open(&feed->waiter, err) < 0) {
        free(feed);
        return NULL;
    }
    feed->mirror = mirror;
    feed->outage.subject = "logging changes of state";
    leases_want(mirror->leases, LEASE);
    feed->thread = thread_start("feed", run, feed);
    return feed;
}

void feed_stop(struct feed *feed)
{
    if (!feed)
        return;
    waiter_cancel(&feed->waiter);
    pthread_join(feed->thread, NULL);
    waiter_close(&feed->waiter);
    free(feed);
}

void feed_add_problems(struct feed *feed, json_t *problems)
{
    struct cms_error cause;

    if (outage_get(&feed->outage, &cause))
        report_add_problem(problems, "changes of state are waiting to enter the log", cause.text);
}
