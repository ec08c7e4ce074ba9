#include "stated/ledger/lease.h"

#include "common/clock.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/thread.h"

#include <assert.h>
#include <errno.h>

#define DURATION (5 * USEC_PER_SEC)
#define RENEW_INTERVAL (500 * USEC_PER_MSEC)
#define RESIGN_PATIENCE (500 * USEC_PER_MSEC)

enum {
    MAX_LEASES = 16
};

struct tenure {
    const char *name;
    int64_t fence;
    int64_t ends; /* on clock_steady(), no later than in the database */
};

struct leases {
    struct database *database;
    char *holder;
    pthread_t keeper;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    struct tenure tenures[MAX_LEASES];
    size_t count;
    bool resigning, resigned;
};

struct lease_row {
    const struct lease_claim *claim;
    int64_t fence;
    bool is_own, has_expired;
};

static void take_row(const struct span *columns, void *context)
{
    struct lease_row *row = context;

    row->fence = strtoll(columns[0].data, NULL, 10);
    row->is_own = span_is(columns[1], row->claim->holder);
    row->has_expired = span_is(columns[2], "1");
}

int64_t lease_take(struct database_connection *connection, const struct lease_claim *claim,
                   struct cms_error *err)
{
    const struct database_value name = DB_BYTES(span_of(claim->name)),
                                holder = DB_BYTES(span_of(claim->holder)),
                                duration = DB_NUMBER(claim->duration);
    struct lease_row row = { .claim = claim };
    int64_t rows =
        database_query(connection, "SELECT fence, holder, expires <= NOW(6) FROM lease WHERE name = ?",
                       DB_VALUES(name), take_row, &row, err);

    if (rows < 0 || (rows && !row.is_own && !row.has_expired))
        return rows < 0 ? -1 : 0;
    int64_t fence = row.is_own && row.fence == claim->fence ? row.fence : row.fence + 1;
    if (rows)
        rows = database_run(
            connection,
            "UPDATE lease SET fence = ?, holder = ?, expires = NOW(6) + INTERVAL ? MICROSECOND "
            "WHERE name = ? AND fence = ? AND (? OR expires <= NOW(6))",
            DB_VALUES(DB_NUMBER(fence), holder, duration, name, DB_NUMBER(row.fence), DB_NUMBER(row.is_own)),
            err);
    else
        rows =
            database_run(connection, "INSERT INTO lease VALUES (?, ?, 1, NOW(6) + INTERVAL ? MICROSECOND, 0)",
                         DB_VALUES(name, holder, duration), err);
    if (rows < 0)
        return errno == EEXIST ? 0 : -1;
    return rows ? fence : 0;
}

int lease_give_up(struct database_connection *connection, const char *name, int64_t fence,
                  struct cms_error *err)
{
    int64_t rows = database_run(connection, "UPDATE lease SET expires = NOW(6) WHERE name = ? AND fence = ?",
                                DB_VALUES(DB_BYTES(span_of(name)), DB_NUMBER(fence)), err);

    return rows < 0 ? -1 : 0;
}

int lease_check(struct database_connection *connection, const char *name, int64_t fence,
                struct cms_error *err)
{
    int64_t rows =
        database_run(connection, "UPDATE lease SET writes = writes + 1 WHERE name = ? AND fence = ?",
                     DB_VALUES(DB_BYTES(span_of(name)), DB_NUMBER(fence)), err);

    if (rows == 0)
        return cms_error_set(err, ESTALE, "the lease '%s' has passed to another holder", name);
    return rows < 0 ? -1 : 0;
}

