/* database_connect.c - makes one connection, and its session the same whatever the server's defaults are. */
#include "server/database_private.h"

#include "common/clock.h"
#include "common/database_refusal.h"
#include "server/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/un.h>
#include <unistd.h>

#include <mysqld_error.h>

/* The idle and write timeouts outlast a search, which holds its snapshot for up to ten minutes. */
#define SESSION                                                                                              \
    "SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', time_zone = '+00:00', "              \
    "autocommit = 1, completion_type = 'NO_CHAIN', sql_safe_updates = 0, sql_big_selects = 1, "              \
    "sql_select_limit = 18446744073709551615, wait_timeout = 1200, net_write_timeout = 1200, "               \
    "lock_wait_timeout = ?, innodb_lock_wait_timeout = ?, "
/* A writer that vanished must not keep its rows locked for long. */
#define MARIADB_SESSION                                                                                      \
    SESSION "max_statement_time = 0, idle_transaction_timeout = 0, idle_readonly_transaction_timeout = 0, "  \
            "idle_write_transaction_timeout = 60"
#define MYSQL_SESSION SESSION "max_execution_time = 0, information_schema_stats_expiry = 0"

int64_t database_lock_timeout(const struct database *database)
{
    return MAX(database->settings.timeout / USEC_PER_SEC / 2, 1);
}

static int set_options(MYSQL *mysql, const struct database_settings *settings)
{
    const unsigned seconds = (unsigned)(settings->timeout / USEC_PER_SEC), off = 0;
    const unsigned protocol = settings->host_count ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET;
    const my_bool tls = settings->tls;
    const struct {
        enum mysql_option option;
        const void *value;
    } options[] = {
        { MYSQL_OPT_PROTOCOL, &protocol },
        { MYSQL_SET_CHARSET_NAME, "utf8mb4" },
        { MYSQL_OPT_LOCAL_INFILE, &off },
        { MYSQL_OPT_CONNECT_TIMEOUT, &seconds },
        { MYSQL_OPT_READ_TIMEOUT, &seconds },
        { MYSQL_OPT_WRITE_TIMEOUT, &seconds },
        { MYSQL_OPT_SSL_ENFORCE, &tls },
        /* Only this one checks the name, and refuses a server that offers no TLS. */
        { MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &tls },
        { MYSQL_OPT_SSL_CA, settings->ca_file },
        { MYSQL_OPT_SSL_CERT, settings->cert_file },
        { MYSQL_OPT_SSL_KEY, settings->key_file },
    };

    for (size_t i = 0; i < ARRAY_SIZE(options); i++)
        if (options[i].value && mysql_optionsv(mysql, options[i].option, options[i].value) != 0)
            return -1;
    return mysql_optionsv(mysql, MARIADB_OPT_IO_WAIT, database_wait) != 0 ? -1 : 0;
}

static int explain_refusal(struct database_connection *connection, struct cms_error *err)
{
    const struct database_host *tcp = connection->host->tcp;

    database_fail_last(connection, err);
    return tcp ? database_refusal_explain(&connection->database->settings, tcp, err) : -1;
}

static int log_in_at(struct database_connection *connection, const char *socket, struct cms_error *err)
{
    const struct database_settings *settings = &connection->database->settings;
    const struct database_host *tcp = connection->host->tcp;
    char *password = NULL;

    /* Read each time, so that a changed password needs no restart. */
    if (settings->password_file && !(password = config_read_secret(settings->password_file, err)))
        return -1;
    bool connected = set_options(connection->mysql, settings) == 0 &&
                     mysql_real_connect(connection->mysql, tcp ? tcp->name : NULL, settings->user,
                                        password ? password : "", NULL, tcp ? (unsigned)tcp->port : 0, socket,
                                        CLIENT_FOUND_ROWS);
    if (password)
        explicit_bzero(password, strlen(password));
    free(password);
    return connected ? 0 : explain_refusal(connection, err);
}

