/* The figures of a summary, on constructed events whose answers are known. */
#include "logmgr/trace/live/holdback.h"
#include "tests/unit/unit.h"

#define BASE (1700000000 * NSEC_PER_SEC)
#define EVENT(what, at, on, ...)                                                                             \
    (&(struct trace_event){                                                                                  \
        .kind = (what), .time = BASE + (at), .cpu = (on), .name = #what, .context_tid = -1, __VA_ARGS__ })
#define SWITCH(at, on, from, to, unwilling)                                                                  \
    EVENT(TRACE_SWITCH, at, on, .sched = { from, to, "a", "b", 0, unwilling, false })
#define WAKE(what, at, who) EVENT(what, at, 0, .thread = { .tid = (who), .comm = "" })
#define CALL(what, at, on, which) EVENT(what, at, on, .syscall = { .name = (which) })
#define BLOCK(what, at, where)                                                                               \
    EVENT(what, at, 0, .block = { .device = 8 << 20, .sector = (where), .sectors = 8, .name = "" })

static void add(struct summary *summary, const struct trace_event *event)
{
    assert_int_equal(summary_add(summary, event), 0);
}

static void waits_start_at_the_wakeup_or_the_preemption(void **unused)
{
    struct summary summary = { 0 };

    (void)unused;
    add(&summary, WAKE(TRACE_WAKING, 10, 7));
    add(&summary, WAKE(TRACE_WAKEUP, 20, 7));
    add(&summary, SWITCH(50, 0, 0, 7, true));
    add(&summary, WAKE(TRACE_WAKEUP, 60, 7)); /* it is running: no wait begins */
    add(&summary, SWITCH(100, 0, 7, 8, true));
    add(&summary, SWITCH(500, 0, 8, 7, false));
    assert_int_equal(summary.wakeups[WHOLE].count, 1);
    assert_int_equal(summary.wakeups[WHOLE].total_ns, 30);
    assert_int_equal(summary.preempted[WHOLE].total_ns, 400);
    assert_int_equal(threads_find(&summary.threads, 7)->cpu_ns[WHOLE], 50);
    summary_release(&summary);
}

static void a_call_follows_its_thread_and_is_not_timed_across_a_loss(void **unused)
{
    struct summary summary = { 0 };

    (void)unused;
    add(&summary, SWITCH(10, 0, 0, 7, false));
    add(&summary, CALL(TRACE_SYSCALL_ENTRY, 20, 0, "read"));
    add(&summary, SWITCH(30, 0, 7, 8, false));
    add(&summary, CALL(TRACE_SYSCALL_EXIT, 40, 0, ""));
    add(&summary, SWITCH(50, 1, 0, 7, false));
    add(&summary, CALL(TRACE_SYSCALL_EXIT, 90, 1, ""));
    add(&summary, CALL(TRACE_SYSCALL_ENTRY, 100, 1, "read"));
    add(&summary, EVENT(TRACE_LOST, 100, 0, .lost = { .events = 5 }));
    add(&summary, CALL(TRACE_SYSCALL_EXIT, 900, 1, "read"));
    struct measure calls = rows_sum(&summary.tables[TABLE_SYSCALLS], WHOLE);
    assert_int_equal(calls.count, 2);
    assert_int_equal(calls.timed, 1);
    assert_int_equal(calls.total_ns, 70);
    assert_int_equal(summary.totals[WHOLE].lost_events, 5);
    summary_release(&summary);
}

static void requests_may_complete_out_of_order(void **unused)
{
    struct summary summary = { 0 };

    (void)unused;
    add(&summary, EVENT(TRACE_BLOCK_DEVICE, 1, 0, .block = { .device = 8 << 20, .name = "sda" }));
    add(&summary, BLOCK(TRACE_BLOCK_ISSUE, 10, 64));
    add(&summary, BLOCK(TRACE_BLOCK_ISSUE, 20, 128));
    add(&summary, BLOCK(TRACE_BLOCK_COMPLETE, 25, 128));
    add(&summary, BLOCK(TRACE_BLOCK_COMPLETE, 110, 64));
    const struct rows *rows = &summary.tables[TABLE_BLOCK];
    assert_string_equal(rows_name(rows, 0), "sda read");
    assert_int_equal(rows->rows[0].of[WHOLE].max_ns, 100);
    assert_int_equal(rows->rows[0].bytes[WHOLE], 8192);
    summary_release(&summary);
}

static int count_busy_second(const struct summary *summary, void *count)
{
    *(int *)count += summary->totals[SECOND].busy_ns == NSEC_PER_SEC;
    return 0;
}

static void a_thread_that_never_switches_counts_in_every_second(void **unused)
{
    int seconds = 0;
    struct summary summary = { .on_second = count_busy_second, .context = &seconds };

    (void)unused;
    add(&summary, SWITCH(0, 0, 0, 7, false));
    assert_int_equal(summary_advance(&summary, BASE + 3 * NSEC_PER_SEC), 0);
    assert_int_equal(seconds, 3);
    assert_int_equal(summary_advance(&summary, BASE + 86400 * NSEC_PER_SEC), 0);
    assert_int_equal(seconds, 3);
    summary_release(&summary);
}

static void short_threads_are_forgotten_but_counted(void **unused)
{
    struct summary summary = { 0 };
    int64_t kept_ns = 0;

    (void)unused;
    add(&summary, SWITCH(0, 0, 0, 1, false));
    for (int32_t tid = 1; tid < 2 * THREADS_MAX; tid++)
        add(&summary, SWITCH(1000 + tid, 0, tid, tid + 1, false));
    assert_in_range(HASH_COUNT(summary.threads.table), 1, THREADS_MAX);
    assert_int_equal(threads_find(&summary.threads, 1)->cpu_ns[WHOLE], 1001);
    for (const struct thread *thread = summary.threads.table; thread; thread = thread->hh.next)
        kept_ns += thread->cpu_ns[WHOLE];
    assert_int_equal(kept_ns + summary.threads.forgotten_ns, summary.totals[WHOLE].busy_ns);
    summary_release(&summary);
}

static void a_percentile_is_at_most_an_eighth_too_high(void **unused)
{
    uint64_t seed = 7;

    (void)unused;
    for (int i = 0; i < 2000; i++) {
        struct histogram histogram = { 0 };
        uint64_t ns = random_next(&seed) >> (1 + i % 63);
        histogram_add(&histogram, (int64_t)ns);
        assert_in_range(histogram_percentile(&histogram, 99, INT64_MAX), ns, ns + ns / 8);
    }
}

static void overlapping_chunks_are_put_in_order(void **unused)
{
    struct summary summary = { 0 };
    struct holdback holdback = { .summary = &summary, .overlap = 1000 };

    (void)unused;
    assert_int_equal(holdback_add(&holdback, SWITCH(50, 1, 0, 7, false)), 0);
    assert_int_equal(holdback_begin_chunk(&holdback), 0);
    assert_int_equal(holdback_add(&holdback, WAKE(TRACE_WAKEUP, 20, 7)), 0);
    assert_int_equal(holdback_finish(&holdback), 0);
    assert_int_equal(summary.wakeups[WHOLE].total_ns, 30);
    assert_string_equal(threads_find(&summary.threads, 7)->name, "b");
    summary_release(&summary);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waits_start_at_the_wakeup_or_the_preemption),
        cmocka_unit_test(a_call_follows_its_thread_and_is_not_timed_across_a_loss),
        cmocka_unit_test(requests_may_complete_out_of_order),
        cmocka_unit_test(a_thread_that_never_switches_counts_in_every_second),
        cmocka_unit_test(short_threads_are_forgotten_but_counted),
        cmocka_unit_test(a_percentile_is_at_most_an_eighth_too_high),
        cmocka_unit_test(overlapping_chunks_are_put_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
