#include "database_fixture.h"

#include "server/migrate.h"

#include <inttypes.h>

static void the_session_ignores_the_defaults_of_the_server(void **unused)
{
    (void)unused;
    assert_answer("SELECT CONCAT_WS(' ', @@sql_mode, @@time_zone, @@autocommit + 0, @@character_set_results, "
                  "DATABASE())",
                  "STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION +00:00 1 utf8mb4 " DATABASE_NAME);
    assert_answer(database_is_mariadb(connection) ? "SELECT @@tx_isolation"
                                                  : "SELECT @@transaction_isolation",
                  "REPEATABLE-READ");
    run("CREATE TABLE t (line TEXT)");
    run("SET GLOBAL local_infile = 1");
    assert_int_equal(
        database_run(connection, "LOAD DATA LOCAL INFILE 'cms.conf' INTO TABLE t", NULL, 0, &err), -1);
    assert_int_equal(number("SELECT COUNT(*) FROM t"), 0);
}

struct expected_row {
    int64_t number;
    struct span text, bytes;
};

static void check_row(const struct span *columns, void *context)
{
    const struct expected_row *expected = context;

    assert_int_equal(strtoll(columns[0].data, NULL, 10), expected->number);
    assert_span_equal(columns[1], expected->text);
    assert_span_equal(columns[2], expected->bytes);
    assert_int_equal(columns[2].data[columns[2].len], '\0');
    assert_null(columns[3].data);
    assert_span_is(columns[4], "?");
}

static void values_of_any_size_stay_values(void **unused)
{
    static const char *const texts[] = { "", "'); DROP TABLE t; -- ?", "\\' \"`\\",
                                         "gr\xc3\xbc\xc3\x9f \xf0\x9f\x94\xa5" };
    static const int64_t numbers[] = { 0, -1, INT64_MIN, INT64_MAX };
    static const size_t sizes[] = { 0, 1, 300, 8100, 8193, 1 << 20 };
    static char noise[1 << 20];
    uint64_t seed = 1;

    (void)unused;
    for (size_t i = 0; i < sizeof(noise); i++)
        noise[i] = (char)random_next(&seed);
    run("CREATE TABLE t (n BIGINT, t VARCHAR(99) COLLATE utf8mb4_bin, b LONGBLOB, x INT, q CHAR(1))");
    for (size_t i = 0; i < ARRAY_SIZE(sizes) * ARRAY_SIZE(texts); i++) {
        struct expected_row row = { numbers[i % 4], span_of(texts[i % 4]), span_make(noise, sizes[i / 4]) };
        assert_int_equal(database_run(connection, "INSERT INTO t (q, n, t, b, x) VALUES ('?', ?, ?, ?, ?)",
                                      DB_VALUES(DB_NUMBER(row.number), DB_TEXT(row.text), DB_BYTES(row.bytes),
                                                { .kind = DATABASE_NULL }),
                                      &err),
                         1);
        assert_int_equal(database_query(connection, "SELECT * FROM t WHERE n = ? AND t = ?",
                                        DB_VALUES(DB_NUMBER(row.number), DB_TEXT(row.text)), check_row, &row,
                                        &err),
                         1);
        assert_int_equal(run("UPDATE t SET n = n"), 1);
        run("DELETE FROM t");
    }
}

static void errors_have_their_kind_and_leave_the_connection_usable(void **unused)
{
    static const char large[10000];
    int64_t value = 7;

    (void)unused;
    run("CREATE TABLE t (n INT PRIMARY KEY, b BLOB)");
    run("INSERT INTO t VALUES (1, NULL)");
    for (size_t len = 0; len <= sizeof(large); len += sizeof(large)) {
        struct database_value bytes = DB_BYTES(span_make(large, len));
        assert_int_equal(database_run(connection, "INSERT INTO t VALUES (1, ?)", &bytes, 1, &err), -1);
        assert_int_equal(errno, EEXIST);
        assert_int_equal(database_run(connection, "INSERT INTO t VALUES (2, '?')", &bytes, 1, &err), -1);
        assert_int_equal(errno, EINVAL);
    }
    assert_int_equal(database_run(connection, "SELECT missing FROM t", NULL, 0, &err), -1);
    assert_int_equal(errno, EIO);
    assert_non_null(strstr(err.text, "Unknown column 'missing'"));
    /* This one fails after its first row. */
    run("INSERT INTO t VALUES (2, NULL)");
    assert_int_equal(
        database_run(connection, "SELECT (SELECT n FROM t WHERE n <= o.n) FROM t o", NULL, 0, &err), -1);
    assert_int_equal(errno, EIO);
    assert_int_equal(database_query_number(connection, "SELECT b FROM t", NULL, 0, &value, &err), 0);
    assert_int_equal(database_query_number(connection, "SELECT n FROM t LIMIT 0", NULL, 0, &value, &err), 0);
    assert_int_equal(value, 7);
}

