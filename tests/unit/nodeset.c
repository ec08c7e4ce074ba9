/* tests/e2e/nodeset.t compares with ClusterShell. */
#include "unit.h"

#include "common/nodeset.h"

#include <stdio.h>

static struct nodeset *parse(const char *expression)
{
    struct nodeset *set = nodeset_create();
    struct cms_error err;

    if (nodeset_add(set, expression, &err) < 0)
        fail_msg("%s", err.text);
    return set;
}

static void check_reads_back(const struct nodeset *set)
{
    struct buffer folded = { 0 };

    nodeset_fold(set, &folded);
    struct nodeset *again = parse(buffer_text(&folded));
    assert_int_equal(nodeset_count(again), nodeset_count(set));
    for (size_t i = 0; i < nodeset_count(set); i++)
        if (!nodeset_contains(again, nodeset_name(set, i)))
            fail_msg("%s lacks %s", buffer_text(&folded), nodeset_name(set, i).data);
    nodeset_destroy(again);
    buffer_release(&folded);
}

static void folds_what_it_expands(void **unused)
{
    static const char *const cases[][2] = {
        { "nid[00001-00064,00100],gpu[1-4]", "gpu[1-4],nid[00001-00064,00100]" },
        { "cn01,cn001,cn1,cn02", "cn[1,01-02,001]" },
        { "n[8-10],n[098-101]", "n[8-10,098-101]" },
        { "n[98-101]", "n[98-101]" },
        { "n[01-100]", "n[01-99,100]" },
        { "n[1-9/4]", "n[1,5,9]" },
        { "n[1-9]!n[3-4]&n[2-6]^n[6-7,7]", "n[2,5,7]" },
        { "n1&n2", "" },
        { "n1&n2,n3&n[1-3]", "n3" },
        { " n1 n2\r\nn[ 3 - 4 , 6 ] ! n4\n", "n[1-3,6]" },
        { "n[1-2][0-1]", "n[10-11,20-21]" },
        { "c[0-3]-[0-1]c[0-2]s[0-15]n[0-3]", "c[0-3]-[0-1]c[0-2]s[0-15]n[0-3]" },
        { "a\\,b,\\[::1\\],\\@x,y@x,back\\slash", "\\@x,\\[::1\\],a\\,b,back\\\\slash,y@x" },
        { "n12345678901234567890123,n12345678901234567890124",
          "n12345678901234567890123,n12345678901234567890124" },
    };
    struct buffer folded = { 0 };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct nodeset *set = parse(cases[i][0]);
        buffer_clear(&folded);
        nodeset_fold(set, &folded);
        assert_string_equal(buffer_text(&folded), cases[i][1]);
        nodeset_destroy(set);
    }
    buffer_release(&folded);
}

static void keeps_names_once_in_the_order_added(void **unused)
{
    static const char *const names[] = { "n3", "n1", "a", "n[2]", "n2" };
    struct nodeset *set = parse("n[3,1],a");

    (void)unused;
    assert_int_equal(nodeset_add_name(set, span_of("n[2]")), 0);
    assert_int_equal(nodeset_add(set, "n[1-3]!n1", NULL), 0);
    assert_int_equal(nodeset_count(set), ARRAY_SIZE(names));
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        assert_string_equal(nodeset_name(set, i).data, names[i]);
    assert_false(nodeset_contains(set, span_of("n01")));
    nodeset_destroy(set);
}

static void refuses_a_bad_expression_and_stays_unchanged(void **unused)
{
    char too_long[300];
    const char *const cases[][2] = {
        { "", "it is empty" },
        { " ", "it is empty" },
        { "a,n[1-", "']' is missing" },
        { "n[1-4", "']' is missing" },
        { "n1]", "no '['" },
        { "n[]", "numbers and ranges" },
        { "n[a-c]", "numbers and ranges" },
        { "n[5-1]", "backwards" },
        { "n[1-5/0]", "step is 0" },
        { "n[1-010]", "padded" },
        { "n[001-10]", "padded" },
        { "a,,b", "both sides" },
        { "!a", "both sides" },
        { "a&", "both sides" },
        { "gpu*", "wildcards" },
        { "@compute", "groups" },
        { "n[1-999999999]", "more than 1,000,000" },
        { "a[1-1000]b[1-1001]", "more than 1,000,000" },
        { "a[1-600000],b[1-600000]", "more than 1,000,000" },
        { "n[1-99999999999999999999]", "too many digits" },
        { too_long, "too long" },
    };
    struct nodeset *set = parse("kept");
    struct cms_error err;

    (void)unused;
    snprintf(too_long, sizeof(too_long), "%0253d[9-100]", 0);
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_int_equal(nodeset_add(set, cases[i][0], &err), -1);
        if (!strstr(err.text, cases[i][1]))
            fail_msg("%s", err.text);
        assert_int_equal(nodeset_count(set), 1);
    }
    nodeset_destroy(set);
}

static void add_random_text(struct buffer *text, uint64_t *seed)
{
    static const char *const pieces[] = { "n",  "n",  "0", "1", "2", "9",        "10",
                                          ".",  ":",  "-", "-", "/", "[",        "[1",
                                          "]",  "3]", ",", "!", "&", "^",        " ",
                                          "\\", "@",  "*", "%", "s", "\xc3\xa9", "99999999999999999" };

    buffer_clear(text);
    for (size_t count = 1 + random_below(seed, 6); count > 0; count--)
        buffer_add_text(text, pieces[random_below(seed, ARRAY_SIZE(pieces))]);
}

static void any_names_fold_to_what_reads_back(void **unused)
{
    struct buffer name = { 0 };
    uint64_t seed = 1;

    (void)unused;
    for (int round = 0; round < 300; round++) {
        struct nodeset *set = nodeset_create();
        for (size_t count = 1 + random_below(&seed, 300); count > 0; count--) {
            add_random_text(&name, &seed);
            assert_int_equal(nodeset_add_name(set, buffer_span(&name)), 0);
        }
        check_reads_back(set);
        nodeset_destroy(set);
    }
    buffer_release(&name);
}

static void any_text_is_refused_or_reads_back(void **unused)
{
    struct buffer text = { 0 };
    uint64_t seed = 2;
    int accepted = 0;

    (void)unused;
    for (int round = 0; round < 50000; round++) {
        struct nodeset *set = nodeset_create();
        add_random_text(&text, &seed);
        accepted += nodeset_add(set, buffer_text(&text), NULL) == 0;
        if (nodeset_count(set))
            check_reads_back(set);
        nodeset_destroy(set);
    }
    assert_in_range(accepted, 10000, 40000);
    buffer_release(&text);
}

static void many_scattered_addresses_read_back(void **unused)
{
    struct nodeset *set = nodeset_create();
    uint64_t seed = 3;
    char name[32];

    (void)unused;
    for (int i = 0; i < 30000; i++) {
        uint64_t bits = random_next(&seed);
        snprintf(name, sizeof(name), "10.%d.%d.%d", (int)(bits & 63), (int)(bits >> 8 & 255),
                 (int)(bits >> 16 & 31));
        assert_int_equal(nodeset_add_name(set, span_of(name)), 0);
    }
    check_reads_back(set);
    nodeset_destroy(set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folds_what_it_expands),
        cmocka_unit_test(keeps_names_once_in_the_order_added),
        cmocka_unit_test(refuses_a_bad_expression_and_stays_unchanged),
        cmocka_unit_test(any_names_fold_to_what_reads_back),
        cmocka_unit_test(any_text_is_refused_or_reads_back),
        cmocka_unit_test(many_scattered_addresses_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
