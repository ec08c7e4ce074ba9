/* The way of a program's events: the reducer, the agent's checks of what it prints, and a snapshot's digest.
 */
#include "common/clock.h"
#include "common/fields.h"
#include "common/text.h"
#include "logmgr/trace/app/reducer.h"
#include "logmgr/trace/control/digest.h"
#include "server/subprocess.h"
#include "stated/agent/tracing/customs.h"
#include "workdir.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define START INT64_C(1798070400) /* seconds */

static char recorded[PATH_MAX]; /* a kernel trace's archive, or "" */
static struct app_reducer *reducer;
static struct buffer told;
static uint64_t told_count, told_total;

static uint64_t number_in(const struct record *record, const char *key)
{
    struct buffer value = { 0 };

    fields_get(record->fields, span_of(key), &value);
    uint64_t number = strtoull(buffer_text(&value), NULL, 10);
    buffer_release(&value);
    return number;
}

static void take_record(const struct record *record, void *unused)
{
    (void)unused;
    assert_true(text_is_clean(record->message));
    buffer_printf(&told, "%.*s|%.*s\n", (int)record->job.len, record->job.len ? record->job.data : "",
                  (int)record->message.len, record->message.data);
    told_count += number_in(record, "count");
    told_total += number_in(record, "total_ns");
}

static int set_up(void **unused)
{
    (void)unused;
    reducer = app_reducer_create(take_record, NULL);
    return 0;
}

static int tear_down(void **unused)
{
    (void)unused;
    app_reducer_destroy(reducer);
    buffer_release(&told);
    return 0;
}

/* Rank 0 is this very thread, so it is alive; the others have ended. */
static void add(enum app_kind kind, int64_t ms, int rank, const char *name, double value)
{
    app_reducer_add(reducer, &(struct app_event){ kind, (START * 1000 + ms) * 1000000, 1000, getpid(),
                                                  rank ? INT32_MAX - rank : getpid(), rank, 9, "solver", "7",
                                                  name, value });
}

static const char *flush(int64_t seconds)
{
    buffer_clear(&told);
    told_count = told_total = 0;
    app_reducer_flush(reducer, (START + seconds) * USEC_PER_SEC, false);
    return buffer_text(&told);
}

static void ranks_fold_into_a_record_that_names_the_slowest(void **unused)
{
    (void)unused;
    add(APP_END, 0, 1, "began before the tracing", 0);
    add(APP_BEGIN, 0, 1, "step", 0);
    add(APP_BEGIN, 0, 2, "step", 0);
    add(APP_END, 10, 1, "step", 0);
    add(APP_END, 30, 2, "step", 0);
    add(APP_COUNTER, 31, 1, "r\xff", 4);
    add(APP_COUNTER, 32, 2, "r\xff", -0.5);
    add(APP_SEND, 33, 1, NULL, 2048);
    assert_string_equal(flush(1), "7|region step: 2 calls, mean 20.0 ms, longest 30.0 ms (rank 2)\n"
                                  "7|counter r\\xff: -0.5, after 2 values from -0.5 to 4 (rank 1)\n"
                                  "7|sent 1 message, 2.0 KiB, largest 2.0 KiB to rank 9\n");
    assert_string_equal(flush(2), "");
}

static void an_open_region_is_told_ever_more_rarely_while_its_thread_lives(void **unused)
{
    (void)unused;
    add(APP_BEGIN, 0, 0, "wait", 0);
    add(APP_BEGIN, 0, 1, "crashed", 0);
    assert_string_equal(flush(9), "");
    assert_string_equal(flush(11), "7|region wait: 1 thread is still in it, for up to 11.0 s (rank 0)\n");
    assert_string_equal(flush(19), "");
    assert_non_null(strstr(flush(20), "for up to 20.0 s"));
    add(APP_END, 21000, 0, "wait", 0);
    assert_string_equal(flush(22), "7|region wait: 1 call, mean 21.0 s, longest 21.0 s (rank 0)\n");
}

static void no_region_spans_a_loss(void **unused)
{
    (void)unused;
    add(APP_BEGIN, 0, 0, "step", 0);
    add(APP_LOST, 1, 0, NULL, 12);
    add(APP_END, 900, 0, "step", 0);
    assert_true(span_starts_with(span_of(flush(1)), "7|12 events were lost"));
    assert_int_equal(told_total, 0);
}

static void endless_names_share_one_record(void **unused)
{
    char name[32];

    (void)unused;
    for (int i = 0; i < 10 * APP_TALLIES_MAX; i++) {
        snprintf(name, sizeof(name), "c%d", i);
        add(APP_COUNTER, i, 0, name, 1);
    }
    assert_non_null(strstr(flush(9), "\n|counter (other): 1, after 1,800 values"));
    assert_int_equal(told_count, 10 * APP_TALLIES_MAX);
}

