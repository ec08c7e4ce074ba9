/* database_private.h - what the files behind database.h share. */
#ifndef SERVER_DATABASE_PRIVATE_H
#define SERVER_DATABASE_PRIVATE_H

#include "common/database_settings.h"
#include "server/database.h"

#include <pthread.h>
#include <stdatomic.h>

#include <mysql.h>

#define DATABASE_NO_TIMEOUT (-1)
#define DATABASE_NOT_READY "the Galera node is still joining, or is cut off from the majority"

enum {
    DATABASE_MAX_IDLE = 8
};

/* A flag that any thread can raise, and that a wait for the server can poll. */
struct database_alarm {
    atomic_bool raised;
    int fd;
};

struct database_server {
    const struct database_host *tcp; /* NULL for a socket */
    char *address;                   /* for messages */
};

struct database {
    struct database_settings settings; /* with texts of its own */
    struct database_server hosts[DATABASE_MAX_HOSTS];
    size_t host_count;     /* at least 1 */
    atomic_size_t current; /* the host that is in use, or is tried first */
    struct database_alarm shut_down;
    _Atomic int64_t next_alter; /* on clock_steady() */

    pthread_mutex_t lock;
    struct database_connection *idle[DATABASE_MAX_IDLE]; /* the last used comes last */
    size_t idle_count;
};

struct database_connection {
    struct database *database;
    const struct database_server *host;
    MYSQL *mysql;
    bool is_mariadb, is_galera;
    bool may_lag; /* a Galera node that is a donor, or is catching up */
    struct database_alarm interrupted;
    int64_t timeout; /* for the server's silence in the present call, or DATABASE_NO_TIMEOUT */
    bool timed_out, broken;
    unsigned last_error; /* the server's number for it */
    int64_t idle_since;
    struct buffer sql;
    struct span *columns;
    size_t column_capacity;
};

/* database_wait.c */

int database_alarm_init(struct database_alarm *alarm, struct cms_error *err);
void database_alarm_raise(struct database_alarm *alarm);
void database_alarm_release(struct database_alarm *alarm);
/* The client library's way to wait for the server. It serves the connection that this thread last entered. */
int database_wait(my_socket fd, my_bool for_reading, int ignored_timeout);
/* Comes before any call of the client library. Fails if the connection is of no more use. */
int database_enter(struct database_connection *connection, struct cms_error *err);
bool database_is_interrupted(const struct database_connection *connection);
/* Turns the library's error into ours. Returns -1. */
int database_fail(struct database_connection *connection, unsigned code, const char *text,
                  struct cms_error *err);
/* The same, for the connection's last error. */
int database_fail_last(struct database_connection *connection, struct cms_error *err);

/* database_connect.c */

/* Logs in, selects or creates the database and sets the session up. */
struct database_connection *database_connect(struct database *database, const struct database_server *host,
                                             struct cms_error *err);
void database_disconnect(struct database_connection *connection);
/* In seconds: a lock must time out before the connection does. */
int64_t database_lock_timeout(const struct database *database);

/* database_hosts.c */

/* Connects to the first host that is fit, counting from the current one. */
struct database_connection *database_connect_any(struct database *database, struct cms_error *err);
/* Refuses a server that is not fit, and sets the session up for Galera. */
int database_check_host(struct database_connection *connection, struct cms_error *err);
/* The connection's host has failed: the next one is tried first from now on. */
void database_leave_host(const struct database_connection *connection);

/* database_statement.c */

/* Runs a statement that has no values and may take any time. */
int database_run_patiently(struct database_connection *connection, const char *sql, struct cms_error *err);

#endif
