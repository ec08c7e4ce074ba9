#include "logmgr/store/upkeep.h"

#include "common/clock.h"
#include "logmgr/store/block_table.h"
#include "logmgr/store/merge_plan.h"
#include "logmgr/store/merger.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/thread.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <unistd.h>

#define PASS_INTERVAL USEC_PER_SEC
#define RECONNECT_INTERVAL (200 * USEC_PER_MSEC)
/* Readers keep a partition from being changed. That is routine, until it has lasted this long. */
#define BUSY_PATIENCE (600 * USEC_PER_SEC)
#define REBUILD_PATIENCE (30 * USEC_PER_SEC)
#define REBUILD_PAUSE (100 * USEC_PER_MSEC)
/* By then the last blocks of a day are merged. */
#define TRIM_DELAY (60 * USEC_PER_SEC)
/* Each try reads the whole partition. */
#define TRIM_RETRY_INTERVAL (20 * USEC_PER_SEC)

enum {
    COMPACT_TRIES = 3 /* a Galera node may leave meanwhile */
};

struct upkeep {
    struct database *database;
    pthread_t thread;
    atomic_bool stopping;
    struct outage outage;
    int64_t busy_since;

    pthread_mutex_t working; /* held for a pass or a compaction, and so for the merger */
    struct merger *merger;
    int64_t trimmed_day, trim_not_before;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t wake;
    struct store_settings settings;
    struct upkeep_status status;
};

static bool is_stopping(const void *context)
{
    const struct upkeep *upkeep = context;

    return upkeep->stopping;
}

static int tend_partitions(struct upkeep *upkeep, struct database_connection *connection,
                           const struct store_settings *settings, struct cms_error *err)
{
    int64_t now = clock_now();
    /* Dropping comes first: on a full disk it is what lets the rest succeed. */
    int dropped = partitions_expire(connection, now, settings->retention_age, settings->retention_size, err);

    if (dropped > 0)
        report("retention dropped %d daily partition%s", dropped, dropped == 1 ? "" : "s");
    if (dropped >= 0 && partitions_prepare(connection, now, err) == 0) {
        upkeep->busy_since = 0;
        return 0;
    }
    if (errno != EBUSY)
        return -1;
    upkeep->busy_since = upkeep->busy_since ? upkeep->busy_since : clock_steady();
    if (clock_steady() - upkeep->busy_since < BUSY_PATIENCE)
        return 0;
    return cms_error_set(err, EBUSY,
                         "a long query or open transaction keeps partitions from being made or dropped");
}

static int publish(struct upkeep *upkeep, struct database_connection *connection, struct cms_error *err)
{
    struct partitions_summary summary;

    if (partitions_summarize(connection, clock_now(), &summary, err) < 0)
        return -1;
    pthread_mutex_lock(&upkeep->lock);
    upkeep->status.partitions = summary;
    pthread_mutex_unlock(&upkeep->lock);
    return 0;
}

static int merge_blocks(struct upkeep *upkeep, struct database_connection *connection, bool everything,
                        struct cancel cancel, struct cms_error *err)
{
    int64_t waiting = merger_run(upkeep->merger, connection, everything, cancel, err);

    if (waiting < 0)
        return -1;
    pthread_mutex_lock(&upkeep->lock);
    upkeep->status.unmerged_blocks = waiting;
    pthread_mutex_unlock(&upkeep->lock);
    return 0;
}

static int64_t last_finished_day(int64_t now)
{
    return (now - TRIM_DELAY) / USEC_PER_DAY - 1;
}

/* Merging leaves free pages behind, which no later block will fill once the day is over. */
static int trim_yesterday(struct upkeep *upkeep, struct database_connection *connection,
                          struct cms_error *err)
{
    int64_t now = clock_now(), yesterday = last_finished_day(now);

    if (yesterday == upkeep->trimmed_day || clock_steady() < upkeep->trim_not_before)
        return 0;
    int result = partitions_trim(connection, yesterday, now, err);
    if (result < 0 && errno == EBUSY) {
        upkeep->trim_not_before = clock_steady() + TRIM_RETRY_INTERVAL;
        return 0;
    }
    if (result == 0 || errno != ENOTCONN)
        upkeep->trimmed_day = yesterday;
    return result;
}

static int merge_and_trim(struct upkeep *upkeep, struct database_connection *connection,
                          struct cms_error *err)
{
    if (merge_blocks(upkeep, connection, false, (struct cancel){ is_stopping, upkeep }, err) < 0)
        return -1;
    return trim_yesterday(upkeep, connection, err);
}

static void set_connected(struct upkeep *upkeep, bool connected, bool schema_too_new)
{
    pthread_mutex_lock(&upkeep->lock);
    upkeep->status.connected = connected;
    upkeep->status.schema_too_new = schema_too_new;
    pthread_mutex_unlock(&upkeep->lock);
}

/* Returns whether the database answered. */
static bool run_pass(struct upkeep *upkeep, const struct store_settings *settings)
{
    struct cms_error err;
    struct database_connection *connection = database_acquire(upkeep->database, &err);
    bool schema_too_new = !connection && errno == EPROTO;
    int result = connection ? tend_partitions(upkeep, connection, settings, &err) : -1;
    bool connected = connection && (result == 0 || errno != ENOTCONN);

    if (connected) {
        set_connected(upkeep, true, false);
        if ((settings->merge && merge_and_trim(upkeep, connection, &err) < 0) ||
            publish(upkeep, connection, &err) < 0) {
            connected = errno != ENOTCONN;
            result = -1;
        }
    }
    database_release(connection);
    if (result == 0)
        outage_end(&upkeep->outage);
    else if (!upkeep->stopping)
        outage_begin(&upkeep->outage, err.text);
    set_connected(upkeep, connected, schema_too_new);
    return connected;
}

