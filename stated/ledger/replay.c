/* replay.c - brings the memory up to date, from the change log or else from the tables.
 * Everything is fetched before readers are locked out, so a database that hangs never holds them up. */
#include "stated/ledger/private.h"

#include "server/memory.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>

enum {
    MAX_FETCHED_BYTES = 64 << 20, /* past this, loading the tables is cheaper */
    TRIM_AFTER_BYTES = 4 << 20,
};

struct entry {
    size_t part, len;
    char *bytes;
};

struct fetched {
    const struct ledger *ledger;
    int64_t reached; /* the number of the last change seen */
    bool unusable;
    struct entry *entries;
    size_t count, capacity, bytes;
};

static void take_counter(const struct span *columns, void *context)
{
    *(struct ledger_position *)context =
        (struct ledger_position){ strtoll(columns[0].data, NULL, 10), strtoll(columns[1].data, NULL, 10) };
}

int ledger_read_counter(struct database_connection *connection, const char *suffix,
                        struct ledger_position *position, struct cms_error *err)
{
    char sql[100];

    snprintf(sql, sizeof(sql), "SELECT change_number, stamp FROM state_counter WHERE id = 1%s", suffix);
    int64_t rows = database_query(connection, sql, NULL, 0, take_counter, position, err);
    if (rows == 0)
        return cms_error_set(err, EIO, "the table state_counter has lost its row");
    return rows < 0 ? -1 : 0;
}

/* With memory_lock held, so that no reader sees a number that ledger_number() has yet to reach. */
static void move_to(struct ledger *ledger, struct ledger_position position)
{
    ledger->position = position;
    pthread_mutex_lock(&ledger->lock);
    ledger->shown = position;
    pthread_cond_broadcast(&ledger->progressed);
    pthread_mutex_unlock(&ledger->lock);
}

static int load(struct ledger *ledger, struct database_connection *connection, struct ledger_position target,
                struct cms_error *err)
{
    void *memories[LEDGER_MAX_PARTS] = { 0 };
    size_t loaded = 0;

    while (loaded < ledger->part_count && (memories[loaded] = ledger->parts[loaded]->load(connection, err)))
        loaded++;
    int saved_errno = errno;
    if (loaded == ledger->part_count) {
        pthread_rwlock_wrlock(&ledger->memory_lock);
        for (size_t i = 0; i < loaded; i++) {
            void *old = ledger->memories[i];
            ledger->memories[i] = memories[i];
            memories[i] = old;
        }
        ledger->loads++;
        move_to(ledger, target);
        pthread_rwlock_unlock(&ledger->memory_lock);
    }
    for (size_t i = 0; i < loaded; i++)
        if (memories[i])
            ledger->parts[i]->destroy(memories[i]);
    malloc_trim(0);
    errno = saved_errno;
    return loaded == ledger->part_count ? 0 : -1;
}

static void take_entry(const struct span *columns, void *context)
{
    struct fetched *fetched = context;
    const struct ledger *ledger = fetched->ledger;
    int64_t number = strtoll(columns[0].data, NULL, 10);
    size_t part = 0;

    /* The log is pruned from its old end, so if it joins on to our position it is whole. */
    if (fetched->reached == ledger->position.number)
        fetched->unusable |= number != ledger->position.number + 1 ||
                             strtoll(columns[1].data, NULL, 10) != ledger->position.stamp;
    fetched->reached = number;
    fetched->bytes += columns[3].len;
    fetched->unusable |= fetched->bytes > MAX_FETCHED_BYTES;
    while (part < ledger->part_count && !span_is(columns[2], ledger->parts[part]->name))
        part++;
    if (fetched->unusable || part == ledger->part_count) /* a newer mirror may have more parts */
        return;
    fetched->entries =
        memory_grow(fetched->entries, fetched->count, &fetched->capacity, sizeof(struct entry));
    fetched->entries[fetched->count++] =
        (struct entry){ part, columns[3].len,
                        memcpy(memory_alloc(columns[3].len + 1, 1), columns[3].data, columns[3].len) };
}

static void apply(struct ledger *ledger, struct fetched *fetched, struct ledger_position target)
{
    pthread_rwlock_wrlock(&ledger->memory_lock);
    for (size_t i = 0; i < fetched->count; i++) {
        struct entry *entry = &fetched->entries[i];
        ledger->parts[entry->part]->apply(ledger->memories[entry->part], span_make(entry->bytes, entry->len));
        free(entry->bytes);
    }
    fetched->count = 0;
    for (size_t i = 0; i < ledger->part_count; i++)
        if (ledger->parts[i]->settle)
            ledger->parts[i]->settle(ledger->memories[i]);
    move_to(ledger, target);
    pthread_rwlock_unlock(&ledger->memory_lock);
}

/* Returns 0 if the log does not lead from our position to the target. */
static int follow_log(struct ledger *ledger, struct database_connection *connection,
                      struct ledger_position target, struct cms_error *err)
{
    struct fetched fetched = { .ledger = ledger, .reached = ledger->position.number };
    int64_t rows = database_query(connection,
                                  "SELECT change_number, previous_stamp, part, entry FROM state_change "
                                  "WHERE change_number > ? ORDER BY change_number, place",
                                  DB_VALUES(DB_NUMBER(ledger->position.number)), take_entry, &fetched, err);
    bool leads_there = rows > 0 && !fetched.unusable && fetched.reached == target.number;

    if (leads_there)
        apply(ledger, &fetched, target);
    for (size_t i = 0; i < fetched.count; i++)
        free(fetched.entries[i].bytes);
    free(fetched.entries);
    if (rows >= 0 && fetched.bytes > TRIM_AFTER_BYTES)
        malloc_trim(0);
    return rows < 0 ? -1 : leads_there;
}

int ledger_replay(struct ledger *ledger, struct database_connection *connection,
                  struct ledger_position target, struct cms_error *err)
{
    const struct ledger_position own = ledger->position;

    if (own.number == target.number && own.stamp == target.stamp)
        return 0;
    if (own.number >= 0) {
        int followed = follow_log(ledger, connection, target, err);
        if (followed != 0)
            return followed < 0 ? -1 : 0;
        report("the change log does not lead from change %lld to %lld; loading the tables",
               (long long)own.number, (long long)target.number);
    }
    return load(ledger, connection, target, err);
}

int ledger_catch_up(struct ledger *ledger, struct database_connection *connection, struct cms_error *err)
{
    struct ledger_position target;

    if (database_run(connection, "START TRANSACTION READ ONLY", NULL, 0, err) < 0 ||
        ledger_read_counter(connection, "", &target, err) < 0 ||
        ledger_replay(ledger, connection, target, err) < 0)
        return -1;
    return database_run(connection, "COMMIT", NULL, 0, err) < 0 ? -1 : 0;
}
