#include "unit.h"

#include "logmgr/query/id_set.h"

enum {
    RANGE = 20000
};

static void fill(struct id_set *set, bool *expected, uint64_t *seed)
{
    size_t range = 1 + random_below(seed, RANGE);

    for (size_t left = random_below(seed, random_below(seed, 2) ? 10 : 3000); left > 0; left--) {
        uint32_t id = (uint32_t)random_below(seed, range);
        id_set_add(set, id);
        expected[id] = true;
    }
}

static void a_union_holds_exactly_what_was_added(void **unused)
{
    (void)unused;
    for (uint64_t round = 0; round < 200; round++) {
        bool expected[RANGE] = { false }, seen[RANGE] = { false };
        struct id_set set = { 0 }, other = { 0 };
        uint64_t seed = round;
        uint32_t id;

        fill(&set, expected, &seed);
        fill(&other, expected, &seed);
        id_set_add_all(&set, &other);
        for (size_t position = 0; id_set_next(&set, &position, &id);)
            seen[id] = true;
        assert_memory_equal(seen, expected, sizeof(seen));
        id_set_release(&set);
        id_set_release(&other);
    }
}

static void a_few_large_ids_stay_small(void **unused)
{
    struct id_set set = { 0 };
    size_t bytes = 0;

    (void)unused;
    for (uint32_t i = 0; i < 10000; i++)
        bytes += id_set_add(&set, 300000 + i % 3);
    assert_in_range(bytes, 12, 64);
    id_set_release(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_union_holds_exactly_what_was_added),
        cmocka_unit_test(a_few_large_ids_stay_small),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
