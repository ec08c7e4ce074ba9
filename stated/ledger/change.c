/* change.c - the transaction of one change, and its retries. */
#include "stated/ledger/private.h"

#include "common/clock.h"
#include "stated/ledger/lease.h"

#include <errno.h>
#include <unistd.h>

#include <xxhash.h>

/* Long enough to queue behind another mirror's largest import. */
#define CONFLICT_PATIENCE (60 * USEC_PER_SEC)
#define MAX_CONFLICT_PAUSE (20 * USEC_PER_MSEC)

struct change {
    struct ledger *ledger;
    const struct change_plan *plan;
    struct database_connection *connection;
    struct ledger_position before;
    int64_t time;
    int64_t entry_count;
    int64_t outcome; /* the number to return */
    void *drafts[LEDGER_MAX_PARTS];
};

struct database_connection *change_connection(const struct change *change)
{
    return change->connection;
}

int64_t change_number(const struct change *change)
{
    return change->before.number + 1;
}

int64_t change_time(const struct change *change)
{
    return change->time;
}

const void *change_memory(const struct change *change, const struct ledger_part *part)
{
    return ledger_memory(change->ledger, part);
}

void **change_draft(struct change *change, const struct ledger_part *part)
{
    return &change->drafts[ledger_part_index(change->ledger, part)];
}

static int run(struct change *change, const char *sql, const struct database_value *values, size_t count,
               struct cms_error *err)
{
    return database_run(change->connection, sql, values, count, err) < 0 ? -1 : 0;
}

int change_log(struct change *change, const struct ledger_part *part, struct span entry,
               struct cms_error *err)
{
    int64_t place = change->entry_count++;

    return run(change, "INSERT INTO state_change VALUES (?, ?, ?, ?, ?)",
               DB_VALUES(DB_NUMBER(change_number(change)), DB_NUMBER(place), DB_NUMBER(change->before.stamp),
                         DB_BYTES(span_of(part->name)), DB_BYTES(entry)),
               err);
}

static void take_earlier_answer(const struct span *columns, void *context)
{
    struct change *change = context;

    change->outcome = strtoll(columns[0].data, NULL, 10);
    if (change->plan->answer)
        buffer_add_span(change->plan->answer, columns[1]);
}

/* Returns 1 if the request was made before. */
static int64_t find_request(struct change *change, struct cms_error *err)
{
    if (!change->plan->request.len)
        return 0;
    return database_query(change->connection, "SELECT change_number, answer FROM state_request WHERE id = ?",
                          DB_VALUES(DB_BYTES(change->plan->request)), take_earlier_answer, change, err);
}

static int save_request(struct change *change, struct cms_error *err)
{
    const struct change_plan *plan = change->plan;
    struct span answer = plan->answer ? buffer_span(plan->answer) : span_of("");

    if (!plan->request.len)
        return 0;
    if (run(change,
            "DELETE FROM state_request WHERE made < NOW(6) - INTERVAL 1 DAY ORDER BY made, id LIMIT 100",
            NULL, 0, err) < 0)
        return -1;
    return run(change, "INSERT INTO state_request VALUES (?, NOW(6), ?, ?)",
               DB_VALUES(DB_BYTES(plan->request), DB_NUMBER(change->outcome), DB_BYTES(answer)), err);
}

static int finish_drafts(struct change *change, struct cms_error *err)
{
    for (size_t i = 0; i < change->ledger->part_count; i++) {
        const struct ledger_part *part = change->ledger->parts[i];
        if (change->drafts[i] && part->finish && part->finish(change, change->drafts[i], err) < 0)
            return -1;
    }
    return 0;
}

static void discard_drafts(struct change *change)
{
    int saved_errno = errno;

    for (size_t i = 0; i < change->ledger->part_count; i++)
        if (change->drafts[i] && change->ledger->parts[i]->discard)
            change->ledger->parts[i]->discard(change->drafts[i]);
    errno = saved_errno;
}

