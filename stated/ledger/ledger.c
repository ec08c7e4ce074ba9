/* ledger.c - the thread that checks the counter, and the readers that share its checks. */
#include "stated/ledger/private.h"

#include "common/clock.h"
#include "server/memory.h"
#include "server/thread.h"

#include <assert.h>
#include <errno.h>

#define CHECK_INTERVAL (50 * USEC_PER_MSEC)
#define RETRY_INTERVAL (200 * USEC_PER_MSEC)
#define ANSWER_PATIENCE (250 * USEC_PER_MSEC)
/* A database that has just answered gets longer: a large import takes a moment to apply. */
#define REPLAY_PATIENCE (5 * USEC_PER_SEC)
#define LOCK_STEP (5 * USEC_PER_MSEC)

size_t ledger_part_index(const struct ledger *ledger, const struct ledger_part *part)
{
    size_t index = 0;

    while (index < ledger->part_count && ledger->parts[index] != part)
        index++;
    assert(index < ledger->part_count);
    return index;
}

static struct ledger_position shown_position(struct ledger *ledger)
{
    pthread_mutex_lock(&ledger->lock);
    struct ledger_position position = ledger->shown;
    pthread_mutex_unlock(&ledger->lock);
    return position;
}

/* One of this mirror's own changes may hold the lock for long, having caught up for us: false then. */
static bool lock_for_update(struct ledger *ledger, int64_t own_number, int64_t target_number)
{
    while (pthread_mutex_trylock(&ledger->updating) != 0) {
        int64_t number = ledger_await(ledger, own_number, clock_steady() + LOCK_STEP);
        if (number != own_number && number >= target_number)
            return false;
        own_number = number;
    }
    return true;
}

static int check_on(struct ledger *ledger, struct database_connection *connection, struct cms_error *err)
{
    struct ledger_position own = shown_position(ledger), target;

    if (ledger_read_counter(connection, "", &target, err) < 0)
        return -1;
    if (own.number == target.number && own.stamp == target.stamp)
        return 0;
    pthread_mutex_lock(&ledger->lock);
    ledger->patience_ends = clock_steady() + REPLAY_PATIENCE;
    pthread_mutex_unlock(&ledger->lock);
    if (!lock_for_update(ledger, own.number, target.number))
        return 0;
    int result = ledger_catch_up(ledger, connection, err);
    pthread_mutex_unlock(&ledger->updating);
    return result;
}

static bool check(struct ledger *ledger)
{
    struct cms_error err;
    struct database_connection *connection = database_acquire(ledger->database, &err);
    bool current = connection && check_on(ledger, connection, &err) == 0;

    database_release(connection);
    pthread_mutex_lock(&ledger->lock);
    bool stopping = ledger->stopping;
    pthread_mutex_unlock(&ledger->lock);
    if (current)
        outage_end(&ledger->outage);
    else if (!stopping)
        outage_begin(&ledger->outage, err.text);
    return current;
}

static void *follow(void *context)
{
    struct ledger *ledger = context;
    bool hangs = false;

    pthread_mutex_lock(&ledger->lock);
    while (!ledger->stopping) {
        int64_t began = clock_steady();
        ledger->checks_begun++;
        ledger->patience_ends = hangs ? began : began + ANSWER_PATIENCE;
        pthread_mutex_unlock(&ledger->lock);
        bool current = check(ledger);
        hangs = !current && clock_steady() - began > ANSWER_PATIENCE;
        int64_t next = clock_steady() + (current ? CHECK_INTERVAL : RETRY_INTERVAL);
        pthread_mutex_lock(&ledger->lock);
        ledger->checks_ended++;
        ledger->patience_ends = hangs ? began : 0;
        pthread_cond_broadcast(&ledger->progressed);
        while (!ledger->stopping && ledger->checks_wanted <= ledger->checks_begun &&
               clock_wait(&ledger->check_wanted, &ledger->lock, next) == 0)
            continue;
    }
    pthread_mutex_unlock(&ledger->lock);
    return NULL;
}