static void *run_upkeep(void *context)
{
    struct upkeep *upkeep = context;

    pthread_mutex_lock(&upkeep->lock);
    while (!upkeep->stopping) {
        struct store_settings settings = upkeep->settings;
        pthread_mutex_unlock(&upkeep->lock);
        pthread_mutex_lock(&upkeep->working);
        bool connected = run_pass(upkeep, &settings);
        pthread_mutex_unlock(&upkeep->working);
        pthread_mutex_lock(&upkeep->lock);
        if (!upkeep->stopping)
            clock_wait(&upkeep->wake, &upkeep->lock,
                       clock_steady() + (connected ? PASS_INTERVAL : RECONNECT_INTERVAL));
    }
    pthread_mutex_unlock(&upkeep->lock);
    return NULL;
}

struct upkeep *upkeep_start(struct database *database, const struct store_settings *settings)
{
    struct upkeep *upkeep = memory_alloc(1, sizeof(*upkeep));

    upkeep->database = database;
    upkeep->settings = *settings;
    upkeep->outage.subject = "database";
    upkeep->outage.is_event = true;
    upkeep->merger = merger_create();
    pthread_mutex_init(&upkeep->working, NULL);
    pthread_mutex_init(&upkeep->lock, NULL);
    pthread_cond_init(&upkeep->wake, NULL);
    upkeep->thread = thread_start("upkeep", run_upkeep, upkeep);
    return upkeep;
}

void upkeep_reload(struct upkeep *upkeep, const struct store_settings *settings)
{
    pthread_mutex_lock(&upkeep->lock);
    upkeep->settings = *settings;
    pthread_cond_signal(&upkeep->wake);
    pthread_mutex_unlock(&upkeep->lock);
}

void upkeep_ask_to_stop(struct upkeep *upkeep)
{
    pthread_mutex_lock(&upkeep->lock);
    upkeep->stopping = true;
    pthread_cond_signal(&upkeep->wake);
    pthread_mutex_unlock(&upkeep->lock);
}

void upkeep_stop(struct upkeep *upkeep)
{
    pthread_join(upkeep->thread, NULL);
    merger_destroy(upkeep->merger);
    free(upkeep);
}

void upkeep_get_status(struct upkeep *upkeep, struct upkeep_status *status)
{
    pthread_mutex_lock(&upkeep->lock);
    *status = upkeep->status;
    pthread_mutex_unlock(&upkeep->lock);
    status->failing_since = outage_get(&upkeep->outage, &status->cause);
}

static int rebuild_day(struct database_connection *connection, int64_t day, struct cancel cancel,
                       struct cms_error *err)
{
    int64_t deadline = clock_steady() + REBUILD_PATIENCE;

    while (!cancel.is_set(cancel.context)) {
        if (partitions_rebuild(connection, day, err) == 0)
            return 0;
        if (errno != EBUSY)
            return -1;
        if (clock_steady() > deadline)
            return cms_error_set(
                err, EBUSY,
                "the blocks are merged, but a long query keeps their space from being given back");
        usleep(REBUILD_PAUSE);
    }
    return cms_error_set(err, ECANCELED, "interrupted");
}

static int measure(struct upkeep *upkeep, struct database_connection *connection, struct catalogue *catalogue,
                   int64_t *bytes, struct cms_error *err)
{
    struct upkeep_status status;

    if (block_table_list_from(connection, 0, catalogue, err) < 0 || publish(upkeep, connection, err) < 0)
        return -1;
    upkeep_get_status(upkeep, &status);
    *bytes = status.partitions.bytes;
    return 0;
}

static json_t *compact(struct upkeep *upkeep, struct database_connection *connection, struct cancel cancel,
                       struct cms_error *err)
{
    struct catalogue before = { 0 }, after = { 0 };
    int64_t bytes_before, bytes_after;
    json_t *figures = NULL;

    if (measure(upkeep, connection, &before, &bytes_before, err) < 0 ||
        merge_blocks(upkeep, connection, true, cancel, err) < 0)
        goto done;
    merge_plan_sort(before.blocks, before.count);
    for (size_t i = 0; i < before.count; i++)
        if ((i == 0 || before.blocks[i].day != before.blocks[i - 1].day) &&
            rebuild_day(connection, before.blocks[i].day, cancel, err) < 0)
            goto done;
    upkeep->trimmed_day = last_finished_day(clock_now());
    if (measure(upkeep, connection, &after, &bytes_after, err) == 0)
        figures = memory_require(json_pack("{sI sI sI sI}", "blocks_before", (json_int_t)before.count,
                                           "blocks_after", (json_int_t)after.count, "bytes_before",
                                           (json_int_t)bytes_before, "bytes_after", (json_int_t)bytes_after));
done:
    catalogue_release(&before);
    catalogue_release(&after);
    return figures;
}

json_t *upkeep_compact(struct upkeep *upkeep, struct cancel cancel, struct cms_error *err)
{
    json_t *figures = NULL;

    pthread_mutex_lock(&upkeep->working);
    for (int tries = 0; !figures && tries < COMPACT_TRIES; tries++) {
        struct database_connection *connection = database_acquire(upkeep->database, err);
        figures = connection ? compact(upkeep, connection, cancel, err) : NULL;
        database_release(connection);
        if (!figures && (!connection || !database_is_worth_retrying(upkeep->database, errno)))
            break;
    }
    pthread_mutex_unlock(&upkeep->working);
    return figures;
}
