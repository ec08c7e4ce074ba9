/* The board of readings, and anomalies on seeded data with known faults. */
#include "unit.h"

#include "common/clock.h"
#include "common/fields.h"
#include "stated/readings/board.h"
#include "stated/readings/usual.h"

#include <math.h>
#include <stdio.h>

#define START (INT64_C(1798000000) * USEC_PER_SEC)
#define STEP (300 * USEC_PER_SEC)

struct rig {
    struct readings_settings settings;
    struct board *board, *second; /* the second, if any, hears what the first reports */
    int64_t now;
    struct buffer log, shown;
};

static int set_up(void **state)
{
    struct rig *rig = *state = calloc(1, sizeof(*rig));

    readings_settings_read(NULL, &rig->settings, NULL);
    rig->board = board_create(&rig->settings);
    rig->now = START;
    return 0;
}

static int tear_down(void **state)
{
    struct rig *rig = *state;

    board_destroy(rig->board);
    board_destroy(rig->second);
    buffer_release(&rig->log);
    buffer_release(&rig->shown);
    free(rig);
    return 0;
}

static struct record summary(const struct rig *rig, const char *host, const char *monitor, const char *fields)
{
    struct record record = RECORD_INIT;

    record.time = record.received = rig->now;
    record.trusted = true;
    record.host = span_of(host);
    record.program = span_of(monitor);
    record.type = span_of("monitor.readings");
    record.fields = span_of(fields);
    return record;
}

static void take(struct rig *rig, struct record record)
{
    board_take(rig->board, &record, rig->now);
    if (rig->second)
        board_take(rig->second, &record, rig->now);
}

static void take_value(struct rig *rig, int node, const char *name, double value, const char *unit)
{
    char host[16], fields[200];

    snprintf(host, sizeof(host), "n%d", node);
    snprintf(fields, sizeof(fields), "{\"%s\":\"%g\",\"%s@unit\":\"%s\"}", name, value, name, unit);
    take(rig, summary(rig, host, name, fields));
}

static uint32_t type_of(void *context, const char *host)
{
    (void)context;
    return (uint32_t)strtol(host + 1, NULL, 10) / 100;
}

static int note_report(void *context, const struct record *record)
{
    struct rig *rig = context;
    struct record echo = *record;

    buffer_printf(&rig->log, "%s %s %.*s\n", record->type.data + strlen("monitor."), record->host.data,
                  (int)record->message.len, record->message.data);
    echo.trusted = true;
    if (rig->second)
        board_take(rig->second, &echo, rig->now);
    return 0;
}

static void end_step(struct rig *rig)
{
    board_compare(rig->board, type_of, NULL, rig->now);
    board_report(rig->board, note_report, rig, rig->now);
    rig->now += STEP;
}

static const char *show(struct rig *rig, const char *host)
{
    buffer_clear(&rig->shown);
    board_show(rig->board, host, &rig->shown);
    return buffer_text(&rig->shown);
}

/* Eight nodes, of which n3 has its own speed. */
static void run_fans(struct rig *rig, int steps, double odd)
{
    for (int step = 0; step < steps; step++) {
        for (int node = 0; node < 8; node++)
            take_value(rig, node, "ipmi:Fan1", node == 3 ? odd : 5000, "RPM");
        end_step(rig);
    }
}

static double uniform(uint64_t *seed)
{
    return ((double)random_below(seed, 1 << 30) + 1) / (1 << 30);
}

static double normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log(uniform(seed)));

    return radius * cos(2 * M_PI * uniform(seed));
}

static void spread_is_the_deviation_of_normal_data_despite_wild_values(void **unused)
{
    float values[2000];
    uint64_t seed = 1;

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(values); i++)
        values[i] = i % 50 ? (float)(100 + 10 * normal(&seed)) : 1e9F;
    struct usual usual = usual_of(values, ARRAY_SIZE(values), (struct least_spread){ 0 });
    assert_float_equal(usual.median, 100, 1);
    assert_float_equal(usual.spread, 10, 1);
}

static void shows_the_last_summary_of_each_monitor(void **state)
{
    struct rig *rig = *state;
    const struct record first = summary(rig, "n1", "x", "{\"x:gone\":\"1\",\"x:a@b\":\"2\"}");

    take(rig, first);
    rig->now += STEP;
    take(rig, summary(rig, "n1", "x",
                      "{\"x:a@b\":\"3\",\"x:a@b@min\":\"1\",\"x:a@b@unit\":\"\\\"\",\"x:bad\":\"nan\","
                      "\"x:bad@min\":\"1\",\"monitor\":\"7\"}"));
    take(rig, summary(rig, "n1", "x", "{\"x:part2\":\"-0.5\"}"));
    take(rig, first);
    assert_string_equal(
        show(rig, "n1"),
        "[{\"name\":\"x:a@b\",\"value\":3,\"unit\":\"\\\"\",\"time\":\"2026-12-23T04:31:40.000000Z\"},"
        "{\"name\":\"x:part2\",\"value\":-0.5,\"time\":\"2026-12-23T04:31:40.000000Z\"}]");
}

