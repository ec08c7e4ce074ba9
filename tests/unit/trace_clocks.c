#include "logmgr/trace/path/clocks.h"
#include "unit.h"

#include <math.h>
#include <stdlib.h>

#define EPOCH INT64_C(1700000000000000000)
#define SECOND INT64_C(1000000000)

enum {
    HOSTS_MAX = 6,
    MESSAGES = 300
};

static size_t count_early(const struct path_clock *clocks, const struct path_message *messages, size_t count)
{
    size_t early = 0;
    for (const struct path_message *message = messages; message < messages + count; message++)
        early += path_clock_correct(&clocks[message->to], message->received) <=
                 path_clock_correct(&clocks[message->from], message->sent);
    return early;
}

static void an_offset_is_the_middle_of_what_fits(void **unused)
{
    const struct path_message messages[] = { { 0, 1, 100, 1110 }, { 1, 0, 1200, 230 } };
    struct path_clock clocks[3];
    (void)unused;
    path_clocks_fit(clocks, 3, 0, messages, 2);
    assert_int_equal(clocks[0].offset, 0);
    assert_int_equal(clocks[1].offset_min, -1009);
    assert_int_equal(clocks[1].offset_max, -971);
    assert_int_equal(clocks[1].offset, -990);
    assert_true(clocks[1].drift == 0);
    assert_int_equal(clocks[2].offset, 0);
    assert_int_equal(clocks[2].offset_min, INT64_MIN);
}

static void a_clock_moves_only_if_it_must(void **unused)
{
    const struct path_message messages[] = { { 0, 1, 100, 110 }, { 1, 0, 200, 290 }, { 0, 2, 500, 400 } };
    struct path_clock clocks[3];
    (void)unused;
    path_clocks_fit(clocks, 3, 0, messages, 3);
    assert_int_equal(clocks[1].offset, 0);
    assert_int_equal(clocks[2].offset, 101);
    assert_int_equal(clocks[2].offset_max, INT64_MAX);
}

static void a_stepped_clock_leaves_some_messages_early(void **unused)
{
    const struct path_message messages[] = {
        { 0, 1, 100, 110 }, { 1, 0, 200, 210 }, { 0, 1, 300, 310 + SECOND }, { 1, 0, 400 + SECOND, 410 }
    };
    struct path_clock clocks[2];
    (void)unused;
    path_clocks_fit(clocks, 2, 0, messages, 4);
    assert_in_range(count_early(clocks, messages, 4), 1, 2);
}

/* A minute of messages that take 20 to 220 us, between any two hosts or only one way around a ring. */
static void check_random_cluster(uint64_t *seed, bool drifting, bool ring)
{
    size_t count = 2 + random_below(seed, HOSTS_MAX - 1);
    struct path_clock truths[HOSTS_MAX] = { { 0 } }, clocks[HOSTS_MAX];
    struct path_message messages[MESSAGES];
    for (size_t i = 1; i < count; i++) {
        double ppm = drifting ? (double)random_below(seed, 200) - 100 : 0;
        int64_t offset = (int64_t)random_below(seed, 7200 * SECOND) - 3600 * SECOND;
        truths[i] = (struct path_clock){ .origin = EPOCH, .offset = offset, .drift = ppm / 1e6 };
    }
    for (size_t i = 0; i < MESSAGES; i++) {
        uint32_t from = (uint32_t)random_below(seed, count);
        uint32_t to = (uint32_t)((from + 1 + (ring ? 0 : random_below(seed, count - 1))) % count);
        int64_t sent = EPOCH + (int64_t)random_below(seed, 60 * SECOND);
        int64_t received = sent + 20000 + (int64_t)random_below(seed, 200000);
        messages[i] = (struct path_message){ from, to, path_clock_correct(&truths[from], sent),
                                             path_clock_correct(&truths[to], received) };
    }
    path_clocks_fit(clocks, count, 0, messages, MESSAGES);
    assert_int_equal(count_early(clocks, messages, MESSAGES), 0);
    for (size_t i = 0; i < count; i++)
        for (int64_t time = EPOCH; time <= EPOCH + 60 * SECOND; time += 30 * SECOND)
            assert_in_range(
                llabs(path_clock_correct(&clocks[i], path_clock_correct(&truths[i], time)) - time), 0,
                500000);
}

static void every_receive_follows_its_send_and_the_clocks_are_near_the_truth(void **unused)
{
    uint64_t seed = 11;
    (void)unused;
    for (int round = 0; round < 400; round++)
        check_random_cluster(&seed, round & 1, round & 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_offset_is_the_middle_of_what_fits),
        cmocka_unit_test(a_clock_moves_only_if_it_must),
        cmocka_unit_test(a_stepped_clock_leaves_some_messages_early),
        cmocka_unit_test(every_receive_follows_its_send_and_the_clocks_are_near_the_truth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