static void the_pool_rolls_back_reuses_and_replaces(void **unused)
{
    struct database_connection *other = acquire(database);
    int64_t id = number("SELECT CONNECTION_ID()");
    char sql[128];

    (void)unused;
    run("CREATE TABLE t (n INT)");
    run("START TRANSACTION");
    run("INSERT INTO t VALUES (1)");
    database_release(connection);
    connection = acquire(database);
    assert_int_equal(number("SELECT CONNECTION_ID()"), id);
    assert_int_equal(number("SELECT COUNT(*) FROM t"), 0);
    database_release(connection);
    snprintf(sql, sizeof(sql), "KILL %" PRId64, id);
    run_on(other, sql);
    snprintf(sql, sizeof(sql), "SELECT 1 FROM information_schema.processlist WHERE id = %" PRId64, id);
    assert_soon(run_on(other, sql) == 0);
    connection = acquire(database);
    assert_int_not_equal(number("SELECT CONNECTION_ID()"), id);
    database_release(other);
}

static void *wait_for_lock(void *waiting)
{
    bool failed =
        database_run(waiting, "SELECT GET_LOCK('held', 600)", NULL, 0, NULL) < 0 && errno == ENOTCONN;

    return failed ? waiting : NULL;
}

static void a_blocked_call_can_be_interrupted(void **unused)
{
    struct database *second = create_database("root", "10m");
    pthread_t thread;
    void *failed;

    (void)unused;
    run("DO GET_LOCK('held', 0)");
    for (int all = 0; all < 2; all++) {
        struct database_connection *waiting = acquire(second);
        int64_t id = 0; /* the server may still list the last round's wait */
        assert_int_equal(database_query_number(waiting, "SELECT CONNECTION_ID()", NULL, 0, &id, &err), 1);
        assert_int_equal(pthread_create(&thread, NULL, wait_for_lock, waiting), 0);
        assert_soon(
            database_run(connection,
                         "SELECT 1 FROM information_schema.processlist WHERE state = 'User lock' AND id = ?",
                         DB_VALUES(DB_NUMBER(id)), &err) > 0);
        if (all)
            database_shut_down(second);
        else
            database_interrupt(waiting);
        pthread_join(thread, &failed);
        assert_non_null(failed);
        assert_int_equal(database_run(waiting, "DO 1", NULL, 0, &err), -1);
        database_release(waiting);
    }
    assert_null(database_acquire(second, &err));
    assert_string_equal(err.text, "the work in the database was interrupted");
    database_destroy(second);
}

static void interrupt_at_first_row(const struct span *columns, void *reading)
{
    (void)columns;
    database_interrupt(reading);
}

static void an_interrupted_query_does_not_read_on(void **unused)
{
    struct database_connection *reading = acquire(database);

    (void)unused;
    assert_int_equal(
        database_query(reading,
                       "WITH RECURSIVE n (i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 500) "
                       "SELECT 1 FROM n a, n b, n c, n d, n e",
                       NULL, 0, interrupt_at_first_row, reading, &err),
        -1);
    assert_int_equal(errno, ENOTCONN);
    database_release(reading);
}

static void only_an_alter_may_outlast_the_timeout(void **unused)
{
    struct database *hasty = create_database("root", "1s");
    struct database_connection *waiting;

    (void)unused;
    assert_soon((waiting = database_acquire(hasty, &err)));
    assert_int_equal(database_alter(waiting, "DO SLEEP(1.2)", &err), 0);
    assert_int_equal(database_run(waiting, "DO SLEEP(5)", NULL, 0, &err), -1);
    assert_int_equal(errno, ENOTCONN);
    assert_non_null(strstr(err.text, "the database has not answered for 1 s"));
    database_release(waiting);
    database_destroy(hasty);
}

