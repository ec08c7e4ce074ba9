/* database_fixture.h - a private database server for a group of tests, and a new database for each.
 * It is MariaDB, unless $CMS_TEST_MYSQLD names the program of a MySQL server. */
#ifndef TESTS_UNIT_DATABASE_FIXTURE_H
#define TESTS_UNIT_DATABASE_FIXTURE_H

#include "soon.h"
#include "workdir.h"

#include "server/database.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define database_test(name) cmocka_unit_test_setup_teardown(name, open_database, close_database)

/* The socket's folder makes its path too long for sun_path. The name needs quoting and encoding. */
#define SOCKET_FOLDER                                                                                        \
    "a-folder-whose-name-is-so-long-that-no-socket-in-it-can-be-reached-by-its-full-path-in-the-usual-way"
#define DATABASE_NAME "it's-a-`log`"
#define QUOTED_NAME "`it's-a-``log```"

#define SERVER_OPTIONS                                                                                       \
    " --no-defaults --datadir=\"$PWD/data\" --tmpdir=\"$PWD\" --innodb-buffer-pool-size=32M "                \
    "--skip-name-resolve "
/* Defaults that a session or a table must not inherit. */
#define RUN_OPTIONS                                                                                          \
    SERVER_OPTIONS "--user=\"$(id -un)\" --skip-networking --socket=../" SOCKET_FOLDER "/s --pid-file=pid "  \
                   "--sql-mode=ANSI,NO_BACKSLASH_ESCAPES --default-time-zone=+05:00 --autocommit=0 "         \
                   "--transaction-isolation=READ-COMMITTED --character-set-server=latin1 "                   \
                   "--innodb-default-row-format=compact "

static pid_t server;
static struct database *database;
static struct database_connection *connection;
static struct cms_error err;

static inline pid_t start_shell(const char *command)
{
    pid_t child = fork();

    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execl("/bin/sh", "sh", "-c", command, NULL);
        _exit(127);
    }
    return child;
}

static inline struct database *create_database(const char *user, const char *timeout)
{
    char text[512];

    snprintf(text, sizeof(text),
             "database = { socket = \"" SOCKET_FOLDER "/s\"; name = \"" DATABASE_NAME
             "\"; user = \"%s\"; timeout = \"%s\"; };",
             user, timeout);
    workdir_write("cms.conf", span_of(text));
    struct config_file *file = config_file_load(workdir_path("cms.conf"), &err);
    struct database *created =
        file ? database_create(config_setting_get_member(config_file_root(file), "database"), &err) : NULL;
    if (!created)
        fail_msg("%s", err.text);
    config_file_destroy(file);
    return created;
}

static inline int start_server(void **unused)
{
    const char *mariadb =
        "exec >log 2>&1; PATH=$PATH:/usr/sbin; mkdir " SOCKET_FOLDER " && mariadb-install-db" SERVER_OPTIONS
        "--innodb-log-file-size=16M --auth-root-authentication-method=normal --skip-test-db "
        "&& exec mariadbd" RUN_OPTIONS "--innodb-log-file-size=16M";
    const char *mysql = "exec >log 2>&1; mkdir " SOCKET_FOLDER " && \"$CMS_TEST_MYSQLD\"" SERVER_OPTIONS
                        "--initialize-insecure && exec \"$CMS_TEST_MYSQLD\"" RUN_OPTIONS
                        "--mysqlx=OFF --skip-log-bin --performance-schema=OFF";

    assert_int_equal(workdir_enter(unused), 0);
    server = start_shell(getenv("CMS_TEST_MYSQLD") ? mysql : mariadb);
    return server > 0 ? 0 : -1;
}

static inline int stop_server(void **unused)
{
    kill(server, SIGKILL);
    waitpid(server, NULL, 0);
    return workdir_leave(unused);
}

static inline struct database_connection *acquire(struct database *from)
{
    struct database_connection *acquired = database_acquire(from, &err);

    if (!acquired)
        fail_msg("%s", err.text);
    return acquired;
}

static inline int64_t run_on(struct database_connection *on, const char *sql)
{
    int64_t count = database_run(on, sql, NULL, 0, &err);

    if (count < 0)
        fail_msg("%s: %s", sql, err.text);
    return count;
}

static inline int64_t run(const char *sql)
{
    return run_on(connection, sql);
}

static inline int64_t number(const char *sql)
{
    int64_t value = 0;

    if (database_query_number(connection, sql, NULL, 0, &value, &err) != 1)
        fail_msg("%s: %s", sql, err.text);
    return value;
}

static inline void add_first_column(const struct span *columns, void *out)
{
    buffer_add_span(out, columns[0]);
}

static inline void assert_answer(const char *sql, const char *expected)
{
    struct buffer answer = { 0 };

    if (database_query(connection, sql, NULL, 0, add_first_column, &answer, &err) < 0)
        fail_msg("%s: %s", sql, err.text);
    assert_span_is(buffer_span(&answer), expected);
    buffer_release(&answer);
}

static inline int open_database(void **unused)
{
    (void)unused;
    database = create_database("root", "30s");
    assert_soon((connection = database_acquire(database, &err)) || errno != ENOTCONN);
    if (!connection)
        fail_msg("%s", err.text);
    return 0;
}

static inline int close_database(void **unused)
{
    (void)unused;
    run("DROP DATABASE " QUOTED_NAME);
    database_release(connection);
    database_destroy(database);
    return 0;
}

#endif
