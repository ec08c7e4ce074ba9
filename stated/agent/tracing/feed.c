#include "stated/agent/tracing/feed.h"

#include "common/clock.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/thread.h"
#include "stated/agent/tracing/customs.h"

#include <sys/param.h>
#include <syslog.h>

#define PAUSE_MIN USEC_PER_SEC
#define PAUSE_MAX (60 * USEC_PER_SEC)
#define FOR_EVER (36500 * USEC_PER_DAY)
/* A run that has lasted this long counts as working. */
#define PROOF (5 * USEC_PER_SEC)
/* Summaries come in lumps, so the budget can be saved up for this long, or for two intervals. */
#define BURST (10 * USEC_PER_SEC)

struct feed {
    struct child_order order;
    struct customs customs;
    struct outage outage;
    pthread_t thread;
    atomic_bool is_started;
    int64_t began; /* the present run */
    atomic_bool cancelled;
    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    bool is_ending, has_ended;
};

/* Releases the lines. */
static void spool_lines(struct feed *feed, struct buffer *lines)
{
    const struct spool_addition addition = { .lines = buffer_span(lines), .is_users = true };
    struct cms_error err;

    if (addition.lines.len && spool_add(feed->customs.spool, &addition, &err) < 0)
        feed->customs.dropped += feed->customs.carried;
    feed->customs.carried = 0;
    buffer_release(lines);
}

static void take_output(struct buffer *output, void *context)
{
    struct feed *feed = context;
    struct span text = buffer_span(output);
    const char *end = text.len ? memrchr(text.data, '\n', text.len) : NULL;
    struct buffer cleared = { 0 };

    if (clock_steady() - feed->began >= PROOF)
        outage_end(&feed->outage);
    text.len = end ? (size_t)(end + 1 - text.data) : 0;
    customs_clear(&feed->customs, text, clock_steady(), &cleared);
    buffer_consume(output, text.len);
    spool_lines(feed, &cleared);
}

/* No later output may come that would take the count along. */
static void tell_last_drops(struct feed *feed)
{
    struct buffer cleared = { 0 };

    customs_tell_drops(&feed->customs, clock_steady(), &cleared);
    spool_lines(feed, &cleared);
}

/* Only the first failure of a series enters the log. */
static void tell_failure(struct feed *feed, const char *cause)
{
    struct record record = RECORD_INIT;
    struct buffer message = { 0 };

    buffer_printf(&message, "%s have stopped: %s", feed->outage.subject, cause);
    record.source = SOURCE_TRACE;
    record.priority = LOG_DAEMON | LOG_WARNING;
    record.program = span_of("cms-agent");
    record.type = span_of("trace.failed");
    record.message = buffer_span(&message);
    if (!outage_get(&feed->outage, NULL))
        spool_add_record(feed->customs.spool, &record);
    outage_begin(&feed->outage, cause);
    buffer_release(&message);
}

static void *supervise(void *context)
{
    struct feed *feed = context;
    const struct subprocess how = {
        .timeout = FOR_EVER, .cancelled = &feed->cancelled, .take_output = take_output, .context = feed
    };
    struct cms_error err;
    int64_t pause = PAUSE_MIN;

    for (bool is_ending = false; !is_ending; pause = MIN(2 * pause, PAUSE_MAX)) {
        feed->began = clock_steady();
        if (child_run(&feed->order, how, NULL, &err) < 0 && !feed->cancelled)
            tell_failure(feed, err.text);
        tell_last_drops(feed);
        pause = clock_steady() - feed->began >= PAUSE_MAX ? PAUSE_MIN : pause;
        int64_t deadline = clock_steady() + pause;
        pthread_mutex_lock(&feed->lock);
        while (!feed->is_ending && clock_wait(&feed->changed, &feed->lock, deadline) == 0)
            continue;
        is_ending = feed->has_ended = feed->is_ending;
        pthread_cond_broadcast(&feed->changed);
        pthread_mutex_unlock(&feed->lock);
    }
    return NULL;
}

struct feed *feed_create(const struct child_order *order, const char *subject, struct spool *spool, int root)
{
    struct feed *feed = memory_alloc(1, sizeof(*feed));
    int64_t bandwidth = order->settings->bandwidth;

    feed->order = *order;
    feed->outage.subject = subject;
    feed->customs =
        (struct customs){ .spool = spool,
                          .root = root,
                          .bandwidth = bandwidth,
                          .burst = MAX(BURST, 2 * order->settings->interval) / USEC_PER_SEC * bandwidth };
    pthread_mutex_init(&feed->lock, NULL);
    pthread_cond_init(&feed->changed, NULL);
    return feed;
}

void feed_destroy(struct feed *feed)
{
    feed_stop(feed, 0);
    customs_release(&feed->customs);
    pthread_cond_destroy(&feed->changed);
    pthread_mutex_destroy(&feed->lock);
    free(feed);
}

void feed_start(struct feed *feed)
{
    if (feed->is_started)
        return;
    outage_end(&feed->outage);
    feed->is_started = true;
    feed->is_ending = feed->has_ended = false;
    feed->cancelled = false;
    feed->thread = thread_start("trace feed", supervise, feed);
}

bool feed_stop(struct feed *feed, int64_t patience)
{
    int64_t deadline = clock_steady() + patience;

    if (!feed->is_started)
        return false;
    pthread_mutex_lock(&feed->lock);
    feed->is_ending = true;
    pthread_cond_broadcast(&feed->changed);
    while (!feed->has_ended && clock_wait(&feed->changed, &feed->lock, deadline) == 0)
        continue;
    pthread_mutex_unlock(&feed->lock);
    feed->cancelled = true;
    pthread_join(feed->thread, NULL);
    feed->is_started = false;
    return true;
}

void feed_add_problems(const struct feed *feed, json_t *problems)
{
    struct cms_error cause;

    if (feed->is_started && outage_get(&feed->outage, &cause))
        report_add_problem(problems, feed->outage.subject, cause.text);
}
