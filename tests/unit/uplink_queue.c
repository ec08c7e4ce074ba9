/* uplink_queue.c - a hop passes on no line for which the next would refuse its whole report. */
#include "server/uplink_queue.h"

#include "common/clock.h"
#include "common/take.h"
#include "server/switchboard_report.h"
#include "unit.h"

/* Destroys the queue, and returns its lines as the next hop reads them. */
static json_t *pass_on(struct uplink_queue *queue)
{
    struct buffer body = { 0 };
    json_t *lines = json_array();
    uint64_t position = 0;
    struct span line;

    uplink_queue_read(queue, &position, &body);
    for (struct span rest = buffer_span(&body); take_line(&rest, &line);) {
        assert_true(line.len <= AGENT_BEAT_MAX);
        assert_int_equal(json_array_append_new(lines, json_loadb(line.data, line.len, 0, NULL)), 0);
    }
    buffer_release(&body);
    uplink_queue_destroy(queue);
    return lines;
}

static void add_beat(struct uplink_queue *queue, const char *node, int reason_len)
{
    json_t *beat = json_pack("{so}", "reason", json_sprintf("%*s", reason_len, ""));

    uplink_queue_add_beat(queue, node, beat, clock_steady() - 10 * USEC_PER_SEC);
    json_decref(beat);
}

static void a_beat_that_outgrows_the_limit_costs_no_other(void **unused)
{
    struct uplink_queue *queue = uplink_queue_create();

    (void)unused;
    add_beat(queue, "n1", AGENT_BEAT_MAX - (int)strlen("{\"node\":\"n1\",\"beat\":{\"reason\":\"\"}}"));
    add_beat(queue, "n2", AGENT_BEAT_MAX - 100);
    json_t *lines = pass_on(queue);
    assert_int_equal(json_array_size(lines), 1);
    assert_string_equal(json_text(json_array_get(lines, 0), "node"), "n2");
    json_decref(lines);
}

static void the_largest_number_is_not_rounded_out_of_range(void **unused)
{
    struct uplink_queue *queue = uplink_queue_create();
    json_t *result = json_loads("{\"x\":1.7976931348623157e308}", 0, NULL);

    (void)unused;
    uplink_queue_add_result(queue, "n1", "task", json_incref(result), NULL);
    json_t *lines = pass_on(queue);
    assert_true(json_equal(json_object_get(json_array_get(lines, 0), "result"), result));
    json_decref(lines);
    json_decref(result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_beat_that_outgrows_the_limit_costs_no_other),
        cmocka_unit_test(the_largest_number_is_not_rounded_out_of_range),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
