/* database_wait.c - waiting for the server, and saying why a wait or a call failed.
 * We wait in the library's place. Its own timeouts cannot change on a live connection, and closing its socket
 * from another thread would race with the library closing it. */
#include "server/database_private.h"

#include "common/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <errmsg.h>
#include <mysqld_error.h>

enum {
    MYSQL_IDLE_DISCONNECT = 4031
};

static const struct {
    unsigned code;
    int errnum;
} errnums[] = {
    { ER_LOCK_WAIT_TIMEOUT, EBUSY },
    /* Another daemon has just made the same change to the partitions. */
    { ER_PARTITION_DOES_NOT_EXIST, EBUSY },
    { ER_SAME_NAME_PARTITION, EBUSY },
    { ER_LOCK_DEADLOCK, EAGAIN },
    { ER_DUP_ENTRY, EEXIST },
    { ER_DUP_KEY, EEXIST },
    { ER_BAD_NULL_ERROR, EDOM },
    { ER_DATA_OUT_OF_RANGE, EDOM },
    { ER_DATA_TOO_LONG, EDOM },
    { ER_INVALID_CHARACTER_STRING, EDOM },
    { ER_TRUNCATED_WRONG_VALUE, EDOM },
    { ER_TRUNCATED_WRONG_VALUE_FOR_FIELD, EDOM },
    { ER_WARN_DATA_OUT_OF_RANGE, EDOM },
    { WARN_DATA_TRUNCATED, EDOM },
    { ER_CON_COUNT_ERROR, ENOTCONN },
    { ER_SERVER_SHUTDOWN, ENOTCONN },
    { ER_CONNECTION_KILLED, ENOTCONN },
    { ER_UNKNOWN_COM_ERROR, ENOTCONN }, /* a Galera node that is not ready */
    { ER_NET_READ_ERROR, ENOTCONN },
    { ER_NET_READ_INTERRUPTED, ENOTCONN },
    { ER_NET_ERROR_ON_WRITE, ENOTCONN },
    { ER_NET_WRITE_INTERRUPTED, ENOTCONN },
};

static _Thread_local struct database_connection *entered;

int database_alarm_init(struct database_alarm *alarm, struct cms_error *err)
{
    alarm->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return alarm->fd < 0 ? cms_error_set(err, errno, "cannot prepare for the database: %m") : 0;
}

void database_alarm_raise(struct database_alarm *alarm)
{
    if (!atomic_exchange(&alarm->raised, true))
        eventfd_write(alarm->fd, 1);
}

void database_alarm_release(struct database_alarm *alarm)
{
    if (alarm->fd >= 0)
        close(alarm->fd);
}

bool database_is_interrupted(const struct database_connection *connection)
{
    return connection->interrupted.raised || connection->database->shut_down.raised;
}

int database_wait(my_socket fd, my_bool for_reading, int ignored_timeout)
{
    struct database_connection *connection = entered;
    struct pollfd watched[] = {
        { .fd = fd, .events = for_reading ? POLLIN : POLLOUT },
        { .fd = connection->interrupted.fd, .events = POLLIN },
        { .fd = connection->database->shut_down.fd, .events = POLLIN },
    };
    int timeout_ms = connection->timeout < 0 ? -1 : (int)(connection->timeout / USEC_PER_MSEC);

    (void)ignored_timeout;
    if (connection->broken)
        timeout_ms = 0;
    int ready = TEMP_FAILURE_RETRY(poll(watched, ARRAY_SIZE(watched), timeout_ms));
    if (ready > 0 && !database_is_interrupted(connection))
        return 1;
    connection->timed_out |= ready == 0 && !connection->broken;
    connection->broken = true;
    errno = ETIMEDOUT;
    return 0;
}

int database_enter(struct database_connection *connection, struct cms_error *err)
{
    entered = connection;
    if (connection->broken || database_is_interrupted(connection))
        return database_fail(connection, CR_SERVER_GONE_ERROR, "the connection was lost", err);
    return 0;
}

static int find_errnum(const struct database_connection *connection, unsigned code)
{
    if (connection->broken || (code >= CR_MIN_ERROR && code <= CR_MAX_ERROR) ||
        (code == MYSQL_IDLE_DISCONNECT && !connection->is_mariadb))
        return ENOTCONN;
    /* The node lost the majority while it replicated, so the others may have committed. */
    if (code == ER_ERROR_DURING_COMMIT && connection->is_galera)
        return ENOTCONN;
    /* The server has become a replica. */
    if (code == ER_OPTION_PREVENTS_STATEMENT && connection->database->host_count > 1)
        return ENOTCONN;
    for (size_t i = 0; i < ARRAY_SIZE(errnums); i++)
        if (errnums[i].code == code)
            return errnums[i].errnum;
    return EIO;
}

int database_fail(struct database_connection *connection, unsigned code, const char *text,
                  struct cms_error *err)
{
    int errnum = find_errnum(connection, code);
    bool is_news = !connection->broken || connection->timed_out;

    connection->last_error = code;
    connection->broken |= errnum == ENOTCONN || code == ER_NET_PACKET_TOO_LARGE;
    if (errnum == ENOTCONN && database_is_interrupted(connection))
        return cms_error_set(err, ENOTCONN, "the work in the database was interrupted");
    if (errnum == ENOTCONN && is_news)
        database_leave_host(connection);
    if (code == ER_UNKNOWN_COM_ERROR && connection->is_galera)
        text = DATABASE_NOT_READY;
    if (connection->timed_out)
        return cms_error_set(err, ENOTCONN, "the database has not answered for %" PRId64 " s (%s)",
                             connection->database->settings.timeout / USEC_PER_SEC,
                             connection->host->address);
    if (errnum == ENOTCONN)
        return cms_error_set(err, ENOTCONN, "cannot reach the database: %s (%s)", text,
                             connection->host->address);
    return cms_error_set(err, errnum, "the database says: %s", text);
}

int database_fail_last(struct database_connection *connection, struct cms_error *err)
{
    return database_fail(connection, mysql_errno(connection->mysql), mysql_error(connection->mysql), err);
}
