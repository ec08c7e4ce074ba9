#include "stated/agent/courier.h"

#include "common/clock.h"
#include "common/delay.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/thread.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

/* Between small batches, so that a chatty node makes few of them. */
#define LINGER (200 * USEC_PER_MSEC)
/* A connection serves the next batch if that comes so soon. An old one might have died unnoticed, and a batch
 * that was written to it could go to no other manager. */
#define KEEP_TIME (2 * USEC_PER_SEC)
#define LONGEST_PAUSE (4 * USEC_PER_SEC)
#define FAREWELL_TIME (2 * USEC_PER_SEC)
#define FAREWELL_POLL (20 * USEC_PER_MSEC)

enum {
    SMALL_BATCH = 64 << 10
};

struct courier {
    struct spool *spool;
    struct service *managers;
    struct waiter waiter;
    pthread_t thread;
    struct outage outage;

    struct spool_batch batch;
    size_t manager;   /* where it is to go */
    bool is_in_doubt; /* that one may have it, and no other would know it again */
    bool is_announced;
    struct transport *connection; /* to it, or NULL */
};

static int64_t count_lines(struct span text)
{
    int64_t count = 0;

    for (size_t i = 0; i < text.len; i++)
        count += text.data[i] == '\n';
    return count;
}

/* Returns how many records were refused for good, or -1 to try again. */
static int64_t read_answer(struct courier *courier, struct call *call, struct cms_error *err)
{
    struct cms_row row = { 0 };
    enum cms_event event;
    int64_t lost = -1;

    while ((event = call_next(call, NO_DEADLINE, &row.json, err)) == CMS_WARNING)
        continue;
    /* Other refusals, such as of our token, can be mended. */
    if (call_status(call) == 400 || call_status(call) == 413)
        lost = count_lines(buffer_span(&courier->batch.lines));
    else if (event == CMS_ROW && cms_row_text(&row, "accepted"))
        lost = cms_row_number(&row, "rejected");
    else if (event != CMS_FAILED)
        cms_error_set(err, EPROTO, "%s has not acknowledged them", call_endpoint(call)->text);
    if (lost > 0)
        report_limited("the manager refused %" PRId64 " records: %s", lost,
                       event == CMS_ROW ? cms_row_text(&row, "errors") : err->text);
    row_release(&row);
    return lost;
}

static void hang_up(struct courier *courier)
{
    transport_close(courier->connection);
    courier->connection = NULL;
}

static int64_t try_manager(struct courier *courier, struct cms_error *err)
{
    const struct endpoint *manager = &courier->managers->endpoints[courier->manager];
    struct spool_batch *batch = &courier->batch;
    char query[128];

    if (!courier->is_announced && spool_announce(courier->spool, batch, manager->text, err) < 0)
        return -1;
    courier->is_announced = true;
    snprintf(query, sizeof(query), "client=%s&batch=%" PRId64 "&" DELAY_SENT_PARAM "=%" PRId64, batch->client,
             batch->number, clock_now());
    const struct call_request request = {
        .http = { "POST", "/v1/log", span_of(query), buffer_span(&batch->lines) },
        .only = manager,
        .kept = &courier->connection,
    };
    struct call *call = memory_require(call_open(courier->managers, &request, &courier->waiter, NULL));
    int64_t lost = read_answer(courier, call, err);
    if (lost >= 0 && call_status(call) == 200) /* only a finished answer leaves its connection */
        call_next(call, NO_DEADLINE, &(struct span){ 0 }, err);
    courier->is_in_doubt |= call_may_have_acted(call);
    call_close(call);
    if (lost < 0)
        hang_up(courier);
    if (lost < 0 && !courier->is_in_doubt && courier->managers->count > 1) {
        courier->manager = (courier->manager + 1) % courier->managers->count;
        courier->is_announced = false;
        spool_announce(courier->spool, batch, NULL, NULL);
    }
    return lost;
}

/* A manager that is no longer listed is given up. */
static void recall_doubt(struct courier *courier)
{
    courier->is_in_doubt = courier->is_announced = false;
    for (size_t i = 0; i < courier->managers->count; i++) {
        if (span_is(buffer_span(&courier->batch.manager), courier->managers->endpoints[i].text)) {
            courier->manager = i;
            courier->is_in_doubt = true;
        }
    }
}

static void rest(struct courier *courier, int64_t time)
{
    waiter_wait(&courier->waiter, NULL, clock_steady() + time, NULL);
}

/* A manager that has ended shows as input on the connection. */
static void keep_connection_briefly(struct courier *courier)
{
    int64_t deadline = clock_steady() + KEEP_TIME;

    if (!courier->connection)
        return;
    bool has_more = spool_await(courier->spool, deadline);
    struct pollfd state = { .fd = transport_poll(courier->connection).fd, .events = POLLIN };
    if (!has_more || poll(&state, 1, 0) != 0)
        hang_up(courier);
}

static void deliver(struct courier *courier)
{
    int64_t lost = 0, pause = LINGER / 2;
    struct cms_error err;

    recall_doubt(courier);
    while (buffer_len(&courier->batch.lines) && (lost = try_manager(courier, &err)) < 0) {
        if (courier->waiter.cancelled)
            return;
        outage_begin(&courier->outage, err.text);
        rest(courier, pause);
        pause = deadline_min(pause + pause / 2, LONGEST_PAUSE);
    }
    outage_end(&courier->outage);
    spool_finish(courier->spool, lost);
    if (buffer_len(&courier->batch.lines) < SMALL_BATCH)
        rest(courier, LINGER);
}

static void miss_file(struct courier *courier)
{
    int cause = courier->batch.errnum;
    struct cms_error err;

    cms_error_set(&err, cause, "cannot read batch %" PRId64 " of the spool: %s", courier->batch.number,
                  strerror(cause));
    outage_begin(&courier->outage, err.text);
    if (cause == ENOENT) /* somebody removed it, with at least one record */
        spool_finish(courier->spool, 1);
    else
        rest(courier, LONGEST_PAUSE);
}

static void *run(void *context)
{
    struct courier *courier = context;

    while (spool_take(courier->spool, &courier->batch)) {
        if (courier->batch.errnum)
            miss_file(courier);
        else
            deliver(courier);
        buffer_release(&courier->batch.lines);
        keep_connection_briefly(courier);
    }
    hang_up(courier);
    return NULL;
}

struct courier *courier_start(struct spool *spool, struct service *managers, struct cms_error *err)
{
    struct courier *courier = memory_alloc(1, sizeof(*courier));

    if (waiter_open(&courier->waiter, err) < 0) {
        free(courier);
        return NULL;
    }
    courier->spool = spool;
    courier->managers = managers;
    courier->outage.subject = "sending records";
    courier->thread = thread_start("courier", run, courier);
    return courier;
}

void courier_stop(struct courier *courier)
{
    int64_t deadline = clock_steady() + FAREWELL_TIME;

    if (!courier)
        return;
    while (spool_await(courier->spool, 0) && !outage_get(&courier->outage, NULL) && clock_steady() < deadline)
        rest(courier, FAREWELL_POLL);
    spool_interrupt(courier->spool);
    waiter_cancel(&courier->waiter);
    pthread_join(courier->thread, NULL);
    waiter_close(&courier->waiter);
    buffer_release(&courier->batch.manager);
    free(courier);
}

void courier_add_problems(struct courier *courier, json_t *problems)
{
    struct cms_error cause;

    if (outage_get(&courier->outage, &cause))
        report_add_problem(problems, "records wait in the spool", cause.text);
}
