/* database.c - the pool of connections. */
#include "server/database_private.h"

#include "common/clock.h"
#include "server/memory.h"
#include "server/migrate.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pwd.h>
#include <unistd.h>

/* After this long a firewall may have forgotten a connection, without telling either end. */
#define PING_AFTER (30 * USEC_PER_SEC)
#define PING_TIMEOUT USEC_PER_SEC

static const size_t owned_texts[] = {
    offsetof(struct database_settings, socket),   offsetof(struct database_settings, name),
    offsetof(struct database_settings, user),     offsetof(struct database_settings, password_file),
    offsetof(struct database_settings, ca_file),  offsetof(struct database_settings, cert_file),
    offsetof(struct database_settings, key_file),
};

static const char **text_at(struct database_settings *settings, size_t offset)
{
    return (const char **)(void *)((char *)settings + offset);
}

/* A file that cannot be read is a fault of the configuration, not an outage. */
static int check_files(const config_setting_t *group, const struct database_settings *settings,
                       struct cms_error *err)
{
    const char *const tls_files[] = { settings->ca_file, settings->cert_file, settings->key_file };
    struct cms_error cause;

    for (size_t i = 0; i < ARRAY_SIZE(tls_files); i++)
        if (tls_files[i] && access(tls_files[i], R_OK) < 0)
            return config_fail(config_setting_get_member(group, "tls"), err, "cannot read %s: %s",
                               tls_files[i], strerror(errno));
    if (!settings->password_file)
        return 0;
    char *password = config_read_secret(settings->password_file, &cause);
    if (!password)
        return config_fail(config_setting_get_member(group, "password_file"), err, "%s", cause.text);
    explicit_bzero(password, strlen(password));
    free(password);
    return 0;
}

/* The library's default is the login name, which a server that asks the kernel would not accept. */
static char *own_user_name(void)
{
    struct passwd entry, *found = NULL;
    char room[4096];

    getpwuid_r(geteuid(), &entry, room, sizeof(room), &found);
    return found ? memory_copy_text(found->pw_name) : NULL;
}

static char *describe_address(const struct database_settings *settings, const struct database_host *host)
{
    struct buffer text = { 0 };

    if (host)
        buffer_printf(&text, "%s port %" PRId64, host->name, host->port);
    else
        buffer_add_text(&text, settings->socket ? settings->socket : "the server's usual socket");
    char *address = memory_copy_text(buffer_text(&text));
    buffer_release(&text);
    return address;
}

struct database *database_create(const config_setting_t *group, struct cms_error *err)
{
    struct database_settings settings;

    if (database_settings_read(group, &settings, err) < 0 || check_files(group, &settings, err) < 0)
        return NULL;
    for (size_t i = 0; i < ARRAY_SIZE(owned_texts); i++)
        *text_at(&settings, owned_texts[i]) = memory_copy_text(*text_at(&settings, owned_texts[i]));
    if (!settings.user)
        settings.user = own_user_name();

    struct database *database = memory_alloc(1, sizeof(*database));
    database->settings = settings;
    database->host_count = settings.host_count ? settings.host_count : 1;
    for (size_t i = 0; i < database->host_count; i++) {
        const struct database_host *host = settings.host_count ? &database->settings.hosts[i] : NULL;
        database->hosts[i] = (struct database_server){ host, describe_address(&settings, host) };
    }
    pthread_mutex_init(&database->lock, NULL);
    if (database_alarm_init(&database->shut_down, err) < 0) {
        database_destroy(database);
        return NULL;
    }
    return database;
}

static struct database_connection *take_idle(struct database *database)
{
    pthread_mutex_lock(&database->lock);
    struct database_connection *connection =
        database->idle_count ? database->idle[--database->idle_count] : NULL;
    pthread_mutex_unlock(&database->lock);
    return connection;
}

static void close_idle(struct database *database)
{
    struct database_connection *connection;

    while ((connection = take_idle(database)))
        database_disconnect(connection);
}

void database_destroy(struct database *database)
{
    if (!database)
        return;
    close_idle(database);
    for (size_t i = 0; i < ARRAY_SIZE(owned_texts); i++)
        free((char *)*text_at(&database->settings, owned_texts[i]));
    database_alarm_release(&database->shut_down);
    pthread_mutex_destroy(&database->lock);
    for (size_t i = 0; i < database->host_count; i++)
        free(database->hosts[i].address);
    free(database);
}

static bool is_alive(struct database_connection *connection)
{
    struct pollfd socket = { .fd = mysql_get_socket(connection->mysql), .events = POLLIN };

    if (connection->host != &connection->database->hosts[connection->database->current])
        return false;
    /* All that a server says unasked is goodbye. */
    if (database_enter(connection, NULL) < 0 || poll(&socket, 1, 0) != 0)
        return false;
    if (clock_steady() - connection->idle_since < PING_AFTER)
        return true;
    connection->timeout = PING_TIMEOUT;
    bool answered = mysql_ping(connection->mysql) == 0;
    connection->timeout = connection->database->settings.timeout;
    return answered;
}

struct database_connection *database_acquire(struct database *database, struct cms_error *err)
{
    struct database_connection *connection = take_idle(database);

    if (connection && is_alive(connection))
        return connection;
    if (connection) {
        database_disconnect(connection);
        close_idle(database); /* they are older still */
    }
    /* Each new connection checks the schema: the server may have been restored or upgraded meanwhile. */
    connection = database_connect_any(database, err);
    if (connection && migrate(connection, err) < 0) {
        database_disconnect(connection);
        return NULL;
    }
    return connection;
}

static bool end_transaction(struct database_connection *connection)
{
    unsigned status = 0;

    mariadb_get_infov(connection->mysql, MARIADB_CONNECTION_SERVER_STATUS, &status);
    return !(status & SERVER_STATUS_IN_TRANS) || database_run(connection, "ROLLBACK", NULL, 0, NULL) >= 0;
}

static bool put_idle(struct database_connection *connection)
{
    struct database *database = connection->database;

    connection->idle_since = clock_steady();
    pthread_mutex_lock(&database->lock);
    bool has_room = database->idle_count < DATABASE_MAX_IDLE;
    if (has_room)
        database->idle[database->idle_count++] = connection;
    pthread_mutex_unlock(&database->lock);
    return has_room;
}

void database_release(struct database_connection *connection)
{
    int saved_errno = errno;

    if (connection &&
        (database_enter(connection, NULL) < 0 || !end_transaction(connection) || !put_idle(connection)))
        database_disconnect(connection);
    errno = saved_errno;
}

void database_interrupt(struct database_connection *connection)
{
    database_alarm_raise(&connection->interrupted);
}

void database_shut_down(struct database *database)
{
    database_alarm_raise(&database->shut_down);
}

bool database_is_mariadb(const struct database_connection *connection)
{
    return connection->is_mariadb;
}