static int log_in(struct database_connection *connection, struct cms_error *err)
{
    const char *socket = connection->database->settings.socket;
    char short_path[sizeof(((struct sockaddr_un *)NULL)->sun_path)];

    if (!socket)
        return log_in_at(connection, NULL, err);
    /* Any path is short by way of a descriptor. */
    int fd = open(socket, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return cms_error_set(err, ENOTCONN, "cannot reach the database: %m (%s)", socket);
    snprintf(short_path, sizeof(short_path), "/proc/self/fd/%d", fd);
    int result = log_in_at(connection, strlen(socket) < sizeof(short_path) ? socket : short_path, err);
    int saved_errno = errno;
    close(fd);
    errno = saved_errno;
    return result;
}

static void tune_socket(struct database_connection *connection)
{
    const int fd = mysql_get_socket(connection->mysql), probe_seconds = 10, probes = 3;

    /* TLS would otherwise wait inside read(), where nothing can interrupt it. */
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    if (!connection->host->tcp)
        return;
    /* These end a wait without a timeout if the server's machine is gone. */
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &probe_seconds, sizeof(probe_seconds));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &probe_seconds, sizeof(probe_seconds));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPCNT, &probes, sizeof(probes));
}

static int set_session(struct database_connection *connection, struct cms_error *err)
{
    int64_t seconds = database_lock_timeout(connection->database);

    connection->is_mariadb = mariadb_connection(connection->mysql);
    if (database_run(connection, connection->is_mariadb ? MARIADB_SESSION : MYSQL_SESSION,
                     DB_VALUES(DB_NUMBER(seconds), DB_NUMBER(seconds)), err) < 0 ||
        database_run(connection, "SET NAMES utf8mb4", NULL, 0, err) < 0 ||
        database_run(connection, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ", NULL, 0, err) < 0)
        return -1;
    return 0;
}

static int create_database(struct database_connection *connection, const char *name, struct cms_error *err)
{
    struct buffer sql = { 0 };

    buffer_add_text(&sql, "CREATE DATABASE IF NOT EXISTS `");
    for (const char *c = name; *c; c++)
        buffer_add(&sql, *c == '`' ? "``" : c, *c == '`' ? 2 : 1);
    buffer_add_text(&sql, "` CHARACTER SET utf8mb4");
    int64_t result = database_run(connection, buffer_text(&sql), NULL, 0, err);
    buffer_release(&sql);
    return result < 0 ? -1 : 0;
}

static int select_database(struct database_connection *connection, struct cms_error *err)
{
    const char *name = connection->database->settings.name;

    if (mysql_select_db(connection->mysql, name) == 0)
        return 0;
    if (mysql_errno(connection->mysql) != ER_BAD_DB_ERROR)
        return database_fail_last(connection, err);
    if (create_database(connection, name, err) < 0)
        return -1;
    return mysql_select_db(connection->mysql, name) == 0 ? 0 : database_fail_last(connection, err);
}

struct database_connection *database_connect(struct database *database, const struct database_server *host,
                                             struct cms_error *err)
{
    struct database_connection *connection = memory_alloc(1, sizeof(*connection));

    connection->database = database;
    connection->host = host;
    connection->timeout = database->settings.timeout;
    connection->mysql = memory_require(mysql_init(NULL));
    if (database_alarm_init(&connection->interrupted, err) < 0 || database_enter(connection, err) < 0 ||
        log_in(connection, err) < 0)
        goto fail;
    tune_socket(connection);
    if (set_session(connection, err) < 0 || database_check_host(connection, err) < 0 ||
        select_database(connection, err) < 0)
        goto fail;
    return connection;
fail:
    database_disconnect(connection);
    return NULL;
}

void database_disconnect(struct database_connection *connection)
{
    int saved_errno = errno;

    connection->broken = true; /* the goodbye does not wait */
    database_enter(connection, NULL);
    mysql_close(connection->mysql);
    database_alarm_release(&connection->interrupted);
    buffer_release(&connection->sql);
    free(connection->columns);
    free(connection);
    errno = saved_errno;
}
