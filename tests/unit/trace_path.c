/* Critical paths of constructed histories. A path is written as "START-END HOST TID KIND DETAIL" lines. */
#include "logmgr/trace/path/index.h"
#include "logmgr/trace/path/ranking.h"
#include "unit.h"

#include <inttypes.h>

#define EPOCH INT64_C(1700000000000000000)

enum {
    HOSTS = 3,
    TIMER = 1,
    NET_RX = 3,
    BLOCK = 4
};

static struct path_host *hosts[HOSTS];
static int64_t skews[HOSTS];
static size_t host_count, here;

static struct path_task task(int64_t tid)
{
    return (struct path_task){ tid, "t" };
}

/* Later events are this host's, whose clock is ahead by skew. */
static void add_host(int64_t skew)
{
    here = host_count++;
    hosts[here] = path_index_create();
    skews[here] = skew;
}

static struct path_host *at(int64_t time, uint32_t cpu)
{
    path_index_at(hosts[here], EPOCH + time + skews[here], cpu);
    return hosts[here];
}

static void sleeps(int64_t time, uint32_t cpu, int64_t prev, int64_t next)
{
    path_index_switch(at(time, cpu), task(prev), false, task(next));
}

static void runs(int64_t time, uint32_t cpu, int64_t next)
{
    path_index_switch(at(time, cpu), task(0), true, task(next));
}

static void wakes(int64_t time, uint32_t cpu, int64_t tid)
{
    path_index_wakeup(at(time, cpu), task(tid));
}

static void sends(int64_t time, uint32_t seq)
{
    path_index_packet(at(time, 0), true, seq, 0, 0);
}

/* Wakes the thread, if there is one, which runs at once. */
static void receives(int64_t time, uint32_t seq, int64_t tid)
{
    path_index_enter(at(time, 0), PATH_SOFTIRQ, NET_RX, "NET_RX");
    path_index_packet(at(time, 0), false, seq, 0, 0);
    if (tid)
        wakes(time, 0, tid);
    path_index_leave(at(time, 0), PATH_SOFTIRQ);
    if (tid)
        runs(time, 0, tid);
}

static void join(struct path_cluster *cluster)
{
    for (size_t i = 0; i < host_count; i++)
        path_index_finish(hosts[i], (const char[]){ (char)('a' + i), 0 });
    path_cluster_join(cluster, hosts, host_count, 0);
}

static void forget(struct path_cluster *cluster)
{
    path_cluster_release(cluster);
    while (host_count)
        path_index_destroy(hosts[--host_count]);
}

static void path_between_is(int64_t tid, int64_t since, int64_t until, const char *expected)
{
    struct path_cluster cluster;
    struct path_thread thread;
    struct path path;
    struct buffer text = { 0 };

    join(&cluster);
    assert_true(path_host_find_thread(hosts[0], tid, EPOCH + since, EPOCH + until, &thread));
    path_walk(&path, &cluster, &thread, EPOCH + since, EPOCH + until);
    for (const struct path_segment *part = path.segments; part < path.segments + path.count; part++) {
        const char *detail = path_text(&path, part->label.detail);
        buffer_printf(&text, "%" PRId64 "-%" PRId64 " %s %" PRId64 " %s%s%s\n", part->start - EPOCH,
                      part->end - EPOCH, path_host_of(&path, part->label.host), part->label.tid,
                      path_kind_name(part->label.kind), *detail ? " " : "", detail);
    }
    path_release(&path);
    forget(&cluster);
    assert_string_equal(buffer_text(&text), expected);
    buffer_release(&text);
}

static void path_is(int64_t tid, const char *expected)
{
    path_between_is(tid, 0, INT32_MAX, expected);
}

/* 1 waits for 2, which waits for 3. */
static void add_chain(void)
{
    add_host(0);
    runs(0, 0, 1);
    runs(0, 1, 2);
    runs(0, 2, 3);
    sleeps(10, 0, 1, 0);
    sleeps(20, 1, 2, 0);
    wakes(50, 2, 2);
    runs(55, 1, 2);
    wakes(70, 1, 1);
    runs(70, 0, 1);
    sleeps(80, 0, 1, 0);
}

