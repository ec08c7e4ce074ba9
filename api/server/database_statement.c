/* database_statement.c - statements and their values.
 * Small values go into the text, in hexadecimal, which no sql_mode or character set can misread; that takes
 * one round trip, and rows are passed on from the library's own buffer. Large ones go as they are, in a
 * prepared statement. */
#include "server/database_private.h"

#include "common/clock.h"
#include "server/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>

#include <mysqld_error.h>

#define MYSQL_ALTER_PAUSE (5 * USEC_PER_SEC)

enum {
    LITERALS_MAX_BYTES = 8192
};

void database_add_literal(struct buffer *sql, const struct database_value *value)
{
    if (value->kind == DATABASE_NULL) {
        buffer_add_text(sql, "NULL");
    } else if (value->kind == DATABASE_NUMBER) {
        buffer_printf(sql, "%" PRId64, value->number);
    } else {
        buffer_add_text(sql, value->kind == DATABASE_TEXT ? "_utf8mb4 X'" : "_binary X'");
        char *digits = memory_require(buffer_reserve(sql, 2 * value->bytes.len + 1));
        buffer_commit(sql, mysql_hex_string(digits, value->bytes.data, value->bytes.len));
        buffer_add_char(sql, '\'');
    }
}

/* The length of the text before the next ? that is outside quotes. */
static size_t find_placeholder(const char *sql)
{
    const char *at = sql;
    char quote = 0;

    for (; *at && (quote || *at != '?'); at++) {
        if (quote && quote != '`' && *at == '\\' && at[1])
            at++;
        else if (*at == quote)
            quote = 0;
        else if (!quote && strchr("'\"`", *at))
            quote = *at;
    }
    return (size_t)(at - sql);
}

static int refuse_values(size_t value_count, struct cms_error *err)
{
    return cms_error_set(err, EINVAL, "a statement does not have one ? for each of its %zu values",
                         value_count);
}

static int fill_in(struct buffer *out, const char *sql, const struct database_value *values,
                   size_t value_count, struct cms_error *err)
{
    buffer_clear(out);
    for (size_t i = 0; i < value_count; i++) {
        size_t len = find_placeholder(sql);
        if (!sql[len])
            return refuse_values(value_count, err);
        buffer_add(out, sql, len);
        database_add_literal(out, &values[i]);
        sql += len + 1;
    }
    buffer_add_text(out, sql); /* the server refuses a ? that is left over */
    memory_require_buffer(out);
    return 0;
}

static void pass_row(struct database_connection *connection, MYSQL_RES *result, MYSQL_ROW row,
                     database_row_fn *on_row, void *context)
{
    const unsigned long *lengths = mysql_fetch_lengths(result);
    size_t count = mysql_num_fields(result);

    connection->columns =
        memory_grow(connection->columns, count, &connection->column_capacity, sizeof(*connection->columns));
    for (size_t i = 0; i < count; i++)
        connection->columns[i] = span_make(row[i], lengths[i]);
    on_row(connection->columns, context);
}

static int64_t read_rows(struct database_connection *connection, database_row_fn *on_row, void *context,
                         struct cms_error *err)
{
    MYSQL_RES *result = mysql_use_result(connection->mysql);
    int64_t count = 0;
    MYSQL_ROW row;

    if (!result)
        return database_fail_last(connection, err);
    /* on_row may use another connection, so this one is entered anew for each row. */
    for (; database_enter(connection, err) == 0 && (row = mysql_fetch_row(result)); count++)
        if (on_row)
            pass_row(connection, result, row, on_row, context);
    if (connection->broken || mysql_errno(connection->mysql))
        count = database_fail_last(connection, err);
    int saved_errno = errno;
    if (connection->broken) /* or freeing the result would read the rest of it */
        shutdown(mysql_get_socket(connection->mysql), SHUT_RDWR);
    mysql_free_result(result);
    errno = saved_errno;
    return count;
}

static int64_t run_text(struct database_connection *connection, const char *sql,
                        const struct database_value *values, size_t value_count, database_row_fn *on_row,
                        void *context, struct cms_error *err)
{
    struct buffer *text = &connection->sql;

    if (database_enter(connection, err) < 0 || fill_in(text, sql, values, value_count, err) < 0)
        return -1;
    if (mysql_real_query(connection->mysql, buffer_data(text), buffer_len(text)) != 0)
        return database_fail_last(connection, err);
    if (mysql_field_count(connection->mysql) == 0)
        return (int64_t)mysql_affected_rows(connection->mysql);
    return read_rows(connection, on_row, context, err);
}

/* A Galera node that is cut off answers some statements as if a lock had timed out, and would never be left.
 */
static int explain_lock_timeout(struct database_connection *connection, struct cms_error *err)
{
    if (run_text(connection, "SHOW GLOBAL STATUS WHERE Variable_name = 'wsrep_ready' AND Value = 'OFF'", NULL,
                 0, NULL, NULL, NULL) > 0)
        return database_fail(connection, ER_UNKNOWN_COM_ERROR, "", err);
    errno = EBUSY;
    return -1;
}

int64_t database_query(struct database_connection *connection, const char *sql,
                       const struct database_value *values, size_t value_count, database_row_fn *on_row,
                       void *context, struct cms_error *err)
{
    int64_t count = run_text(connection, sql, values, value_count, on_row, context, err);

    return count < 0 && errno == EBUSY && connection->is_galera ? explain_lock_timeout(connection, err)
                                                                : count;
}

