/* database_hosts.c - which of the listed servers a new connection goes to.
 * A daemon stays with one for as long as it works: writers on different Galera nodes conflict. */
#include "server/database_private.h"

#include <errno.h>

#define SHOW_SETTINGS "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('wsrep_on', 'read_only')"
#define SHOW_NODE                                                                                            \
    "SHOW GLOBAL STATUS WHERE Variable_name IN ('wsrep_provider_name', 'wsrep_ready', 'wsrep_local_state')"
/* Each statement first waits for what the other nodes had committed, as if there were one server. */
#define GALERA_SESSION "SET SESSION wsrep_sync_wait = 7, wsrep_retry_autocommit = 10"

struct health {
    bool replicates, is_read_only, has_provider, is_ready, is_synced;
};

static void take_health(const struct span *columns, void *context)
{
    struct health *health = context;
    bool is_on = span_is(columns[1], "ON");

    health->replicates |= span_is(columns[0], "wsrep_on") && is_on;
    health->is_read_only |= span_is(columns[0], "read_only") && !span_is(columns[1], "OFF");
    health->has_provider |=
        span_is(columns[0], "wsrep_provider_name") && columns[1].len && !span_is(columns[1], "none");
    health->is_ready |= span_is(columns[0], "wsrep_ready") && is_on;
    health->is_synced |= span_is(columns[0], "wsrep_local_state") && span_is(columns[1], "4");
}

static int refuse(const struct database_connection *connection, const char *cause, struct cms_error *err)
{
    return cms_error_set(err, ENOTCONN, "cannot use the database: %s (%s)", cause, connection->host->address);
}

int database_check_host(struct database_connection *connection, struct cms_error *err)
{
    struct health health = { 0 };

    if (database_query(connection, SHOW_SETTINGS, NULL, 0, take_health, &health, err) < 0 ||
        (health.replicates && database_query(connection, SHOW_NODE, NULL, 0, take_health, &health, err) < 0))
        return -1;
    /* Among several it is a replica, which may be far behind. */
    if (health.is_read_only && connection->database->host_count > 1)
        return refuse(connection, "the server is read-only", err);
    if (!health.has_provider)
        return 0;
    if (!health.is_ready)
        return refuse(connection, DATABASE_NOT_READY, err);
    connection->is_galera = true;
    connection->may_lag = !health.is_synced;
    return database_run(connection, GALERA_SESSION, NULL, 0, err) < 0 ? -1 : 0;
}

void database_leave_host(const struct database_connection *connection)
{
    struct database *database = connection->database;
    size_t index = (size_t)(connection->host - database->hosts);

    atomic_compare_exchange_strong(&database->current, &index, (index + 1) % database->host_count);
}

static struct database_connection *keep_better(struct database_connection *earlier,
                                               struct database_connection *later)
{
    bool is_better = !earlier || !later->may_lag;

    if (earlier)
        database_disconnect(is_better ? earlier : later);
    return is_better ? later : earlier;
}

struct database_connection *database_connect_any(struct database *database, struct cms_error *err)
{
    struct database_connection *chosen = NULL;
    struct cms_error cause, told = { "" };
    size_t first = database->current, told_index = SIZE_MAX;
    int errnum = ENOTCONN;

    for (size_t i = 0; i < database->host_count && (!chosen || chosen->may_lag); i++) {
        size_t index = (first + i) % database->host_count;
        struct database_connection *connection = database_connect(database, &database->hosts[index], &cause);
        /* A refusal tells more than an absence. Otherwise the cause stays the same from try to try. */
        if (!connection && errnum == ENOTCONN && (errno != ENOTCONN || index < told_index)) {
            errnum = errno;
            told = cause;
            told_index = index;
        }
        if (connection)
            chosen = keep_better(chosen, connection);
    }
    if (chosen)
        database->current = (size_t)(chosen->host - database->hosts);
    else
        cms_error_set(err, errnum, "%s%s", told.text,
                      database->host_count > 1 ? "; no other host works either" : "");
    return chosen;
}

bool database_is_worth_retrying(const struct database *database, int errnum)
{
    return errnum == EAGAIN ||
           (errnum == ENOTCONN && database->host_count > 1 && !database->shut_down.raised);
}

const char *database_address(const struct database *database)
{
    return database->hosts[database->current].address;
}