/* The row is written even if no number is taken: Galera orders only transactions that write it. */
static int raise_counter(struct change *change, struct cms_error *err)
{
    const int64_t seed[] = { change->before.stamp, change->time, clock_steady() };

    change->outcome = change->before.number + (change->entry_count > 0);
    if (!change->entry_count)
        return run(change, "UPDATE state_counter SET writes = writes + 1 WHERE id = 1", NULL, 0, err);
    if (run(change, "UPDATE state_counter SET change_number = ?, stamp = ? WHERE id = 1",
            DB_VALUES(DB_NUMBER(change->outcome), DB_NUMBER(XXH3_64bits(seed, sizeof(seed)) >> 1)), err) < 0)
        return -1;
    return run(change, "DELETE FROM state_change WHERE change_number <= ?",
               DB_VALUES(DB_NUMBER(change->outcome - change->ledger->keep_changes)), err);
}

/* With the counter locked and updating held. The lease comes last, so a long change lets it be renewed. */
static int make(struct change *change, struct cms_error *err)
{
    const struct change_plan *plan = change->plan;

    if (ledger_replay(change->ledger, change->connection, change->before, err) < 0)
        return -1;
    int64_t repeated = find_request(change, err);
    if (repeated != 0)
        return repeated < 0 ? -1 : 0;
    change->time = clock_now();
    bool built = plan->build(change, plan->context, err) == 0 && finish_drafts(change, err) == 0;
    discard_drafts(change);
    if (!built || raise_counter(change, err) < 0 || save_request(change, err) < 0 ||
        (plan->lease && lease_check(change->connection, plan->lease, plan->fence, err) < 0))
        return -1;
    if (run(change, "COMMIT", NULL, 0, err) < 0)
        return errno == ENOTCONN
                   ? cms_error_set(err, errno, "the change may or may not be made: %s", err->text)
                   : -1;
    /* The change stands even if this fails; the next check then applies it. */
    if (change->entry_count)
        ledger_catch_up(change->ledger, change->connection, NULL);
    return 0;
}

static int64_t attempt(struct ledger *ledger, const struct change_plan *plan, struct cms_error *err)
{
    struct change change = { ledger, plan, .connection = database_acquire(ledger->database, err) };
    int result = -1;

    if (plan->answer)
        buffer_clear(plan->answer);
    if (change.connection && run(&change, "START TRANSACTION", NULL, 0, err) == 0 &&
        ledger_read_counter(change.connection, " FOR UPDATE", &change.before, err) == 0) {
        pthread_mutex_lock(&ledger->updating);
        result = make(&change, err);
        pthread_mutex_unlock(&ledger->updating);
    }
    database_release(change.connection);
    return result < 0 ? -1 : change.outcome;
}

/* Changes that queue behind one that hangs give up, rather than each wait out its own timeout. */
static int await_turn(struct ledger *ledger, struct cms_error *err)
{
    struct cms_error cause;
    struct timespec limit;

    for (;;) {
        /* ThreadSanitizer does not see pthread_mutex_clocklock(). A step of the clock only moves a look. */
        clock_gettime(CLOCK_REALTIME, &limit);
        limit.tv_sec++;
        if (pthread_mutex_timedlock(&ledger->changing, &limit) == 0)
            return 0;
        if (outage_get(&ledger->outage, &cause))
            return cms_error_set(err, ENOTCONN, "%s", cause.text);
    }
}

int64_t ledger_change(struct ledger *ledger, const struct change_plan *plan, struct cms_error *err)
{
    int64_t deadline = clock_steady() + CONFLICT_PATIENCE, number;
    struct cms_error cause;

    if (await_turn(ledger, err) < 0)
        return -1;
    while ((number = attempt(ledger, plan, &cause)) < 0 && (errno == EAGAIN || errno == EBUSY) &&
           clock_steady() < deadline)
        usleep((useconds_t)(clock_steady() % MAX_CONFLICT_PAUSE));
    pthread_mutex_unlock(&ledger->changing);
    return number < 0 ? cms_error_set(err, errno, "%s", cause.text) : number;
}