static void takes_only_trusted_news(void **state)
{
    struct rig *rig = *state;
    struct record forged = summary(rig, "n1", "x", "{\"x:a\":\"1\"}"), imported = forged;

    forged.trusted = false;
    imported.imported = true;
    take(rig, forged);
    take(rig, imported);
    assert_string_equal(show(rig, "n1"), "[]");
}

static void follows_a_node_whose_clock_is_set_back(void **state)
{
    struct rig *rig = *state;

    take(rig, summary(rig, "n1", "x", "{\"x:a\":\"1\"}"));
    rig->now += STEP;
    struct record later = summary(rig, "n1", "x", "{\"x:a\":\"2\"}");
    later.time -= 10 * STEP;
    take(rig, later);
    assert_non_null(strstr(show(rig, "n1"), "\"value\":2"));
}

static void memory_is_bounded_and_comes_back(void **state)
{
    struct rig *rig = *state;
    char fields[40];

    rig->settings.max_readings = 50;
    for (int i = 0; i < 1000; i++, rig->now += STEP) {
        snprintf(fields, sizeof(fields), "{\"x:pid%d\":\"1\"}", i);
        take(rig, summary(rig, "n0", "x", fields));
    }
    assert_int_equal(board_count(rig->board).readings, 3);
    assert_int_equal(board_count(rig->board).dropped_at, 0);
    for (int node = 1; node < 1000; node++)
        take_value(rig, node, "x:a", 1, "");
    assert_int_equal(board_count(rig->board).readings, 50);
    assert_int_equal(board_count(rig->board).dropped_at, rig->now);
    rig->now += 8 * USEC_PER_DAY;
    end_step(rig);
    assert_int_equal(board_count(rig->board).nodes, 0);
}

static void a_spike_is_nothing_and_a_lasting_fault_is_reported_once(void **state)
{
    struct rig *rig = *state;

    run_fans(rig, 20, 5000);
    run_fans(rig, 1, 0);
    run_fans(rig, 1, 5000);
    assert_string_equal(buffer_text(&rig->log), "");
    run_fans(rig, 10, 2000);
    assert_non_null(
        strstr(show(rig, "n3"), "\"anomaly\":{\"against\":\"peers\",\"usual\":5000,\"score\":-24,"));
    run_fans(rig, 5, 5000);
    assert_string_equal(buffer_text(&rig->log),
                        "anomaly n3 ipmi:Fan1 is 2000 RPM, far below the 5000 RPM of its 7 peers\n"
                        "normal n3 ipmi:Fan1 is 5000 RPM, again near the 5000 RPM of its 7 peers\n");
}

static void a_lone_node_is_compared_with_its_past_until_that_catches_up(void **state)
{
    struct rig *rig = *state;

    for (int step = 0; step < 100; step++) {
        take_value(rig, 0, "ipmi:Temp", step < 20 ? 40 : 70, "C");
        end_step(rig);
    }
    assert_non_null(strstr(buffer_text(&rig->log),
                           "anomaly n0 ipmi:Temp is 70 C, far above the 40 C of its own past\n"
                           "normal n0 "));
    assert_int_equal(board_count(rig->board).anomalies, 0);
}

static void a_successor_repeats_nothing_and_reports_the_end(void **state)
{
    struct rig *rig = *state;

    rig->second = board_create(&rig->settings);
    run_fans(rig, 3, 2000);
    board_destroy(rig->board);
    rig->board = rig->second;
    rig->second = NULL;
    buffer_clear(&rig->log);
    run_fans(rig, 3, 2000);
    assert_string_equal(buffer_text(&rig->log), "");
    run_fans(rig, 3, 5000);
    assert_string_equal(buffer_text(&rig->log),
                        "normal n3 ipmi:Fan1 is 5000 RPM, again near the 5000 RPM of its 7 peers\n");
}

static void one_missing_memory_module_shows(void **state)
{
    struct rig *rig = *state;

    for (int step = 0; step < 2; step++) {
        for (int node = 0; node < 8; node++) {
            take_value(rig, node, "memory:total", (node == 5 ? 31 : 32) * 16e9 + node * 1e6, "B");
            take_value(rig, node, "memory:used", node == 2 ? 97 : 3, "%");
        }
        end_step(rig);
    }
    assert_non_null(strstr(buffer_text(&rig->log), "anomaly n5 memory:total"));
    assert_int_equal(board_count(rig->board).anomalies, 1);
}

/* The simulated cluster: four types of 64 nodes, for two days. Jobs come and go, and heat their nodes. Nodes
 * differ by 3%, the room has a daily cycle, noise has heavy tails, and one reading in 500 is garbage. */
enum {
    TYPES = 4,
    OF_A_TYPE = 64,
    STEPS = 576,
    FAULTS_OF_A_SIZE = 12
};

static const struct {
    const char *name, *unit;
    double idle, busy, grain;
} sensors[] = { { "ipmi:Fan1", "RPM", 4000, 7000, 60 },
                { "ipmi:CPU Temp", "C", 38, 68, 1 },
                { "ipmi:Inlet Temp", "C", 22, 23, 1 },
                { "ipmi:Power", "W", 150, 420, 2 } };