/* Called with the lock held, which it lets go meanwhile. The ledger reports a database that is away. */
static void renew(struct leases *leases, struct tenure *tenure)
{
    const struct lease_claim claim = { tenure->name, leases->holder, tenure->fence, DURATION };
    int64_t asked = clock_steady();

    pthread_mutex_unlock(&leases->lock);
    struct database_connection *connection = database_acquire(leases->database, NULL);
    int64_t fence = connection ? lease_take(connection, &claim, NULL) : -1;
    database_release(connection);
    if (fence >= 0 && fence != claim.fence)
        report("%s the lease '%s'", fence ? "took" : "lost", claim.name);
    pthread_mutex_lock(&leases->lock);
    if (fence >= 0)
        *tenure = (struct tenure){ claim.name, fence, asked + DURATION };
}

static void give_all_up(struct leases *leases)
{
    struct database_connection *connection = database_acquire(leases->database, NULL);

    for (size_t i = 0; connection && i < leases->count; i++)
        if (leases->tenures[i].fence)
            lease_give_up(connection, leases->tenures[i].name, leases->tenures[i].fence, NULL);
    database_release(connection);
}

static void *keep(void *context)
{
    struct leases *leases = context;

    pthread_mutex_lock(&leases->lock);
    while (!leases->resigning) {
        for (size_t i = 0; i < leases->count && !leases->resigning; i++)
            renew(leases, &leases->tenures[i]);
        if (!leases->resigning)
            clock_wait(&leases->changed, &leases->lock, clock_steady() + RENEW_INTERVAL);
    }
    pthread_mutex_unlock(&leases->lock);
    give_all_up(leases);
    pthread_mutex_lock(&leases->lock);
    leases->resigned = true;
    pthread_cond_broadcast(&leases->changed);
    pthread_mutex_unlock(&leases->lock);
    return NULL;
}

struct leases *leases_start(struct database *database, const char *holder)
{
    struct leases *leases = memory_alloc(1, sizeof(*leases));

    leases->database = database;
    leases->holder = memory_copy_text(holder);
    pthread_mutex_init(&leases->lock, NULL);
    pthread_cond_init(&leases->changed, NULL);
    leases->keeper = thread_start("leases", keep, leases);
    return leases;
}

void leases_want(struct leases *leases, const char *name)
{
    pthread_mutex_lock(&leases->lock);
    assert(leases->count < MAX_LEASES);
    leases->tenures[leases->count++].name = name;
    pthread_cond_broadcast(&leases->changed);
    pthread_mutex_unlock(&leases->lock);
}

static int64_t live_fence(const struct leases *leases, const struct tenure *tenure)
{
    return !leases->resigning && clock_steady() < tenure->ends ? tenure->fence : 0;
}

int64_t leases_fence(struct leases *leases, const char *name)
{
    int64_t fence = 0;

    pthread_mutex_lock(&leases->lock);
    for (size_t i = 0; i < leases->count; i++)
        if (strcmp(leases->tenures[i].name, name) == 0)
            fence = live_fence(leases, &leases->tenures[i]);
    pthread_mutex_unlock(&leases->lock);
    return fence;
}

json_t *leases_status(struct leases *leases)
{
    json_t *names = memory_require(json_array());

    pthread_mutex_lock(&leases->lock);
    for (size_t i = 0; i < leases->count; i++)
        if (live_fence(leases, &leases->tenures[i]))
            json_array_append_new(names, json_string(leases->tenures[i].name));
    pthread_mutex_unlock(&leases->lock);
    return names;
}

void leases_resign(struct leases *leases)
{
    int64_t deadline = clock_steady() + RESIGN_PATIENCE;

    pthread_mutex_lock(&leases->lock);
    leases->resigning = true;
    pthread_cond_broadcast(&leases->changed);
    while (!leases->resigned && clock_wait(&leases->changed, &leases->lock, deadline) == 0)
        continue;
    pthread_mutex_unlock(&leases->lock);
}

void leases_stop(struct leases *leases)
{
    pthread_join(leases->keeper, NULL);
    pthread_cond_destroy(&leases->changed);
    pthread_mutex_destroy(&leases->lock);
    free(leases->holder);
    free(leases);
}
