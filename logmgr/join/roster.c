#include "logmgr/join/roster.h"

#include "common/clock.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/thread.h"

#define POLL_INTERVAL (250 * USEC_PER_MSEC)
#define SELECT_VERSION "SELECT inventory_change FROM state_counter"

struct roster_keeper {
    struct database *database;
    pthread_t thread;
    pthread_mutex_t loading;
    atomic_llong version; /* of current */
    atomic_bool is_away;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t wake;
    struct roster *current;
    bool stopping;
};

static struct roster *roster_create(void)
{
    struct roster *roster = memory_alloc(1, sizeof(*roster));

    roster->inventory = memory_require(inventory_create());
    roster->references = 1;
    return roster;
}

void roster_release(struct roster *roster)
{
    if (roster && --roster->references == 0) {
        inventory_destroy(roster->inventory);
        free(roster);
    }
}

static void add_node(const struct span *columns, void *inventory)
{
    struct node_names names = { .name = columns[0],
                                .cname = columns[1],
                                .nid = columns[2].data ? strtoll(columns[2].data, NULL, 10) : -1,
                                .aliases = columns[3],
                                .cabinet = columns[4],
                                .chassis = columns[5],
                                .slot = columns[6] };
    struct cms_error err;

    if (inventory_add(inventory, &names, &err) < 0)
        report_limited("inventory: %s", err.text);
}

/* The version is read first, so a change in between only causes one more load. */
static int load(struct roster_keeper *keeper, struct database_connection *connection, int64_t version)
{
    struct roster *roster = roster_create();
    struct cms_error err;
    int64_t count = database_query(
        connection, "SELECT name, cname, nid, aliases, cabinet, chassis, slot FROM node ORDER BY id", NULL, 0,
        add_node, roster->inventory, &err);

    if (count >= 0) {
        struct roster *loaded = roster;
        pthread_mutex_lock(&keeper->lock);
        roster = keeper->current;
        keeper->current = loaded;
        keeper->version = loaded->version = version;
        pthread_mutex_unlock(&keeper->lock);
    }
    roster_release(roster);
    return count < 0 ? -1 : 0;
}

static void refresh(struct roster_keeper *keeper)
{
    struct cms_error err;
    struct database_connection *connection = database_acquire(keeper->database, &err);
    int64_t version = 0;
    int result = connection ? database_query_number(connection, SELECT_VERSION, NULL, 0, &version, &err) : -1;

    if (result >= 0 && version != keeper->version) {
        pthread_mutex_lock(&keeper->loading);
        if (version != keeper->version)
            result = load(keeper, connection, version);
        pthread_mutex_unlock(&keeper->loading);
    }
    database_release(connection);
    keeper->is_away = result < 0;
}

static void *run_keeper(void *context)
{
    struct roster_keeper *keeper = context;

    for (bool stopping = false; !stopping;) {
        refresh(keeper);
        pthread_mutex_lock(&keeper->lock);
        if (!keeper->stopping)
            clock_wait(&keeper->wake, &keeper->lock, clock_steady() + POLL_INTERVAL);
        stopping = keeper->stopping;
        pthread_mutex_unlock(&keeper->lock);
    }
    return NULL;
}

struct roster_keeper *roster_keeper_start(struct database *database)
{
    struct roster_keeper *keeper = memory_alloc(1, sizeof(*keeper));

    keeper->database = database;
    keeper->current = roster_create();
    pthread_mutex_init(&keeper->loading, NULL);
    pthread_mutex_init(&keeper->lock, NULL);
    pthread_cond_init(&keeper->wake, NULL);
    keeper->is_away = !database;
    if (database)
        keeper->thread = thread_start("roster", run_keeper, keeper);
    return keeper;
}

void roster_keeper_stop(struct roster_keeper *keeper)
{
    pthread_mutex_lock(&keeper->lock);
    keeper->stopping = true;
    pthread_cond_signal(&keeper->wake);
    pthread_mutex_unlock(&keeper->lock);
    if (keeper->database)
        pthread_join(keeper->thread, NULL);
    roster_release(keeper->current);
    free(keeper);
}

struct roster *roster_acquire(struct roster_keeper *keeper, bool must_be_current)
{
    if (must_be_current && keeper->database)
        refresh(keeper);
    pthread_mutex_lock(&keeper->lock);
    struct roster *roster = keeper->current;
    roster->references++;
    pthread_mutex_unlock(&keeper->lock);
    return roster;
}

bool roster_is_outdated(struct roster_keeper *keeper, const struct roster *roster)
{
    return keeper->version != roster->version;
}

bool roster_database_is_away(struct roster_keeper *keeper)
{
    return keeper->is_away;
}

struct span roster_name(const struct roster *roster, struct span host)
{
    int node = inventory_find(roster->inventory, host);

    return node < 0 ? host : inventory_names(roster->inventory, (size_t)node).name;
}

void roster_label(const struct roster *roster, struct record *record)
{
    int node = inventory_find(roster->inventory, record->host);

    if (node >= 0) {
        struct node_names names = inventory_names(roster->inventory, (size_t)node);
        record->host = names.name;
        record->cname = names.cname;
    }
}