static const double fault_sizes[] = { 0.1, 0.2, 0.3, 0.5 };

struct simulated {
    int number, fault_step, fault_sensor, fault_size;
    double bias[ARRAY_SIZE(sensors)], effort;
    bool is_detected;
};

static void simulate(struct rig *rig, struct simulated *node, int step, uint64_t *seed)
{
    if (!step || random_below(seed, node->effort > 0 ? 48 : 12) == 0)
        node->effort = random_below(seed, 4) ? 0.9 + 0.1 * uniform(seed) : 0;
    take_value(rig, node->number, "load:per_cpu", node->effort, "");
    for (int i = 0; i < (int)ARRAY_SIZE(sensors); i++) {
        double noise = 0.015 * normal(seed) * (random_below(seed, 20) ? 1 : 4);
        double value = (sensors[i].idle + (sensors[i].busy - sensors[i].idle) * node->effort) *
                       (1 + node->bias[i] + noise + 0.03 * sin(step * M_PI / 144));
        if (node->fault_step && step >= node->fault_step && i == node->fault_sensor)
            value *= 1 + (i ? 1 : -1) * fault_sizes[node->fault_size];
        value = random_below(seed, 500) ? round(value / sensors[i].grain) * sensors[i].grain : 0;
        take_value(rig, node->number, sensors[i].name, value, sensors[i].unit);
    }
}

/* An alarm is a detection if it names a faulty sensor within an hour of the fault. Returns the false ones. */
static int score_alarms(struct rig *rig, struct simulated *nodes, int step)
{
    int false_alarms = 0;

    for (const char *line = buffer_text(&rig->log); (line = strstr(line, "anomaly n"));) {
        char *name;
        long number = strtol(line + strlen("anomaly n"), &name, 10);
        struct simulated *node = &nodes[number / 100 * OF_A_TYPE + number % 100];
        bool is_true = node->fault_step && step >= node->fault_step &&
                       span_starts_with(span_of(name + 1), sensors[node->fault_sensor].name);
        node->is_detected |= is_true && step < node->fault_step + 12;
        false_alarms += !is_true;
        line = name;
    }
    buffer_clear(&rig->log);
    return false_alarms;
}

static void seeded_faults_are_detected_with_few_false_alarms(void **state)
{
    static struct simulated nodes[TYPES * OF_A_TYPE];
    int false_alarms = 0, detected[ARRAY_SIZE(fault_sizes)] = { 0 };
    uint64_t seed = 6;

    for (int i = 0; i < (int)ARRAY_SIZE(nodes); i++) {
        int type = i / OF_A_TYPE, place = i % OF_A_TYPE;
        nodes[i].number = type * 100 + place;
        for (size_t j = 0; j < ARRAY_SIZE(sensors); j++)
            nodes[i].bias[j] = 0.25 * type + 0.03 * normal(&seed);
        if (place < FAULTS_OF_A_SIZE) {
            nodes[i].fault_step = 100 + (int)random_below(&seed, STEPS - 120);
            nodes[i].fault_sensor = (place + type) % (int)ARRAY_SIZE(sensors);
            nodes[i].fault_size = place / (FAULTS_OF_A_SIZE / TYPES);
        }
    }
    for (int step = 0; step < STEPS; step++) {
        for (size_t i = 0; i < ARRAY_SIZE(nodes); i++)
            simulate(*state, &nodes[i], step, &seed);
        end_step(*state);
        false_alarms += score_alarms(*state, nodes, step);
    }
    for (size_t i = 0; i < ARRAY_SIZE(nodes); i++)
        detected[nodes[i].fault_size] += nodes[i].is_detected;
    for (size_t i = 0; i < ARRAY_SIZE(fault_sizes); i++)
        print_message("# faults of %.0f%%: %d of %d detected\n", 100 * fault_sizes[i], detected[i],
                      FAULTS_OF_A_SIZE);
    print_message("# false alarms: %d in %zu readings\n", false_alarms,
                  ARRAY_SIZE(nodes) * ARRAY_SIZE(sensors) * STEPS);
    assert_in_range(detected[3], FAULTS_OF_A_SIZE - 1, FAULTS_OF_A_SIZE);
    assert_in_range(detected[2], FAULTS_OF_A_SIZE / 2, FAULTS_OF_A_SIZE);
    assert_in_range(false_alarms, 0, 6); /* one in 100,000 readings */
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(spread_is_the_deviation_of_normal_data_despite_wild_values),
        TEST(shows_the_last_summary_of_each_monitor),
        TEST(takes_only_trusted_news),
        TEST(follows_a_node_whose_clock_is_set_back),
        TEST(memory_is_bounded_and_comes_back),
        TEST(a_spike_is_nothing_and_a_lasting_fault_is_reported_once),
        TEST(a_lone_node_is_compared_with_its_past_until_that_catches_up),
        TEST(a_successor_repeats_nothing_and_reports_the_end),
        TEST(one_missing_memory_module_shows),
        TEST(seeded_faults_are_detected_with_few_false_alarms),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
