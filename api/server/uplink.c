#include "server/uplink.h"

#include "common/clock.h"
#include "lib/delivery.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/switchboard.h"
#include "server/switchboard_report.h"
#include "server/thread.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define COMPLAIN_AFTER (5 * USEC_PER_SEC)
#define LEAST_CLOCK_STEP (100 * USEC_PER_MSEC)
#define LEAST_INTERVAL (100 * USEC_PER_MSEC)

struct uplink {
    struct uplink_plan plan;
    struct service service; /* a copy, since its timeout grows by each wait */
    char id[DELIVERY_ID_SIZE];
    pthread_t thread;
    struct outage outage;

    /* The thread's own. */
    size_t endpoint;
    struct transport *connection;
    uint64_t position; /* in the queue, of what has been answered */
    int64_t cursor;
    struct uplink_news news;
    struct buffer body;
    int64_t failing_since, pause;

    pthread_mutex_t lock; /* for the rest, and for cancelling or resetting the waiter */
    struct waiter waiter;
    bool is_hurried, is_held, is_stopping;
};

/* As NTP does it, from the times at which the request and its answer left and arrived. */
static void take_clock(struct uplink_news *news, const json_t *line, int64_t sent)
{
    int64_t up = json_whole(line, "arrived") - sent, down = clock_now() - json_whole(line, "left");
    int64_t offset = (down - up) / 2, step = llabs(offset - news->clock_offset), round_trip = up + down;

    /* A round trip below zero means that a clock was stepped meanwhile. */
    if (round_trip >= 0 && step > LEAST_CLOCK_STEP && step > round_trip &&
        step > llabs(news->clock_offset) / 10)
        news->clock_offset = llabs(offset) > LEAST_CLOCK_STEP ? offset : 0;
}

static bool is_task(const json_t *line)
{
    return json_text(line, "node") && json_text(line, "task") && json_text(line, "agent") &&
           json_text(line, "kind");
}

/* Returns whether it was the last. */
static bool take_line(struct uplink *uplink, struct span text, int64_t sent)
{
    json_t *line = json_loadb(text.data, text.len, 0, NULL);
    int64_t interval = json_whole(line, "interval_ms") * USEC_PER_MSEC;
    bool is_last = interval >= LEAST_INTERVAL;

    if (is_last) {
        uplink->cursor = json_whole(line, "cursor");
        uplink->news.interval = interval;
        take_clock(&uplink->news, line, sent);
    } else if (is_task(line)) {
        uplink->plan.on_task(uplink->plan.context, line);
    }
    json_decref(line);
    return is_last;
}

static int exchange(struct uplink *uplink, int64_t wait, struct cms_error *err)
{
    const struct endpoint *endpoint = &uplink->service.endpoints[uplink->endpoint];
    int64_t sent = clock_now();
    enum cms_event event;
    bool is_whole = false;
    char query[128];

    snprintf(query, sizeof(query), "from=%s&wait=%" PRId64 "&after=%" PRId64, uplink->id,
             wait / USEC_PER_MSEC, uplink->cursor);
    const struct call_request request = {
        .http = { "POST", AGENTS_PATH, span_of(query), buffer_span(&uplink->body) },
        .only = endpoint,
        .kept = &uplink->connection,
    };
    uplink->service.timeout = uplink->plan.service->timeout + wait;
    struct call *call = memory_require(call_open(&uplink->service, &request, &uplink->waiter, NULL));
    for (struct span line; (event = call_next(call, NO_DEADLINE, &line, err)) > CMS_END;)
        is_whole = event == CMS_ROW && take_line(uplink, line, sent);
    call_close(call);
    if (event == CMS_END && !is_whole)
        return cms_error_set(err, EPROTO, "%s at %s does not answer heartbeats", uplink->service.title,
                             endpoint->text);
    return event == CMS_END ? 0 : -1;
}

/* Returns the wait that is left. */
static int64_t allow_hurry(struct uplink *uplink, int64_t wait)
{
    pthread_mutex_lock(&uplink->lock);
    uplink->is_held = wait && !uplink->is_hurried;
    wait = uplink->is_held ? wait : 0;
    pthread_mutex_unlock(&uplink->lock);
    return wait;
}