static void a_wait_is_replaced_by_its_wakers_path(void **unused)
{
    (void)unused;
    add_chain();
    path_is(1, "0-10 a 1 running\n10-20 a 2 running\n20-50 a 3 running\n50-55 a 2 runnable on an idle CPU\n"
               "55-70 a 2 running\n70-80 a 1 running\n");
    add_chain();
    path_between_is(1, 15, 30, "15-20 a 2 running\n20-30 a 3 running\n");
}

static void preemption_names_who_had_the_cpu(void **unused)
{
    (void)unused;
    add_host(0);
    runs(0, 0, 1);
    path_index_enter(at(5, 0), PATH_IRQ, 9, "acpi");
    path_index_leave(at(8, 0), PATH_IRQ);
    path_index_switch(at(10, 0), task(1), true, task(2));
    wakes(15, 0, 1);
    sleeps(20, 0, 2, 3);
    sleeps(35, 0, 3, 1);
    at(40, 0);
    path_is(1, "0-5 a 1 running\n5-8 a 1 interrupt irq 9 acpi\n8-10 a 1 running\n"
               "10-20 a 1 runnable behind t (2)\n20-35 a 1 runnable behind t (3)\n35-40 a 1 running\n");
}

static void a_handler_and_not_the_thread_that_it_interrupts_is_the_waker(void **unused)
{
    (void)unused;
    add_host(0);
    runs(0, 0, 1);
    runs(0, 1, 2);
    sleeps(10, 0, 1, 0);
    path_index_enter(at(18, 1), PATH_SOFTIRQ, BLOCK, "BLOCK");
    path_index_disk_done(at(19, 1), 8 << 20 | 16);
    wakes(20, 1, 1);
    runs(20, 0, 1);
    sleeps(22, 0, 1, 0);
    path_index_enter(at(29, 1), PATH_IRQ, 4, "ttyS0");
    wakes(30, 1, 1);
    runs(30, 0, 1);
    path_index_leave(at(31, 1), PATH_IRQ);
    path_index_leave(at(31, 1), PATH_SOFTIRQ);
    sleeps(32, 0, 1, 0);
    path_index_enter(at(39, 1), PATH_HRTIMER, 77, "");
    wakes(40, 1, 1);
    path_is(1, "0-10 a 1 running\n10-20 a 1 disk device 8:16\n20-22 a 1 running\n"
               "22-30 a 1 interrupt irq 4 ttyS0\n30-32 a 1 running\n32-40 a 1 timer hrtimer\n");
}

static void waking_names_the_waker_though_another_cpu_ends_the_wakeup(void **unused)
{
    (void)unused;
    add_host(0);
    runs(0, 0, 1);
    runs(0, 1, 2);
    sleeps(10, 0, 1, 3);
    path_index_waking(at(20, 1), task(1));
    wakes(22, 0, 1);
    sleeps(25, 0, 3, 1);
    /* This one begins before the thread has left its CPU. */
    path_index_waking(at(29, 1), task(1));
    sleeps(30, 0, 1, 3);
    wakes(32, 0, 1);
    sleeps(35, 0, 3, 1);
    path_is(1, "0-10 a 1 running\n10-20 a 2 running\n20-25 a 1 runnable behind t (3)\n25-30 a 1 running\n"
               "30-35 a 1 runnable behind t (3)\n");
}

static void add_two_children_with_one_tid(void)
{
    add_host(0);
    runs(0, 0, 1);
    runs(0, 1, 2);
    sleeps(10, 0, 1, 0);
    path_index_fork(at(20, 1), task(2), task(3));
    sleeps(25, 1, 2, 3);
    path_index_exit(at(38, 1), task(3));
    wakes(40, 1, 1);
    runs(40, 0, 1);
    sleeps(42, 1, 3, 0);
    path_index_fork(at(50, 0), task(1), task(3));
    runs(50, 1, 3);
    at(60, 0);
}

static void a_life_runs_from_fork_to_exit_and_the_parent_comes_before(void **unused)
{
    (void)unused;
    add_two_children_with_one_tid();
    path_is(1, "0-10 a 1 running\n10-20 a 2 running\n20-25 a 3 runnable behind t (2)\n25-40 a 3 running\n"
               "40-60 a 1 running\n");
    add_two_children_with_one_tid();
    path_is(3, "20-25 a 3 runnable behind t (2)\n25-42 a 3 running\n");
    add_two_children_with_one_tid();
    path_between_is(3, 45, 100, "50-60 a 3 running\n");
}

