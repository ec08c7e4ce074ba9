#include "workdir.h"

#include "logmgr/query/sorter.h"

#include <sys/statvfs.h>

enum {
    RUNS = 60,
    MAX_ITEMS = 200,
    MAX_PAYLOAD = 70000
};

static char filler[MAX_PAYLOAD + 256];

/* A function of the key, so that whoever takes the item can check it. */
static struct span payload_of(struct sort_key key)
{
    return span_make(filler + key.block, key.tie % 97 == 5 ? MAX_PAYLOAD : (size_t)key.tie % 40);
}

static size_t take_ready(struct sorter *sorter, int64_t before, struct sort_key *last)
{
    struct sort_key key;
    struct span payload;
    size_t taken = 0;
    int more;

    for (; (more = sorter_next(sorter, before, &key, &payload, NULL)) > 0; taken++) {
        assert_true(key.time < before);
        assert_true(sort_key_less(last, &key));
        assert_true(span_equal(payload, payload_of(key)));
        *last = key;
    }
    assert_int_equal(more, 0);
    return taken;
}

static size_t add_run(struct sorter *sorter, uint64_t *seed, int64_t block, int64_t start)
{
    struct sort_key key = { start, block, 0 };
    struct buffer run = { 0 };
    size_t count = random_below(seed, MAX_ITEMS);

    for (; (size_t)key.tie < count; key.tie++, key.time += (int64_t)random_below(seed, 4))
        sort_run_add(&run, key, payload_of(key));
    assert_int_equal(sorter_add(sorter, &run, NULL), 0);
    return count;
}

static void items_come_out_in_order_whether_or_not_they_spill(void **unused)
{
    static const size_t memories[] = { 0, 100000, 1 << 30 };

    (void)unused;
    for (uint64_t round = 0; round < 9; round++) {
        struct sorter *sorter = sorter_create(".", memories[round % 3]);
        struct sort_key last = SORT_KEY_FIRST;
        uint64_t seed = round;
        size_t added = 0, taken = 0;
        int64_t step = (int64_t)(round / 3 * 20);

        for (size_t i = 0; i < sizeof(filler); i++)
            filler[i] = (char)random_next(&seed);
        for (int64_t block = 0; block < RUNS; block++) {
            added += add_run(sorter, &seed, block, block * step);
            taken += take_ready(sorter, (block + 1) * step, &last);
        }
        assert_int_equal(taken + take_ready(sorter, INT64_MAX, &last), added);
        sorter_destroy(sorter);
    }
}

static void a_spill_that_fails_names_the_folder(void **unused)
{
    struct sorter *sorter = sorter_create("absent", 0);
    struct buffer run = { 0 };
    struct cms_error err;

    (void)unused;
    for (int expected = 0; expected >= -1; expected--) {
        sort_run_add(&run, SORT_KEY_FIRST, span_of("x"));
        assert_int_equal(sorter_add(sorter, &run, &err), expected);
    }
    assert_string_equal(err.text, "sorting a large result in absent: No such file or directory");
    buffer_release(&run);
    sorter_destroy(sorter);
}

static struct statvfs disk = { .f_frsize = 1 << 20, .f_blocks = 100, .f_bavail = 100 };

/* In place of libc's. NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int fstatvfs(int fd, struct statvfs *out)
{
    (void)fd;
    *out = disk;
    return 0;
}

static void a_spill_leaves_a_tenth_of_the_disk_or_a_gibibyte(void **unused)
{
    static const struct {
        unsigned size_mib, free_mib;
        int result;
    } cases[] = { { 1000, 99, -1 }, { 900000, 1023, -1 }, { 1000, 100, 0 }, { 900000, 1024, 0 } };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct sorter *sorter = sorter_create(".", 0);
        struct buffer run = { 0 };
        struct cms_error err = { "" };

        disk.f_blocks = cases[i].size_mib;
        disk.f_bavail = cases[i].free_mib;
        for (int added = 0; added < 2; added++) {
            sort_run_add(&run, SORT_KEY_FIRST, span_of("x"));
            assert_int_equal(sorter_add(sorter, &run, &err), added ? cases[i].result : 0);
        }
        assert_int_equal(strstr(err.text, "too little room in .") != NULL, cases[i].result < 0);
        buffer_release(&run);
        sorter_destroy(sorter);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_come_out_in_order_whether_or_not_they_spill),
        cmocka_unit_test(a_spill_that_fails_names_the_folder),
        cmocka_unit_test(a_spill_leaves_a_tenth_of_the_disk_or_a_gibibyte),
    };
    return cmocka_run_group_tests(tests, workdir_enter, workdir_leave);
}