static void totals_do_not_depend_on_where_chunks_end(void **unused)
{
    static const char *const names[] = { "a", "b", "c", "d", "e" };
    int64_t began[ARRAY_SIZE(names)];
    uint64_t count = 0, total = 0, seen_count = 0, seen_total = 0;
    uint64_t seed = 7;
    size_t depth = 0;

    (void)unused;
    for (int64_t ms = 0; ms < 9000; ms++) {
        size_t wanted = random_below(&seed, ARRAY_SIZE(names) + 1);
        if (wanted > depth) {
            began[depth] = ms;
            add(APP_BEGIN, ms, 0, names[depth++], 0);
        } else if (wanted < depth) {
            add(APP_END, ms, 0, names[wanted], 0);
            for (; depth > wanted; count++)
                total += (uint64_t)(ms - began[--depth]) * 1000000;
        }
        if (random_below(&seed, 20) == 0 || ms == 8999) {
            flush(ms / 1000);
            seen_count += told_count;
            seen_total += told_total;
        }
    }
    assert_int_equal(seen_count, count);
    assert_int_equal(seen_total, total);
}

static struct customs open_customs(int64_t bandwidth)
{
    int root = open(".", O_RDONLY | O_DIRECTORY);

    return (struct customs){ .spool = spool_open(root, "n1", 1 << 20, NULL),
                             .root = root,
                             .bandwidth = bandwidth,
                             .burst = bandwidth };
}

static void close_customs(struct customs *customs)
{
    spool_close(customs->spool);
    close(customs->root);
    customs_release(customs);
}

static const char *clear(struct customs *customs, int uid, const char *job, int64_t now)
{
    char line[200];

    snprintf(line, sizeof(line),
             "{\"message\":\"m\",\"pid\":\"5\",\"job\":\"%s\",\"fields\":{\"uid\":\"%d\"}}\n", job, uid);
    buffer_clear(&told);
    customs_clear(customs, span_of(line), now, &told);
    return buffer_text(&told);
}

static void a_user_is_not_trusted_and_cannot_choose_a_job(void **unused)
{
    struct customs customs = open_customs(1 << 20);

    (void)unused;
    mkdir("proc", 0700);
    mkdir("proc/5", 0700);
    workdir_write("proc/5/status", span_of("Name:\tsolver\nPPid:\t0\nUid:\t4242\t4242\t4242\t4242\n"));
    workdir_write("proc/5/cgroup", span_of("0::/system.slice/slurmstepd.scope/job_77/step_0\n"));
    const char *line = clear(&customs, 4242, "78", 1);
    assert_true(strstr(line, "\"job\":\"77\"") && strstr(line, "\"claimed_job\":\"78\"") &&
                strstr(line, "\"for_uid\":4242"));
    assert_non_null(strstr(clear(&customs, 4242, "77", 2), "\"job\":\"77\""));
    unlink("proc/5/status");
    assert_non_null(strstr(clear(&customs, 4242, "77", 3), "\"job\":\"77\""));
    assert_null(strstr(clear(&customs, 4243, "77", 4), "\"job\""));
    line = clear(&customs, 0, "79", 5);
    assert_true(strstr(line, "\"job\":\"79\"") && !strstr(line, "for_uid"));
    close_customs(&customs);
}

static void what_exceeds_the_bandwidth_is_counted_and_told(void **unused)
{
    struct customs customs = open_customs(1000);
    size_t bytes = 0, passed = 0, lost = 0;

    (void)unused;
    for (int64_t i = 1; i <= 1001; i++) {
        const char *line = clear(&customs, 0, "7", i * 10 * USEC_PER_MSEC + (i > 1000 ? USEC_PER_DAY : 0));
        const char *loss = strstr(line, "\"lost\":\"");
        bool has_passed = strstr(line, "\"message\":\"m\"");
        passed += has_passed;
        bytes += has_passed && !loss ? strlen(line) : 0;
        lost += loss ? strtoul(loss + strlen("\"lost\":\""), NULL, 10) : 0;
    }
    assert_in_range(bytes, 10000, 11500);
    assert_int_equal(passed + lost, 1001);
    close_customs(&customs);
}

static void a_recorded_kernel_trace_is_digested_as_a_snapshot(void **unused)
{
    const struct subprocess tar = { .argv = (const char *[]){ "tar", "xzf", recorded, NULL },
                                    .timeout = 60 * USEC_PER_SEC };
    struct subprocess_result ended = { 0 };
    struct digest digest = { 0 };

    (void)unused;
    if (!*recorded)
        skip();
    assert_int_equal(subprocess_run(&tar, &ended, NULL), 0);
    assert_int_equal(rename("many-threads", "kernel"), 0);
    digest_read(&digest, ".");
    assert_false(digest.is_damaged);
    assert_int_equal(digest.events, 240644);
    assert_non_null(strstr(buffer_text(&digest.text), "kernel: 28,325 switches in 433 ms"));
    assert_non_null(strstr(buffer_text(&digest.text), "busiest: multithread[2673] 128 ms"));
    buffer_release(&digest.text);
    subprocess_result_release(&ended);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(ranks_fold_into_a_record_that_names_the_slowest),
        TEST(an_open_region_is_told_ever_more_rarely_while_its_thread_lives),
        TEST(no_region_spans_a_loss),
        TEST(endless_names_share_one_record),
        TEST(totals_do_not_depend_on_where_chunks_end),
        TEST(a_user_is_not_trusted_and_cannot_choose_a_job),
        TEST(what_exceeds_the_bandwidth_is_counted_and_told),
        TEST(a_recorded_kernel_trace_is_digested_as_a_snapshot),
    };

    if (!realpath("../shared/data/traces/many-threads.tar.gz", recorded))
        *recorded = '\0';
    return cmocka_run_group_tests(tests, workdir_enter, workdir_leave);
}