static void edges_and_gaps_are_unknown(void **unused)
{
    (void)unused;
    add_host(0);
    at(0, 0);
    runs(10, 0, 1);
    sleeps(20, 0, 1, 0);
    runs(30, 0, 1);
    sleeps(40, 0, 2, 0);
    runs(50, 0, 1);
    sleeps(60, 0, 1, 0);
    at(70, 0);
    path_is(1, "0-10 a 1 unknown before its first event\n10-20 a 1 running\n"
               "20-30 a 1 unknown waker not traced\n30-50 a 1 unknown missing events\n50-60 a 1 running\n"
               "60-70 a 1 unknown asleep when the trace ends\n");
}

static void a_wakeup_after_lost_events_explains_only_the_time_since(void **unused)
{
    (void)unused;
    add_host(0);
    runs(0, 0, 1);
    runs(0, 1, 2);
    sleeps(10, 0, 1, 0);
    path_index_loss(hosts[0], EPOCH + 20, EPOCH + 30);
    sleeps(35, 1, 2, 3);
    wakes(40, 1, 1);
    runs(40, 0, 1);
    path_index_loss(hosts[0], EPOCH + 50, EPOCH + 60);
    at(70, 0);
    path_is(1, "0-10 a 1 running\n10-30 a 1 unknown lost events\n30-35 a 3 unknown before its first event\n"
               "35-40 a 3 running\n40-50 a 1 running\n50-70 a 1 unknown lost events\n");
}

static void the_path_crosses_three_hosts_with_wrong_clocks(void **unused)
{
    (void)unused;
    add_host(0);
    runs(0, 0, 1);
    sends(10, 1);
    sleeps(12, 0, 1, 0);
    receives(100, 4, 1);
    at(110, 0);
    add_host(-5000000000);
    at(0, 0);
    receives(20, 1, 2);
    sends(30, 2);
    sleeps(31, 0, 2, 0);
    receives(80, 3, 2);
    sends(90, 4);
    add_host(777);
    at(0, 0);
    receives(40, 2, 3);
    sends(70, 3);
    path_is(1, "0-12 a 1 running\n12-20 b 2 network from a\n20-31 b 2 running\n31-40 c 3 network from b\n"
               "40-70 c 3 running\n70-80 b 2 network from c\n80-90 b 2 running\n90-100 a 1 network from b\n"
               "100-110 a 1 running\n");
}

static void a_delayed_acknowledgement_is_the_peers_timer(void **unused)
{
    (void)unused;
    add_host(0);
    runs(0, 0, 1);
    sends(10, 1);
    sleeps(10, 0, 1, 0);
    receives(70, 2, 1);
    add_host(1000);
    runs(0, 0, 0);
    path_index_enter(at(20, 0), PATH_SOFTIRQ, NET_RX, "NET_RX");
    path_index_packet(at(20, 0), false, 1, 0, 0);
    path_index_arm_timer(at(20, 0), 5);
    path_index_enter(at(59, 0), PATH_SOFTIRQ, TIMER, "TIMER");
    path_index_enter(at(59, 0), PATH_WHEEL_TIMER, 5, "");
    sends(60, 2);
    path_is(1, "0-10 a 1 running\n10-20 b 0 network from a\n20-60 b 0 timer kernel timer\n"
               "60-70 a 1 network from b\n");
}

static void add_segment_sent_twice(int64_t second)
{
    add_host(0);
    runs(0, 0, 1);
    sleeps(10, 0, 1, 0);
    receives(900000, 1, 1);
    add_host(0);
    runs(0, 0, 2);
    sends(20, 1);
    sends(second, 1);
}

static void a_retransmission_has_no_match_but_a_bonded_devices_copy_has(void **unused)
{
    (void)unused;
    add_segment_sent_twice(800000);
    path_is(1, "0-10 a 1 running\n10-900000 a 1 network sender not found\n");
    add_segment_sent_twice(22);
    path_is(1, "0-10 a 1 running\n10-20 b 2 running\n20-900000 a 1 network from b\n");
}

