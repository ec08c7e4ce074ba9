#include "cli/database/grants.h"

#include "common/span.h"

/* A server that reads backslashes otherwise would take a password's end for SQL. */
#define SESSION "SET NAMES utf8mb4;\nSET SESSION sql_mode = 'NO_ENGINE_SUBSTITUTION';\n"

/* Partitions take ALTER, CREATE and DROP; Galera's readers are found by LOCK TABLES. */
#define DAEMON_PRIVILEGES                                                                                    \
    "SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP, INDEX, CREATE VIEW, LOCK TABLES"

/* Those of doc/sql.md. */
static const char *const public_views[] = { "log",  "nodes",     "node_history",
                                            "jobs", "job_nodes", "reservations" };

static void add_quoted(struct buffer *sql, char quote, const char *text, const char *escaped)
{
    buffer_add_char(sql, quote);
    for (; *text; text++) {
        if (*text == quote)
            buffer_add_char(sql, quote);
        else if (strchr(escaped, *text))
            buffer_add_char(sql, '\\');
        buffer_add_char(sql, *text);
    }
    buffer_add_char(sql, quote);
}

static void add_name(struct buffer *sql, const char *name)
{
    add_quoted(sql, '`', name, "");
}

static void add_text(struct buffer *sql, const char *text)
{
    add_quoted(sql, '\'', text, "\\");
}

static void add_account(struct buffer *sql, const char *before, const char *name, const char *host)
{
    buffer_add_text(sql, before);
    add_name(sql, name);
    buffer_add_char(sql, '@');
    add_name(sql, host);
}

static void add_creation(struct buffer *sql, const struct account *account, const char *host)
{
    add_account(sql, "CREATE USER IF NOT EXISTS ", account->name, host);
    if (account->password) {
        buffer_add_text(sql, " IDENTIFIED BY ");
        add_text(sql, account->password);
    } else {
        /* Each server reads only its own comment. */
        buffer_add_text(sql, " IDENTIFIED WITH /*M! unix_socket */ /*!80000 auth_socket */");
    }
    buffer_add_text(sql, account->needs_tls ? " REQUIRE SSL;\n" : ";\n");
}

void grants_add_database(struct buffer *sql, const char *database)
{
    buffer_add_text(sql, SESSION "CREATE DATABASE IF NOT EXISTS ");
    add_name(sql, database);
    buffer_add_text(sql, " CHARACTER SET utf8mb4;\n");
}

void grants_add_daemons(struct buffer *sql, const char *database, const struct account *account)
{
    buffer_add_text(sql, "\n-- The daemons make and upgrade their own tables and views.\n");
    for (const char *const *host = account->hosts; *host; host++) {
        add_creation(sql, account, *host);
        buffer_add_text(sql, "GRANT " DAEMON_PRIVILEGES " ON ");
        add_quoted(sql, '`', database, "\\_%"); /* here the name is a pattern */
        add_account(sql, ".* TO ", account->name, *host);
        buffer_add_text(sql, ";\n");
    }
}

static void add_view(struct buffer *sql, const char *before, const char *database, const char *view)
{
    buffer_add_text(sql, before);
    add_name(sql, database);
    buffer_printf(sql, ".%s", view);
}

void grants_add_reader(struct buffer *sql, const char *database, const struct account *account)
{
    buffer_add_text(
        sql, "\n-- The reader. A view that is yet to be made can be granted only along with CREATE.\n");
    for (const char *const *host = account->hosts; *host; host++) {
        add_creation(sql, account, *host);
        for (size_t i = 0; i < ARRAY_SIZE(public_views); i++) {
            add_view(sql, "GRANT SELECT, CREATE ON ", database, public_views[i]);
            add_account(sql, " TO ", account->name, *host);
            add_view(sql, ";\nREVOKE CREATE ON ", database, public_views[i]);
            add_account(sql, " FROM ", account->name, *host);
            buffer_add_text(sql, ";\n");
        }
    }
}

void grants_add_lookup(struct buffer *sql, const char *name)
{
    buffer_add_text(sql, SESSION "SELECT COUNT(*) > 0 FROM mysql.user WHERE user = ");
    add_text(sql, name);
    buffer_add_text(sql, ";\n");
}
