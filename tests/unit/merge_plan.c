#include "unit.h"

#include "common/clock.h"
#include "logmgr/store/merge_plan.h"

enum {
    ARRIVAL = 1000
};

static struct block_info blocks[100];

static struct merge_group plan(size_t count, int64_t weight, int64_t seconds_later)
{
    for (size_t i = 0; i < count; i++)
        blocks[i] = (struct block_info){ .id = (int64_t)i, .weight = weight, .max_received = ARRIVAL };
    return merge_plan_next(blocks, count, (ARRIVAL + seconds_later) * USEC_PER_SEC);
}

static void a_group_that_is_full_is_due_at_once(void **unused)
{
    struct merge_group group = plan(5, BLOCK_FULL_WEIGHT / 4, 0);

    (void)unused;
    assert_int_equal(group.count, 4);
    assert_true(group.is_due && !group.is_open);
}

static void an_open_group_waits_for_a_lull_or_a_minute_of_windows(void **unused)
{
    (void)unused;
    assert_false(plan(59, 1, 9).is_due);
    assert_true(plan(60, 1, 0).is_due);
    assert_true(plan(2, 1, 10).is_due);
    assert_false(plan(1, 1, 10).is_due);
}

static void a_group_never_spans_two_days(void **unused)
{
    (void)unused;
    plan(4, 1, 0);
    blocks[1].day = 1;
    merge_plan_sort(blocks, 4);
    assert_int_equal(merge_plan_next(blocks, 4, 0).count, 3);
    assert_int_equal(blocks[3].id, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_group_that_is_full_is_due_at_once),
        cmocka_unit_test(an_open_group_waits_for_a_lull_or_a_minute_of_windows),
        cmocka_unit_test(a_group_never_spans_two_days),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