/* Plausible more often than not, with equal stamps and contradictions among them. */
static void add_random_event(uint64_t *seed, int64_t time, int64_t *running)
{
    uint32_t cpu = (uint32_t)random_below(seed, 2);
    int64_t tid = 1 + (int64_t)random_below(seed, 4);
    enum path_handler_type type = (enum path_handler_type)random_below(seed, 4);
    struct path_host *host = at(time, cpu);
    size_t choice = random_below(seed, 100);

    if (choice < 35) {
        int64_t next = choice < 8 ? 0 : tid;
        path_index_switch(host, task(choice == 34 ? tid : running[cpu]), choice % 4 == 0, task(next));
        running[cpu] = next;
    } else if (choice < 65) {
        (choice % 2 ? path_index_waking : path_index_wakeup)(host, task(tid));
    } else if (choice < 73) {
        path_index_enter(host, type, random_below(seed, 12), "x");
    } else if (choice < 81) {
        path_index_leave(host, type);
    } else if (choice < 85) {
        path_index_arm_timer(host, random_below(seed, 12));
    } else if (choice < 91) {
        path_index_packet(host, true, (uint32_t)(time / 8 * HOSTS) + (uint32_t)here, 0, 0);
    } else if (choice < 97) {
        path_index_enter(host, PATH_SOFTIRQ, NET_RX, "NET_RX");
        path_index_packet(host, false, (uint32_t)((time / 8 - 1) * HOSTS) + (uint32_t)(here + 1) % HOSTS, 0,
                          0);
        path_index_wakeup(host, task(tid));
    } else if (choice < 99) {
        path_index_fork(host, task(1 + tid % 4), task(tid));
    } else {
        path_index_loss(host, EPOCH + skews[here] + time, EPOCH + skews[here] + time + tid * 5 - 5);
    }
}

static void check_tiling(const struct path *path)
{
    size_t count;
    struct path_share *shares = path_rank(path, PATH_BY_THREAD, &count);
    int64_t time = path->start, total = 0;
    for (size_t i = 0; i < path->count; i++) {
        assert_int_equal(path->segments[i].start, time);
        assert_true(path->segments[i].end > time);
        assert_int_not_equal(path->segments[i].label.kind, PATH_WAITING);
        time = path->segments[i].end;
    }
    assert_int_equal(time, path->end);
    for (size_t i = 0; i < count; i++) {
        assert_true(i == 0 || shares[i].total_ns <= shares[i - 1].total_ns);
        total += shares[i].total_ns;
    }
    assert_int_equal(total, path->end - path->start);
    free(shares);
}

static void segments_tile_the_span_whatever_the_events(void **unused)
{
    uint64_t seed = 7;
    size_t remote = 0;
    (void)unused;
    for (int round = 0; round < 1000; round++) {
        struct path_cluster cluster;
        for (int host = 0; host < HOSTS; host++) {
            int64_t running[2] = { 0 };
            add_host(host * (int64_t)random_below(&seed, 100000));
            for (int64_t time = 0; time < 600; time += (int64_t)random_below(&seed, 6))
                add_random_event(&seed, time, running);
        }
        join(&cluster);
        for (int64_t tid = 1; tid <= 4; tid++) {
            int64_t since = EPOCH - 100 + (int64_t)random_below(&seed, 500);
            int64_t until = since + 1 + (int64_t)random_below(&seed, 700);
            struct path_thread thread;
            struct path path;
            if (!path_host_find_thread(hosts[0], tid, since, until, &thread))
                continue;
            path_walk(&path, &cluster, &thread, since, until);
            check_tiling(&path);
            for (size_t i = 0; i < path.count; i++)
                remote += path.segments[i].label.host != 0;
            path_release(&path);
        }
        forget(&cluster);
    }
    assert_true(remote > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_is_replaced_by_its_wakers_path),
        cmocka_unit_test(preemption_names_who_had_the_cpu),
        cmocka_unit_test(a_handler_and_not_the_thread_that_it_interrupts_is_the_waker),
        cmocka_unit_test(waking_names_the_waker_though_another_cpu_ends_the_wakeup),
        cmocka_unit_test(a_life_runs_from_fork_to_exit_and_the_parent_comes_before),
        cmocka_unit_test(edges_and_gaps_are_unknown),
        cmocka_unit_test(a_wakeup_after_lost_events_explains_only_the_time_since),
        cmocka_unit_test(the_path_crosses_three_hosts_with_wrong_clocks),
        cmocka_unit_test(a_delayed_acknowledgement_is_the_peers_timer),
        cmocka_unit_test(a_retransmission_has_no_match_but_a_bonded_devices_copy_has),
        cmocka_unit_test(segments_tile_the_span_whatever_the_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