static MYSQL_BIND bind_value(const struct database_value *value)
{
    if (value->kind == DATABASE_NULL)
        return (MYSQL_BIND){ .buffer_type = MYSQL_TYPE_NULL };
    if (value->kind == DATABASE_NUMBER)
        return (MYSQL_BIND){ .buffer_type = MYSQL_TYPE_LONGLONG, .buffer = (void *)&value->number };
    return (MYSQL_BIND){ .buffer_type =
                             value->kind == DATABASE_TEXT ? MYSQL_TYPE_STRING : MYSQL_TYPE_LONG_BLOB,
                         .buffer = (void *)(value->bytes.len ? value->bytes.data : ""),
                         .buffer_length = value->bytes.len };
}

static int64_t execute(struct database_connection *connection, MYSQL_STMT *statement, const char *sql,
                       MYSQL_BIND *binds, size_t count, struct cms_error *err)
{
    bool prepared = mysql_stmt_prepare(statement, sql, strlen(sql)) == 0;

    if (prepared && mysql_stmt_param_count(statement) != count)
        return refuse_values(count, err);
    if (!prepared || mysql_stmt_bind_param(statement, binds) != 0 || mysql_stmt_execute(statement) != 0)
        return database_fail(connection, mysql_stmt_errno(statement), mysql_stmt_error(statement), err);
    return (int64_t)mysql_stmt_affected_rows(statement);
}

static int64_t run_prepared(struct database_connection *connection, const char *sql,
                            const struct database_value *values, size_t value_count, struct cms_error *err)
{
    if (database_enter(connection, err) < 0)
        return -1;
    MYSQL_STMT *statement = memory_require(mysql_stmt_init(connection->mysql));
    MYSQL_BIND *binds = memory_alloc(value_count, sizeof(*binds));
    for (size_t i = 0; i < value_count; i++)
        binds[i] = bind_value(&values[i]);
    int64_t count = execute(connection, statement, sql, binds, value_count, err);
    int saved_errno = errno;
    mysql_stmt_close(statement);
    free(binds);
    errno = saved_errno;
    return count;
}

int64_t database_run(struct database_connection *connection, const char *sql,
                     const struct database_value *values, size_t value_count, struct cms_error *err)
{
    size_t bytes = 0;

    for (size_t i = 0; i < value_count; i++)
        bytes += values[i].bytes.len;
    if (bytes > LITERALS_MAX_BYTES)
        return run_prepared(connection, sql, values, value_count, err);
    return database_query(connection, sql, values, value_count, NULL, NULL, err);
}

struct first_number {
    bool seen, found;
    int64_t value;
};

static void take_first_number(const struct span *columns, void *context)
{
    struct first_number *first = context;

    if (!first->seen && columns[0].data)
        *first = (struct first_number){ .found = true, .value = strtoll(columns[0].data, NULL, 10) };
    first->seen = true;
}

int database_query_number(struct database_connection *connection, const char *sql,
                          const struct database_value *values, size_t value_count, int64_t *number,
                          struct cms_error *err)
{
    struct first_number first = { 0 };

    if (database_query(connection, sql, values, value_count, take_first_number, &first, err) < 0)
        return -1;
    if (first.found)
        *number = first.value;
    return first.found;
}

int database_run_patiently(struct database_connection *connection, const char *sql, struct cms_error *err)
{
    connection->timeout = DATABASE_NO_TIMEOUT;
    int64_t result = database_run(connection, sql, NULL, 0, err);
    connection->timeout = connection->database->settings.timeout;
    return result < 0 ? -1 : 0;
}

static int set_lock_timeout(struct database_connection *connection, int64_t seconds, struct cms_error *err)
{
    return database_run(connection, "SET SESSION lock_wait_timeout = ?", DB_VALUES(DB_NUMBER(seconds)), err) <
                   0
               ? -1
               : 0;
}

int database_alter(struct database_connection *connection, const char *sql, struct cms_error *err)
{
    struct database *database = connection->database;

    /* MySQL waits for at least a second, and so do the inserts behind it. They get a pause to catch up. */
    if (clock_steady() < database->next_alter)
        return cms_error_set(err, EBUSY, "the table was in use a moment ago");
    if (set_lock_timeout(connection, connection->is_mariadb ? 0 : 1, err) < 0)
        return -1;
    int result = database_run_patiently(connection, sql, err);
    int saved_errno = errno;
    if (result < 0 && errno == EBUSY && !connection->is_mariadb)
        database->next_alter = clock_steady() + MYSQL_ALTER_PAUSE;
    if (set_lock_timeout(connection, database_lock_timeout(database), NULL) < 0)
        connection->broken = true;
    errno = saved_errno;
    return result;
}

int database_check_unused(struct database_connection *connection, const char *table, struct cms_error *err)
{
    char sql[128];

    if (!connection->is_galera || !connection->is_mariadb)
        return 0;
    snprintf(sql, sizeof(sql), "LOCK TABLES %s WRITE NOWAIT", table);
    if (database_run(connection, sql, NULL, 0, err) < 0)
        return errno == EIO ? 0 : -1; /* an account without the privilege cannot ask */
    if (database_run(connection, "UNLOCK TABLES", NULL, 0, err) >= 0)
        return 0;
    connection->broken = true;
    return -1;
}
