#include "server/migrate.h"

#include "common/clock.h"
#include "server/database_private.h"
#include "server/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include <mysqld_error.h>

/* Named locks are shared by all the databases of a server, and their names are short. */
#define LOCK_NAME "CONCAT('cms.', SHA2(DATABASE(), 224))"
#define CREATE_TABLE                                                                                         \
    "CREATE TABLE IF NOT EXISTS schema_migration (version INT NOT NULL PRIMARY KEY, "                        \
    "name VARCHAR(255) NOT NULL, applied DATETIME NOT NULL) ENGINE = InnoDB CHARACTER SET utf8mb4"

/* A named lock holds on one Galera node only, and CREATE VIEW on two nodes at once hangs a whole
 * MariaDB 10.11 cluster. So there a row is claimed too, anew for each statement. It expires if its daemon
 * dies. */
#define CREATE_CLAIM                                                                                         \
    "CREATE TABLE IF NOT EXISTS schema_claim (id INT NOT NULL PRIMARY KEY, holder VARBINARY(36) NOT NULL, "  \
    "expires DATETIME(6) NOT NULL) ENGINE = InnoDB"
#define TAKE_CLAIM                                                                                           \
    "UPDATE schema_claim SET holder = @claim, expires = NOW(6) + INTERVAL 20 SECOND "                        \
    "WHERE holder = @claim OR expires <= NOW(6)"
#define STILL_UPGRADING "the database's schema is still being upgraded"
#define CLAIM_PAUSE (100 * USEC_PER_MSEC)

static const struct migration shipped[] = {
#include "migrations.inc"
};

struct schema {
    int64_t version;
    char name[64];
};

static void take_schema(const struct span *columns, void *context)
{
    struct schema *schema = context;

    schema->version = strtoll(columns[0].data, NULL, 10);
    snprintf(schema->name, sizeof(schema->name), "%s", columns[1].data);
}

/* Returns the database's version, which is 0 if it is empty. */
static int64_t read_version(struct database_connection *connection, const struct migration *newest,
                            struct cms_error *err)
{
    struct schema schema = { 0 };

    if (database_query(connection, "SELECT version, name FROM schema_migration ORDER BY version DESC LIMIT 1",
                       NULL, 0, take_schema, &schema, err) < 0)
        return connection->last_error == ER_NO_SUCH_TABLE ? 0 : -1;
    if (schema.version <= newest->version)
        return schema.version;
    return cms_error_set(err, EPROTO,
                         "the database '%s' has the newer schema %03" PRId64
                         "-%s, and this version of cms knows up to %03d-%s: upgrade cms",
                         connection->database->settings.name, schema.version, schema.name, newest->version,
                         newest->name);
}

/* Moves the next statement of a file to out, without comment lines. Returns false if there is none. */
static bool take_statement(const char **text, struct buffer *out)
{
    buffer_clear(out);
    while (**text) {
        const char *line = *text, *content = line + strspn(line, " \t\r"), *end = strchrnul(line, '\n');
        *text = *end ? end + 1 : end;
        while (end > content && strchr(" \t\r", end[-1]))
            end--;
        if (end == content || strncmp(content, "--", 2) == 0)
            continue;
        bool is_last = end[-1] == ';';
        buffer_add(out, line, (size_t)(end - line) - is_last);
        if (is_last)
            break;
        buffer_add_char(out, '\n');
    }
    memory_require_buffer(out);
    return buffer_len(out) > 0;
}

/* MySQL has no IF NOT EXISTS for columns and indexes. */
static bool was_done_before(unsigned code)
{
    return code == ER_TABLE_EXISTS_ERROR || code == ER_DUP_FIELDNAME || code == ER_DUP_KEYNAME ||
           code == ER_CANT_DROP_FIELD_OR_KEY;
}

static int claim(struct database_connection *connection, struct cms_error *err)
{
    int64_t deadline = clock_steady() + database_lock_timeout(connection->database) * USEC_PER_SEC;

    while (connection->is_galera) {
        int64_t rows = database_run(connection, TAKE_CLAIM, NULL, 0, err);
        if (rows > 0 || (rows < 0 && errno != EAGAIN))
            return rows > 0 ? 0 : -1;
        if (clock_steady() > deadline)
            return cms_error_set(err, EBUSY, STILL_UPGRADING);
        usleep(CLAIM_PAUSE);
    }
    return 0;
}

static int claim_first(struct database_connection *connection, struct cms_error *err)
{
    if (connection->is_galera &&
        (database_run_patiently(connection, CREATE_CLAIM, err) < 0 ||
         database_run(connection, "INSERT IGNORE INTO schema_claim VALUES (1, '', '2000-01-01')", NULL, 0,
                      err) < 0 ||
         database_run(connection, "SET @claim = CAST(UUID() AS BINARY)", NULL, 0, err) < 0))
        return -1;
    return claim(connection, err);
}

static int apply(struct database_connection *connection, const struct migration *migration,
                 struct cms_error *err)
{
    const char *text = migration->sql;
    struct buffer statement = { 0 };
    struct cms_error cause;
    bool failed = false;

    while (!failed && take_statement(&text, &statement))
        failed = claim(connection, &cause) < 0 ||
                 (database_run_patiently(connection, buffer_text(&statement), &cause) < 0 &&
                  !was_done_before(connection->last_error));
    buffer_release(&statement);
    if (failed ||
        database_run(connection, "REPLACE INTO schema_migration VALUES (?, ?, UTC_TIMESTAMP())",
                     DB_VALUES(DB_NUMBER(migration->version), DB_TEXT(span_of(migration->name))), &cause) < 0)
        return cms_error_set(err, errno, "migration %03d-%s: %s", migration->version, migration->name,
                             cause.text);
    return 0;
}

static int apply_missing(struct database_connection *connection, const struct migration *migrations,
                         size_t count, struct cms_error *err)
{
    if (claim_first(connection, err) < 0 || database_run_patiently(connection, CREATE_TABLE, err) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        /* Another daemon may have done it while we waited. */
        int64_t version = read_version(connection, &migrations[count - 1], err);
        if (version < 0 || (migrations[i].version > version && apply(connection, &migrations[i], err) < 0))
            return -1;
    }
    return 0;
}

static int lock(struct database_connection *connection, struct cms_error *err)
{
    int64_t locked = 0;

    if (database_query_number(connection, "SELECT GET_LOCK(" LOCK_NAME ", ?)",
                              DB_VALUES(DB_NUMBER(database_lock_timeout(connection->database))), &locked,
                              err) < 0)
        return -1;
    return locked ? 0 : cms_error_set(err, EBUSY, STILL_UPGRADING);
}

int migrate_with(struct database_connection *connection, const struct migration *migrations, size_t count,
                 struct cms_error *err)
{
    int64_t version = read_version(connection, &migrations[count - 1], err);

    if (version == migrations[count - 1].version)
        return 0;
    if (version < 0 || lock(connection, err) < 0)
        return -1;
    int result = apply_missing(connection, migrations, count, err);
    int saved_errno = errno;
    if (connection->is_galera)
        database_run(connection, "UPDATE schema_claim SET expires = '2000-01-01' WHERE holder = @claim", NULL,
                     0, NULL);
    database_run(connection, "DO RELEASE_LOCK(" LOCK_NAME ")", NULL, 0, NULL);
    errno = saved_errno;
    return result;
}

int migrate(struct database_connection *connection, struct cms_error *err)
{
    return migrate_with(connection, shipped, ARRAY_SIZE(shipped), err);
}
