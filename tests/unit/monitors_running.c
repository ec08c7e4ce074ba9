/* Monitors over time: what is sent and when, hung probes, and restarts. */
#include "monitors_fixture.h"

#include "common/clock.h"
#include "stated/agent/monitors/tracker.h"

#include <dirent.h>
#include <fcntl.h>

#define MINUTE (60 * USEC_PER_SEC)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct buffer heard;

static void on_record(void *context, const struct record *record)
{
    (void)context;
    pthread_mutex_lock(&lock);
    buffer_printf(&heard, "%s %.*s %.*s\n", record->type.data, (int)record->message.len, record->message.data,
                  (int)record->fields.len, record->fields.data);
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

static void on_change(void *context, const struct check_change *change)
{
    (void)context;
    pthread_mutex_lock(&lock);
    buffer_printf(&heard, "hook %s %s\n", change->check, check_status_name(change->status));
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

static const struct monitors_hooks hooks = { on_record, on_change, NULL };

static size_t count(const char *part)
{
    pthread_mutex_lock(&lock);
    size_t found = count_in(buffer_text(&heard), part);
    pthread_mutex_unlock(&lock);
    return found;
}

static void await(const char *part, size_t more)
{
    int64_t deadline = clock_steady() + MINUTE;

    pthread_mutex_lock(&lock);
    while (count_in(buffer_text(&heard), part) < more && clock_wait(&changed, &lock, deadline) == 0)
        continue;
    pthread_mutex_unlock(&lock);
    if (count(part) < more)
        fail_msg("no \"%s\" in:\n%s", part, buffer_text(&heard));
}

static int forget(void **unused)
{
    (void)unused;
    buffer_release(&heard);
    return 0;
}

static struct monitors *start(const char *settings)
{
    struct monitors *monitors = make_monitors(settings);

    monitors_start(monitors, workdir, &hooks);
    return monitors;
}

static void assert_verdict(struct monitors *monitors, enum node_state state, const char *wanted)
{
    struct buffer reason = { 0 };

    assert_int_equal(monitors_verdict(monitors, &reason), state);
    assert_string_equal(buffer_text(&reason), wanted);
    buffer_release(&reason);
}

/* A tracker that is fed by hand, a sample a minute. */
struct bench {
    struct tracker tracker;
    struct sample sample;
    int64_t now;
};

static struct sample *begin(struct bench *bench)
{
    static const struct monitor_type type = { .name = "m" };
    static const struct monitor_settings settings = {
        .type = &type, .name = "m", .interval = MINUTE, .summary = 5 * MINUTE, .window = 60 * MINUTE
    };

    sample_init(&bench->sample, &settings);
    return &bench->sample;
}

static void end(struct bench *bench)
{
    tracker_count(&bench->tracker, &bench->sample, bench->now);
    tracker_judge(&bench->tracker, &bench->sample);
    tracker_tell(&bench->tracker, &bench->sample, bench->now, &hooks);
    sample_release(&bench->sample);
    bench->now += MINUTE;
}

/* A run for each letter: o is ok, C critical, - lacks the check and ? fails. Gives r for each that sent a
 * record. */
static void assert_records(const char *runs, const char *wanted)
{
    struct bench bench = { 0 };
    char sent[100] = "";

    for (size_t i = 0; runs[i]; i++) {
        size_t before = count("monitor.check m:x");
        struct sample *sample = begin(&bench);
        if (runs[i] == '?')
            sample_fail(sample, "broken");
        else if (runs[i] != '-')
            sample_check(sample, "x", runs[i] == 'o' ? CHECK_OK : CHECK_CRITICAL, "run %zu", i);
        end(&bench);
        sent[i] = count("monitor.check m:x") > before ? 'r' : '.';
    }
    tracker_release(&bench.tracker);
    assert_string_equal(sent, wanted);
}

static void changes_go_out_at_once_and_flapping_does_not(void **unused)
{
    (void)unused;
    assert_records("ooCCCoo", "..r..r.");
    assert_records("C??C-", "r...r");
    assert_records("CoooooooooooooCo", "rr............rr");
    forget(NULL);
    assert_records("CoCoCoCoooooCooooooooo", "rrr.......r.r.......r.");
    assert_int_equal(count("hook m:x critical"), 5);
}

static void numbers_go_out_as_summaries(void **unused)
{
    struct bench bench = { 0 };

    (void)unused;
    for (int i = 0; i <= 9; i++) {
        sample_reading(begin(&bench), "fan", NULL, i == 3 ? 1000 : 5000, "RPM");
        end(&bench);
    }
    assert_int_equal(count("monitor.readings"), 2);
    assert_int_equal(count("fan 5000 RPM {\"m:fan\":\"5000\",\"m:fan@min\":\"1000\",\"m:fan@mean\":\"4200\","
                           "\"m:fan@max\":\"5000\",\"m:fan@unit\":\"RPM\",\"monitor\":\"m\"}"),
                     1);
    tracker_release(&bench.tracker);
}

static void a_long_summary_is_split(void **unused)
{
    struct bench bench = { 0 };
    struct sample *sample = begin(&bench);
    char name[160];

    (void)unused;
    for (int i = 0; i < 500; i++) {
        snprintf(name, sizeof(name), "%0150d", i);
        sample_reading(sample, name, NULL, 7, "");
    }
    end(&bench);
    assert_int_equal(count("monitor.readings"), 2);
    assert_int_equal(count("\":\"7\""), 500);
    tracker_release(&bench.tracker);
}

static void counters_count_by_their_rise(void **unused)
{
    struct bench bench = { 0 };

    (void)unused;
    for (int minute = 0; minute < 100; minute++) {
        /* An old total, a rise of 8, and a reset after which come 4 more. */
        double errors = minute < 10 ? 5000 : minute < 20 ? 5008 : 4;
        sample_counter(begin(&bench), "errors", NULL, errors, READING_ERRORS)->limit.warning =
            limit_above(10);
        sample_counter(&bench.sample, "data", NULL, minute * 600, READING_TRAFFIC)->bytes_each = 4;
        end(&bench);
        assert_int_equal(count("m:errors:rise is warning: 12, above 10"), minute >= 20);
        assert_int_equal(count("m:errors:rise is ok"), minute >= 75);
    }
    assert_int_equal(count("\"m:data:rate\":\"40\",\"m:data:rate@unit\":\"B/s\""), 19);
    tracker_release(&bench.tracker);
}

static void the_verdict_follows_the_checks(void **unused)
{
    (void)unused;
    put_file("sys/class/net/eth0/operstate", "up");
    put_file("proc/loadavg", "9999 9999 9999");
    struct monitors *monitors =
        start("interval = \"50ms\"; sys = \"sys\"; network = {};"
              "load = { proc = \"proc\"; on_warning = \"suspect\"; };"
              "limits = ( { reading = \"load:1m\"; warning = \"1\"; }, { reading = \"load:*\"; } );");
    await("load:1m is warning", 1);
    assert_verdict(monitors, NODE_SUSPECT, "load:1m: 9999, above 1");
    await("hook network:eth0 ok", 1);
    put_file("sys/class/net/eth0/operstate", "down");
    await("network:eth0 is critical", 1);
    assert_verdict(monitors, NODE_DRAIN, "network:eth0: no link (down)");
    put_file("sys/class/net/eth0/operstate", "up");
    put_file("proc/loadavg", "0 0 0");
    await(" is ok", 2);
    assert_verdict(monitors, NODE_UP, "");
    monitors_destroy(monitors);
}

static void a_bonds_member_without_a_link_only_warns(void **unused)
{
    (void)unused;
    put_file("bonded/class/net/eth0/bonding_slave/state", "active");
    put_file("bonded/class/net/eth0/operstate", "up");
    struct monitors *monitors = start("interval = \"50ms\"; sys = \"bonded\"; network = {};");
    await("hook network:eth0 ok", 1);
    put_file("bonded/class/net/eth0/operstate", "down");
    await("network:eth0 is warning", 1);
    assert_verdict(monitors, NODE_UP, "");
    monitors_destroy(monitors);
}

static size_t count_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    size_t found = 0;

    assert_non_null(tasks);
    for (struct dirent *entry; (entry = readdir(tasks));)
        found += entry->d_name[0] != '.';
    closedir(tasks);
    return found;
}

/* Opening a FIFO that nobody writes to blocks for ever. */
static void a_probe_that_hangs_stops_nothing_and_does_not_pile_up(void **unused)
{
    (void)unused;
    put_file("hung/uptime", "5 5");
    assert_int_equal(mkfifo("hung/mdstat", 0600), 0);
    struct monitors *monitors = start("proc = \"hung\"; interval = \"50ms\"; summary = \"50ms\"; uptime = {};"
                                      "raid = { timeout = \"50ms\"; on_unknown = \"down\"; };");
    await("raid is unknown: hung", 1);
    await("monitor.readings", count("monitor.readings") + 10);
    assert_verdict(monitors, NODE_DOWN, "raid: hung: no answer within 50ms");
    assert_in_range(count_threads(), 3, 5);
    int writer = open("hung/mdstat", O_WRONLY | O_CLOEXEC);
    put_file("hung/mdstat", "");
    close(writer);
    await("raid is not present", 1);
    assert_int_equal(unlink("hung/mdstat") + mkfifo("hung/mdstat", 0600), 0);
    await("raid is unknown: hung", 2);
    monitors_destroy(monitors);
    close(open("hung/mdstat", O_WRONLY | O_CLOEXEC));
}

static void run_sel(const char *log)
{
    put_file("log", log);
    size_t before = count("monitor.readings");
    struct monitors *monitors =
        start("interval = \"50ms\"; summary = \"50ms\"; sel = { command = \"cat\"; arguments = \"log\"; };");
    await("monitor.readings", before + 2);
    monitors_destroy(monitors);
}

static void log_entries_are_reported_once_across_restarts(void **unused)
{
    (void)unused;
    run_sel("1 | 01/02/2026 | 10:00:00 | Memory | first | Asserted\n");
    run_sel("");
    run_sel("1 | 01/02/2026 | 10:00:00 | Memory #0x53 | first | Asserted\n"
            "2 | 01/02/2026 | 10:00:00 | Memory | second | Asserted\n");
    run_sel("1 | 01/03/2026 | 11:00:00 | Memory | after clearing | Asserted\n");
    assert_int_equal(count("monitor.sel"), 3);
    assert_int_equal(count("\"event\":\"second\"") + count("\"event\":\"after clearing\""), 2);
    assert_int_equal(count("backlog"), 1);
}

#define TEST(name) cmocka_unit_test_teardown(name, forget)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(changes_go_out_at_once_and_flapping_does_not),
        TEST(numbers_go_out_as_summaries),
        TEST(a_long_summary_is_split),
        TEST(counters_count_by_their_rise),
        TEST(the_verdict_follows_the_checks),
        TEST(a_bonds_member_without_a_link_only_warns),
        TEST(a_probe_that_hangs_stops_nothing_and_does_not_pile_up),
        TEST(log_entries_are_reported_once_across_restarts),
    };

    return cmocka_run_group_tests(tests, workdir_enter, workdir_leave);
}