static struct migration migrations[] = {
    { 1, "first",
      "-- A comment;\r\nCREATE TABLE t (\r\n  -- another;\r\n  a VARCHAR(9) DEFAULT 'x;?'\r\n);  \r\n\n"
      "ALTER TABLE t ADD COLUMN b INT;\nCREATE INDEX by_b ON t (b)" },
    { 2, "second", "INSERT INTO t (b) VALUES (1);\n-- The end\n" },
};

static void migrations_resume_and_name_the_one_that_fails(void **unused)
{
    const struct migration broken[] = { { 1, "first",
                                          "CREATE TABLE t (a VARCHAR(9) DEFAULT 'x;?');\nnonsense;\n" } };

    (void)unused;
    run("DROP TABLE schema_migration");
    assert_int_equal(migrate_with(connection, broken, 1, &err), -1);
    assert_non_null(strstr(err.text, "migration 001-first: the database says: You have an error"));
    assert_int_equal(migrate_with(connection, migrations, 1, &err), 0);
    run("DELETE FROM schema_migration");
    assert_int_equal(migrate_with(connection, migrations, 2, &err), 0);
    assert_int_equal(migrate_with(connection, migrations, 2, &err), 0);
    assert_answer("SELECT CONCAT(a, b) FROM t", "x;?1");
    assert_int_equal(migrate_with(connection, migrations, 1, &err), -1);
    assert_int_equal(errno, EPROTO);
    assert_non_null(
        strstr(err.text, "has the newer schema 002-second, and this version of cms knows up to 001-first"));
}

static void *run_migrations(void *on)
{
    return migrate_with(on, migrations, ARRAY_SIZE(migrations), NULL) == 0 ? on : NULL;
}

static void daemons_that_start_together_migrate_once(void **unused)
{
    struct database_connection *daemons[4];
    pthread_t threads[ARRAY_SIZE(daemons)];
    void *succeeded;

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(daemons); i++)
        daemons[i] = acquire(database);
    run("DROP TABLE schema_migration");
    for (size_t i = 0; i < ARRAY_SIZE(daemons); i++)
        pthread_create(&threads[i], NULL, run_migrations, daemons[i]);
    for (size_t i = 0; i < ARRAY_SIZE(daemons); i++) {
        pthread_join(threads[i], &succeeded);
        assert_non_null(succeeded);
        database_release(daemons[i]);
    }
    assert_int_equal(number("SELECT COUNT(*) FROM t"), 1);
    /* The shipped ones bear a second run too. */
    run("DELETE FROM schema_migration");
    assert_int_equal(migrate(connection, &err), 0);
}

static void settings_that_cannot_work_are_refused(void **unused)
{
    static const char *const cases[][2] = {
        { "socket = \"s\"; host = \"h\";", "either a socket or a host" },
        { "port = 1;", "port needs a host" },
        { "host = \"\";", "host is empty" },
        { "tls = { };", "TLS needs a host" },
        { "host = \"h\"; tls = { cert_file = \"cms.conf\"; };", "cert_file and key_file go together" },
        { "host = \"h\"; tls = { ca_file = \"absent.pem\"; };", "absent.pem: No such file" },
        { "host = \"h\"; tls = { verify = false; };", "verify" },
        { "password_file = \"absent\";", "No such file" },
        { "name = \"\";", "1 to 64 characters" },
    };
    char text[256];

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        snprintf(text, sizeof(text), "database = {\n%s };", cases[i][0]);
        workdir_write("cms.conf", span_of(text));
        struct config_file *file = config_file_load("cms.conf", &err);
        assert_null(database_create(config_setting_get_member(config_file_root(file), "database"), &err));
        if (!strstr(err.text, "cms.conf:2: ") || !strstr(err.text, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], err.text);
        config_file_destroy(file);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_that_cannot_work_are_refused),
        database_test(the_session_ignores_the_defaults_of_the_server),
        database_test(values_of_any_size_stay_values),
        database_test(errors_have_their_kind_and_leave_the_connection_usable),
        database_test(the_pool_rolls_back_reuses_and_replaces),
        database_test(a_blocked_call_can_be_interrupted),
        database_test(only_an_alter_may_outlast_the_timeout),
        database_test(migrations_resume_and_name_the_one_that_fails),
        database_test(daemons_that_start_together_migrate_once),
        database_test(an_interrupted_query_does_not_read_on),
    };

    return cmocka_run_group_tests(tests, start_server, stop_server);
}
