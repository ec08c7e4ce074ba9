#include "triggers/daemon/node_feed.h"

#include "common/clock.h"
#include "lib/handle.h"
#include "server/memory.h"
#include "server/thread.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define RETRY_PAUSE (200 * USEC_PER_MSEC)
#define READING_INTERVAL USEC_PER_SEC
/* How long records wait: for new nodes, and after a start, when the database may be starting too. */
#define NEW_NODES_PATIENCE (2 * USEC_PER_SEC)
#define KNOWN_NODES_PATIENCE (120 * USEC_PER_SEC)

enum {
    LOOK_MS = 100
};

struct node_feed {
    struct triggerd *daemon;
    struct cms *cms; /* its own, so that the last change that it has seen is that of the last answer */
    struct waiter waiter;
    pthread_t thread;
    struct outage outage;
    bool is_started, expects_nodes;
    int64_t awaited_until; /* on clock_steady(), or 0 */
};

struct node_feed *node_feed_create(struct triggerd *daemon, struct cms_error *err)
{
    struct node_feed *feed = memory_alloc(1, sizeof(*feed));

    feed->daemon = daemon;
    feed->outage.subject = "following the nodes";
    if ((feed->cms = cms_open(daemon->settings->config_path, err)) && waiter_open(&feed->waiter, err) == 0)
        return feed;
    cms_close(feed->cms);
    free(feed);
    return NULL;
}

void node_feed_destroy(struct node_feed *feed)
{
    if (!feed)
        return;
    waiter_close(&feed->waiter);
    cms_close(feed->cms);
    free(feed);
}

static int next_event(struct node_feed *feed, struct cms_stream *stream, struct cms_error *err)
{
    if (feed->waiter.cancelled)
        return cms_error_set(err, ECANCELED, "stopping");
    return stream ? cms_stream_next(stream, LOOK_MS, err) : CMS_FAILED;
}

static struct node_list *install(struct node_feed *feed, struct node_list *list)
{
    struct triggerd *daemon = feed->daemon;

    pthread_mutex_lock(&daemon->lock);
    struct node_list *old = nodes_replace(daemon->nodes, list);
    nodes_reach(daemon->nodes, feed->cms->mirrors.seen_change);
    engine_use_inventory(daemon->engine, nodes_inventory(daemon->nodes));
    feed->expects_nodes = inventory_count(nodes_inventory(daemon->nodes)) > 0;
    feed->awaited_until = 0;
    pthread_cond_broadcast(&daemon->moved);
    pthread_mutex_unlock(&daemon->lock);
    return old;
}

static int read_all(struct node_feed *feed, struct cms_error *err)
{
    struct cms_stream *answer = cms_nodes(feed->cms, NULL, err);
    struct node_list *list = node_list_create();
    int event;

    while ((event = next_event(feed, answer, err)) > 0)
        if (event == CMS_ROW)
            node_list_add(list, cms_stream_row(answer));
    cms_stream_close(answer);
    node_list_destroy(event == CMS_END ? install(feed, list) : list);
    return event;
}

/* Returns false if the change is about a new node. */
static bool apply(struct node_feed *feed, struct cms_stream *watch, bool has_row)
{
    struct triggerd *daemon = feed->daemon;

    pthread_mutex_lock(&daemon->lock);
    bool is_known = !has_row || nodes_apply(daemon->nodes, cms_stream_row(watch));
    if (is_known)
        nodes_reach(daemon->nodes, strtoll(cms_stream_cursor(watch), NULL, 10));
    else
        feed->awaited_until = clock_steady() + NEW_NODES_PATIENCE;
    pthread_mutex_unlock(&daemon->lock);
    return is_known;
}

/* Returns 0 when the inventory is to be read again. Attributes may change all the time, so not at each. */
static int watch_changes(struct node_feed *feed, struct cms_error *err)
{
    int64_t next_reading = clock_steady() + READING_INTERVAL;
    bool is_outdated = false;
    char cursor[24];
    int event;

    snprintf(cursor, sizeof(cursor), "%" PRId64, (int64_t)feed->cms->mirrors.seen_change);
    struct cms_stream *watch = cms_watch(feed->cms, NULL, cursor, err);
    while ((event = next_event(feed, watch, err)) > 0 && event != CMS_WARNING &&
           apply(feed, watch, event == CMS_ROW)) {
        is_outdated |=
            event == CMS_ROW && span_is(span_of(cms_row_text(cms_stream_row(watch), "kind")), "inventory");
        if (is_outdated && clock_steady() >= next_reading)
            break;
    }
    cms_stream_close(watch);
    return event == CMS_ROW || event == CMS_TIMEOUT ? 0 : -1;
}

static void note_failure(struct node_feed *feed, const char *cause)
{
    struct triggerd *daemon = feed->daemon;

    outage_begin(&feed->outage, cause);
    /* A database that was restored from a backup may never reach the changes seen so far. */
    feed->cms->mirrors.seen_change = 0;
    daemon->cms->mirrors.seen_change = 0;
    pthread_mutex_lock(&daemon->lock);
    if (!feed->expects_nodes)
        feed->awaited_until = 0;
    pthread_cond_broadcast(&daemon->moved);
    pthread_mutex_unlock(&daemon->lock);
}

static void *run(void *context)
{
    struct node_feed *feed = context;
    struct cms_error err;

    while (!feed->waiter.cancelled) {
        int result = read_all(feed, &err);
        if (result < 0 && !feed->waiter.cancelled)
            note_failure(feed, err.text);
        else if (result == 0)
            outage_end(&feed->outage);
        if (result < 0)
            waiter_wait(&feed->waiter, NULL, clock_steady() + RETRY_PAUSE, NULL);
        else if (watch_changes(feed, &err) < 0)
            waiter_wait(&feed->waiter, NULL, clock_steady() + READING_INTERVAL, NULL);
    }
    return NULL;
}

void node_feed_start(struct node_feed *feed)
{
    feed->awaited_until = clock_steady() + (feed->expects_nodes ? KNOWN_NODES_PATIENCE : NEW_NODES_PATIENCE);
    feed->thread = thread_start("nodes", run, feed);
    feed->is_started = true;
}

void node_feed_stop(struct node_feed *feed)
{
    waiter_cancel(&feed->waiter);
    if (feed->is_started)
        pthread_join(feed->thread, NULL);
}

bool node_feed_expects_nodes(const struct node_feed *feed)
{
    return feed->expects_nodes;
}

void node_feed_expect_nodes(struct node_feed *feed)
{
    feed->expects_nodes = true;
}

bool node_feed_is_awaited(const struct node_feed *feed)
{
    return feed->awaited_until && clock_steady() < feed->awaited_until;
}

const struct outage *node_feed_outage(const struct node_feed *feed)
{
    return &feed->outage;
}