/* Returns whether the report was cut short on purpose. */
static bool end_hurry(struct uplink *uplink)
{
    pthread_mutex_lock(&uplink->lock);
    bool was_cancelled = uplink->waiter.cancelled;
    uplink->is_held = uplink->is_hurried = false;
    if (!uplink->is_stopping)
        waiter_reset(&uplink->waiter);
    pthread_mutex_unlock(&uplink->lock);
    return was_cancelled;
}

/* Whoever answers next may be another daemon, or have lost its memory. */
static void start_over(struct uplink *uplink, const char *cause)
{
    int64_t now = clock_steady();

    transport_close(uplink->connection);
    uplink->connection = NULL;
    uplink->position = 0;
    uplink->cursor = 0;
    if (!uplink->plan.only)
        uplink->endpoint = (uplink->endpoint + 1) % uplink->service.count;
    if (!uplink->failing_since)
        uplink->failing_since = now;
    /* A site without agents need not hear of them. */
    if (now - uplink->failing_since > COMPLAIN_AFTER && uplink_queue_is_used(uplink->plan.queue))
        outage_begin(&uplink->outage, cause);
    /* The clock's last digits keep a cluster's agents from all coming back at once. */
    uplink->pause = waiter_back_off(uplink->pause);
    waiter_wait(&uplink->waiter, NULL, now + uplink->pause / 2 + now * 7919 % uplink->pause, NULL);
}

static void report_once(struct uplink *uplink)
{
    int64_t wait = uplink->plan.prepare(uplink->plan.context, &uplink->news);
    uint64_t position = uplink->position;
    struct cms_error err;

    /* A new connection is tried with no wait; and with no backlog, which is costly to gather in vain. */
    buffer_clear(&uplink->body);
    if (uplink->failing_since || uplink_queue_read(uplink->plan.queue, &position, &uplink->body))
        wait = 0;
    int result = exchange(uplink, allow_hurry(uplink, wait), &err);
    if (end_hurry(uplink) && result < 0)
        return;
    if (result < 0) {
        start_over(uplink, err.text);
        return;
    }
    uplink->position = position;
    uplink->failing_since = uplink->pause = 0;
    outage_end(&uplink->outage);
}

static void *run(void *context)
{
    struct uplink *uplink = context;

    while (!uplink->waiter.cancelled)
        report_once(uplink);
    return NULL;
}

struct uplink *uplink_start(const struct uplink_plan *plan, struct cms_error *err)
{
    struct uplink *uplink = memory_alloc(1, sizeof(*uplink));

    if (delivery_draw_id(uplink->id, err) < 0 || waiter_open(&uplink->waiter, err) < 0) {
        free(uplink);
        return NULL;
    }
    uplink->plan = *plan;
    uplink->service = *plan->service;
    uplink->endpoint = plan->only ? (size_t)(plan->only - plan->service->endpoints) : 0;
    uplink->outage.subject = "sending heartbeats";
    pthread_mutex_init(&uplink->lock, NULL);
    uplink->thread = thread_start("uplink", run, uplink);
    return uplink;
}

void uplink_stop(struct uplink *uplink)
{
    if (!uplink)
        return;
    pthread_mutex_lock(&uplink->lock);
    uplink->is_stopping = true;
    waiter_cancel(&uplink->waiter);
    pthread_mutex_unlock(&uplink->lock);
    pthread_join(uplink->thread, NULL);
    transport_close(uplink->connection);
    waiter_close(&uplink->waiter);
    buffer_release(&uplink->body);
    pthread_mutex_destroy(&uplink->lock);
    free(uplink);
}

void uplink_hurry(struct uplink *uplink)
{
    pthread_mutex_lock(&uplink->lock);
    uplink->is_hurried = true;
    if (uplink->is_held)
        waiter_cancel(&uplink->waiter);
    pthread_mutex_unlock(&uplink->lock);
}

bool uplink_is_failing(struct uplink *uplink, struct cms_error *cause)
{
    return outage_get(&uplink->outage, cause) != 0;
}