/* A check that is already running may have read the counter before the caller's last change. */
static bool await_next_check(struct ledger *ledger)
{
    pthread_mutex_lock(&ledger->lock);
    uint64_t wanted = ledger->checks_wanted = ledger->checks_begun + 1;
    pthread_cond_signal(&ledger->check_wanted);
    while (ledger->checks_ended < wanted && !ledger->stopping) {
        int64_t now = clock_steady();
        if (ledger->patience_ends && now >= ledger->patience_ends)
            break;
        clock_wait(&ledger->progressed, &ledger->lock,
                   ledger->patience_ends ? ledger->patience_ends : now + ANSWER_PATIENCE);
    }
    bool ended = ledger->checks_ended >= wanted;
    pthread_mutex_unlock(&ledger->lock);
    return ended;
}

int ledger_refresh(struct ledger *ledger, struct cms_error *err)
{
    bool ended = await_next_check(ledger);
    struct cms_error cause;

    if (outage_get(&ledger->outage, &cause))
        return cms_error_set(err, ENOTCONN, "%s", cause.text);
    return ended ? 0 : cms_error_set(err, ENOTCONN, "the database is slow to answer");
}

int64_t ledger_number(struct ledger *ledger)
{
    return shown_position(ledger).number;
}

int64_t ledger_await(struct ledger *ledger, int64_t after, int64_t deadline)
{
    pthread_mutex_lock(&ledger->lock);
    while (ledger->shown.number <= after && clock_wait(&ledger->progressed, &ledger->lock, deadline) == 0)
        continue;
    int64_t number = ledger->shown.number;
    pthread_mutex_unlock(&ledger->lock);
    return number;
}

int64_t ledger_lock(struct ledger *ledger)
{
    pthread_rwlock_rdlock(&ledger->memory_lock);
    return ledger->position.number;
}

void ledger_unlock(struct ledger *ledger)
{
    pthread_rwlock_unlock(&ledger->memory_lock);
}

const void *ledger_memory(const struct ledger *ledger, const struct ledger_part *part)
{
    return ledger->memories[ledger_part_index(ledger, part)];
}

void ledger_add_status(struct ledger *ledger, json_t *status, json_t *problems)
{
    struct cms_error cause;
    bool stale = ledger_refresh(ledger, &cause) < 0;
    int64_t number = ledger_number(ledger);

    if (number >= 0)
        json_object_set_new(status, "change", json_integer(number));
    json_object_set_new(status, "stale", json_boolean(stale));
    json_object_set_new(status, "loads", json_integer(ledger->loads));
    if (stale)
        report_add_problem(problems,
                           number < 0 ? "the state is not loaded yet" : "the state may be out of date",
                           cause.text);
}

struct ledger *ledger_start(struct database *database, const struct ledger_part *const *parts,
                            size_t part_count, int64_t keep_changes)
{
    struct ledger *ledger = memory_alloc(1, sizeof(*ledger));

    assert(part_count <= LEDGER_MAX_PARTS);
    *ledger = (struct ledger){
        .database = database,
        .parts = parts,
        .part_count = part_count,
        .keep_changes = keep_changes,
        .changing = PTHREAD_MUTEX_INITIALIZER,
        .updating = PTHREAD_MUTEX_INITIALIZER,
        .memory_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP, /* or readers starve the changes */
        .position.number = -1,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .check_wanted = PTHREAD_COND_INITIALIZER,
        .progressed = PTHREAD_COND_INITIALIZER,
        .shown.number = -1,
        .outage.subject = "database",
    };
    ledger->follower = thread_start("ledger", follow, ledger);
    return ledger;
}

void ledger_stop(struct ledger *ledger)
{
    pthread_mutex_lock(&ledger->lock);
    ledger->stopping = true;
    pthread_cond_signal(&ledger->check_wanted);
    pthread_mutex_unlock(&ledger->lock);
    pthread_join(ledger->follower, NULL);
    for (size_t i = 0; i < ledger->part_count; i++)
        if (ledger->memories[i])
            ledger->parts[i]->destroy(ledger->memories[i]);
    free(ledger);
}
