#include "database_fixture.h"

#include "common/calendar.h"
#include "logmgr/store/partitions.h"

#include <sys/stat.h>

#define partitions_test(name) cmocka_unit_test_setup_teardown(name, make_table, close_database)
#define MIB (INT64_C(1) << 20)

/* Only the partitioning of the real table matters here. */
static int make_table(void **unused)
{
    open_database(unused);
    run("DROP TABLE block");
    run("CREATE TABLE block (id INT AUTO_INCREMENT, day DATE, data LONGBLOB, PRIMARY KEY (id, day)) "
        "PARTITION BY RANGE COLUMNS (day) (PARTITION later VALUES LESS THAN (MAXVALUE))");
    return 0;
}

/* The start of a day that is written as 20261224. */
static int64_t at(int date)
{
    return calendar_to_days((struct calendar_date){ date / 10000, date / 100 % 100, date % 100 }) *
           USEC_PER_DAY;
}

static void add_row(int date, int64_t size)
{
    assert_int_equal(database_run(connection, "INSERT INTO block (day, data) VALUES (?, REPEAT('x', ?))",
                                  DB_VALUES(DB_NUMBER(date), DB_NUMBER(size)), &err),
                     1);
}

/* A change waits for no lock, and the server's own threads hold one now and then. */
static bool is_busy(int result)
{
    if (result < 0 && errno != EBUSY)
        fail_msg("%s", err.text);
    return result < 0;
}

static void prepare(int date)
{
    assert_soon(!is_busy(partitions_prepare(connection, at(date), &err)));
}

static void rebuild(int date)
{
    assert_soon(!is_busy(partitions_rebuild(connection, at(date) / USEC_PER_DAY, &err)));
}

static int expire(struct database_connection *on, int64_t now, int64_t max_age, int64_t max_size)
{
    int dropped;

    assert_soon(!is_busy(dropped = partitions_expire(on, now, max_age, max_size, &err)));
    return dropped;
}

static void assert_partitions(const char *names)
{
    assert_answer(
        "SELECT GROUP_CONCAT(partition_name ORDER BY partition_ordinal_position SEPARATOR ' ') FROM "
        "information_schema.partitions WHERE table_schema = DATABASE() AND table_name = 'block'",
        names);
}

static void assert_rows(const char *days)
{
    assert_answer("SELECT GROUP_CONCAT(day + 0 ORDER BY day SEPARATOR ' ') FROM block", days);
}

static struct partitions_summary summarize(struct database_connection *on, int64_t now)
{
    struct partitions_summary summary = { 0 };

    if (partitions_summarize(on, now, &summary, &err) < 0)
        fail_msg("%s", err.text);
    return summary;
}

static void a_week_is_made_ahead_and_days_go_when_they_have_expired(void **unused)
{
    (void)unused;
    add_row(20261228, 1);
    prepare(20261228);
    prepare(20261228);
    assert_partitions(
        "p20261228 p20261229 p20261230 p20261231 p20270101 p20270102 p20270103 p20270104 later");
    assert_int_equal(summarize(connection, at(20261230)).days, 3);
    assert_int_equal(summarize(connection, at(20261230)).days_ahead, 5);
    prepare(20261230);
    add_row(20261229, 1);
    assert_int_equal(expire(connection, at(20261230), 0, 0), 0);
    assert_int_equal(expire(connection, at(20261230), USEC_PER_DAY, 0), 0);
    assert_int_equal(expire(connection, at(20261230) + 1, USEC_PER_DAY, 0), 1);
    assert_rows("20261229");
    assert_int_equal(expire(connection, at(20261231) - 1, 1, 1), 1);
    assert_partitions(
        "p20261230 p20261231 p20270101 p20270102 p20270103 p20270104 p20270105 p20270106 later");
}

static void downtime_takes_one_partition_whose_rows_do_not_go_early(void **unused)
{
    (void)unused;
    prepare(20260101);
    add_row(20260102, 1);
    add_row(20260520, 1);
    assert_int_equal(expire(connection, at(20260601), 30 * USEC_PER_DAY, 0), 8);
    prepare(20260520);
    prepare(20260601);
    add_row(20260529, 1);
    assert_int_equal(summarize(connection, at(20260601)).days, 8 + 1 + 1);
    assert_int_equal(expire(connection, at(20260601), 30 * USEC_PER_DAY, 0), 0);
    assert_rows("20260520 20260529");
    assert_int_equal(expire(connection, at(20260601), USEC_PER_DAY, 0), 8);
    assert_rows("20260529");
}

static void a_clock_that_steps_by_years_costs_few_partitions_and_no_rows(void **unused)
{
    static const int steps[] = { 20260101, 20360101, 20260103, 19700101, 99000101, 20260120 };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
        prepare(steps[i]);
        add_row(steps[i], 1);
        assert_int_equal(summarize(connection, at(steps[i])).days_ahead, 7);
    }
    assert_int_equal(summarize(connection, at(99990101)).days, 8 + 9 + 2 + 8 + 9 + 9);
    assert_rows("19700101 20260101 20260103 20260120 20360101 99000101");
    assert_int_equal(number("SELECT COUNT(*) FROM block PARTITION (p20260120)"), 1);
    assert_true(expire(connection, at(20260120), 17 * USEC_PER_DAY, 0) > 0);
    assert_rows("20260103 20260120 20360101 99000101");
}

static void a_reader_makes_a_change_fail_and_not_wait(void **unused)
{
    struct database_connection *reader = acquire(database);

    (void)unused;
    prepare(20260101);
    run_on(reader, "START TRANSACTION");
    run_on(reader, "SELECT id FROM block");
    prepare(20260101);
    assert_int_equal(partitions_prepare(connection, at(20260105), &err), -1);
    assert_int_equal(errno, EBUSY);
    assert_int_equal(partitions_expire(connection, at(20260105), 1, 0, &err), -1);
    assert_int_equal(errno, EBUSY);
    assert_int_equal(partitions_rebuild(connection, at(20260101) / USEC_PER_DAY, &err), -1);
    assert_int_equal(errno, EBUSY);
    assert_int_equal(number("SELECT @@lock_wait_timeout"), 15);
    database_release(reader);
    assert_soon(partitions_expire(connection, at(20260105), 1, 0, &err) == 3);
}

static int64_t bytes_on_disk;

static int add_file(const char *path, const struct stat *file, int kind, struct FTW *walk)
{
    (void)kind, (void)walk;
    bytes_on_disk += strstr(path, "/block#") ? file->st_size : 0;
    return 0;
}

static void sizes_are_those_of_the_files(void **unused)
{
    (void)unused;
    prepare(20260101);
    for (int date = 20260101; date <= 20260103; date++)
        add_row(date, 2 * MIB);
    assert_int_equal(nftw("data", add_file, 8, FTW_PHYS), 0);
    int64_t bytes = summarize(connection, at(20260103)).bytes;
    assert_int_equal(bytes, bytes_on_disk);
    assert_int_equal(expire(connection, at(20260103), 0, bytes), 0);
    assert_int_equal(expire(connection, at(20260103), 0, bytes - 1), 1);
    assert_rows("20260102 20260103");
    run("DELETE FROM block");
    rebuild(20260102);
    rebuild(20260103);
    assert_in_range(summarize(connection, at(20260103)).bytes, 1, MIB);
}

static void an_account_that_cannot_see_the_files_gets_fresh_statistics(void **unused)
{
    struct database *limited = create_database("limited", "30s");

    (void)unused;
    run("CREATE USER limited@localhost");
    run("GRANT ALL ON " QUOTED_NAME ".* TO limited@localhost");
    struct database_connection *own = acquire(limited);
    prepare(20260101);
    run("ALTER TABLE block STATS_AUTO_RECALC = 0");
    add_row(20260101, 2 * MIB);
    assert_in_range(summarize(own, at(20260101)).bytes, 2 * MIB, 4 * MIB);
    add_row(20260101, 4 * MIB);
    assert_int_equal(expire(own, at(20260102), 0, 5 * MIB), 1);
    database_release(own);
    database_destroy(limited);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        partitions_test(a_week_is_made_ahead_and_days_go_when_they_have_expired),
        partitions_test(downtime_takes_one_partition_whose_rows_do_not_go_early),
        partitions_test(a_clock_that_steps_by_years_costs_few_partitions_and_no_rows),
        partitions_test(a_reader_makes_a_change_fail_and_not_wait),
        partitions_test(sizes_are_those_of_the_files),
        partitions_test(an_account_that_cannot_see_the_files_gets_fresh_statistics),
    };

    return cmocka_run_group_tests(tests, start_server, stop_server);
}
