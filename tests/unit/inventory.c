#include "common/inventory.h"
#include "unit.h"

#include <stdio.h>

static int add(struct inventory *inventory, const char *name, const char *cname, int64_t nid,
               const char *aliases, struct cms_error *err)
{
    struct node_names names = {
        .name = span_of(name), .cname = span_of(cname), .nid = nid, .aliases = span_of(aliases)
    };

    return inventory_add(inventory, &names, err);
}

static int set_up(void **state)
{
    struct inventory *inventory = *state = inventory_create();
    struct node_names racked = {
        .name = span_of("Login1.example.org"), .nid = -1, .cabinet = span_of("R1"), .slot = span_of("3")
    };

    assert_int_equal(add(inventory, "nid00016", "c4-2c0s2n0", 16, "", NULL), 0);
    assert_int_equal(add(inventory, "nid00017", "c4-2c0s2n1", 17, "gpu17,10.1.0.17", NULL), 1);
    assert_int_equal(add(inventory, "far", "c4-21c0s2n0", 0, "", NULL), 2);
    assert_int_equal(add(inventory, "nid001000", "x1000c2s3b0n1", -1, "", NULL), 3);
    assert_int_equal(inventory_add(inventory, &racked, NULL), 4);
    return 0;
}

static int tear_down(void **state)
{
    inventory_destroy(*state);
    return 0;
}

static void any_spelling_finds_its_node(void **state)
{
    static const struct {
        const char *host;
        int node;
    } cases[] = {
        { "nid00017", 1 },
        { "NID17", 1 },
        { "nid000017", 1 },
        { "GPU17", 1 },
        { "C4-2C0S2N1", 1 },
        { "gpu17.ib.example.org", 1 },
        { "nid17.example.org", 1 },
        { "10.1.0.17", 1 },
        { "nid0", 2 },
        { "nid01000", 3 },
        { "x1000c2s3b0n1", 3 },
        { "login1", 4 },
        { "10", -1 },
        { "10.1.0.18", -1 },
        { "17", -1 },
        { "c4-2", -1 },
        { "nid", -1 },
        { "", -1 },
        { "nid99999999999999999999", -1 },
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        if (inventory_find(*state, span_of(cases[i].host)) != cases[i].node)
            fail_msg("%s is not node %d", cases[i].host, cases[i].node);
}

static void a_short_form_needs_one_bearer_or_an_owner(void **state)
{
    assert_int_equal(add(*state, "login1.example.net", "", -1, "", NULL), 5);
    assert_int_equal(inventory_find(*state, span_of("login1")), -1);
    assert_int_equal(inventory_find(*state, span_of("login1.example.net")), 5);
    assert_int_equal(add(*state, "login1", "", -1, "", NULL), 6);
    assert_int_equal(inventory_find(*state, span_of("login1")), 6);
    assert_int_equal(inventory_find(*state, span_of("login1.example.org")), 4);
}

static void a_clash_changes_nothing(void **state)
{
    struct cms_error err;

    assert_int_equal(add(*state, "new", "c9-9c0s0n0", 99, "other,GPU17", &err), -1);
    assert_string_equal(err.text, "'gpu17' already stands for the node nid00017");
    assert_int_equal(add(*state, "new", "", 0, "", &err), -1);
    assert_string_equal(err.text, "'nid00000' already stands for the node far");
    assert_int_equal(add(*state, "", "", 99, "", &err), -1);
    assert_int_equal(inventory_count(*state), 5);
    assert_int_equal(add(*state, "other", "c9-9c0s0n0", 99, "new,OTHER", &err), 5);
}

static void places_come_from_the_cname(void **state)
{
    static const char *const cases[][4] = {
        { "c4-2c0s2n0", "c4-2", "c4-2c0", "c4-2c0s2" },
        { "X1000c2s3b0n1", "X1000", "X1000c2", "X1000c2s3" },
        { "c0-0c1s8a0n0", "c0-0", "c0-0c1", "c0-0c1s8" },
        { "x3000c0r21b0", "x3000", "x3000c0", "" },
        { "c4-2", "c4-2", "", "" },
        { "c4", "", "", "" },
        { "x86node", "", "", "" },
        { "", "", "", "" },
    };
    struct span cabinet, chassis, slot;

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        place_of_cname(span_of(cases[i][0]), &cabinet, &chassis, &slot);
        assert_span_is(cabinet, cases[i][1]);
        assert_span_is(chassis, cases[i][2]);
        assert_span_is(slot, cases[i][3]);
    }
    assert_string_equal(inventory_names(*state, 1).chassis.data, "c4-2c0");
    assert_span_is(inventory_names(*state, (size_t)add(*state, "x9c1s2b0n0", "", -1, "", NULL)).slot,
                   "x9c1s2");
    assert_span_is(inventory_names(*state, (size_t)add(*state, "x1", "", -1, "", NULL)).cabinet, "");
}

static void append(struct span word, void *out)
{
    buffer_add_text(out, buffer_len(out) ? " " : "");
    buffer_add_span(out, word);
}

static void spellings_are_listed_once(void **state)
{
    struct buffer out = { 0 };

    inventory_visit_spellings(*state, 1, append, &out);
    inventory_visit_spellings(*state, 4, append, &out);
    assert_span_is(buffer_span(&out), "nid00017 c4-2c0s2n1 gpu17 10.1.0.17 login1.example.org login1");
    buffer_release(&out);
}

static void assert_set_is(struct nodeset *set, const char *expected)
{
    struct buffer out = { 0 };

    for (size_t i = 0; i < nodeset_count(set); i++)
        append(nodeset_name(set, i), &out);
    assert_span_is(buffer_span(&out), expected);
    buffer_release(&out);
    nodeset_destroy(set);
}

static void operators_work_on_nodes(void **state)
{
    static const char *const cases[][3] = {
        { "c4-2", "nid00016 nid00017", "" },
        { "C4-2c0s2!gpu17", "nid00016", "" },
        { "c4-2&nid[17-18]", "nid00017", "" },
        { "c4-2^gpu17,x1000c2", "nid00016 nid001000", "" },
        { "gpu17,nid17,017", "nid00017", "" },
        { "[0,1000],r1", "far nid001000 Login1.example.org", "" },
        { "3", "", "3" },
        { "far,Ghost[1-3]!ghost2", "far", "Ghost1 Ghost3" },
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct nodeset *names = nodeset_create(), *unknown = nodeset_create();
        assert_int_equal(inventory_expand(*state, cases[i][0], names, unknown, NULL), 0);
        assert_set_is(names, cases[i][1]);
        assert_set_is(unknown, cases[i][2]);
    }
}

static void a_change_notices_a_misspelt_exception(void **state)
{
    struct nodeset *names = nodeset_create();
    struct cms_error err;

    assert_int_equal(inventory_expand_known(*state, "c4-2!gup[17-18]", names, &err), -1);
    assert_string_equal(err.text, "not in the inventory: gup[17-18]");
    assert_int_equal(inventory_expand_known(*state, "c4-2!gpu17", names, &err), 0);
    assert_set_is(names, "nid00016");
}

enum {
    MODEL_NODES = 64 /* a bit each, 16 to a cabinet and 4 to a slot */
};

static uint64_t add_random_term(uint64_t *seed, struct buffer *out)
{
    size_t n = random_below(seed, MODEL_NODES);

    switch (random_below(seed, 5)) {
    case 0:
        buffer_printf(out, "c%zu-0", n / 16);
        return UINT64_C(0xffff) << (n / 16 * 16);
    case 1:
        buffer_printf(out, "c%zu-0c0s%zu", n / 16, n / 4 % 4);
        return UINT64_C(0xf) << (n / 4 * 4);
    case 2:
        buffer_printf(out, "nid[%zu-63]", n);
        return ~UINT64_C(0) << n;
    default:
        buffer_printf(out, n % 2 ? "N%zu.example.org" : "%zu", n);
        return UINT64_C(1) << n;
    }
}

static uint64_t add_random_expression(uint64_t *seed, struct buffer *out)
{
    uint64_t set = add_random_term(seed, out);

    for (size_t terms = random_below(seed, 5); terms; terms--) {
        size_t operation = random_below(seed, 4);
        buffer_add_char(out, ",!&^"[operation]);
        uint64_t term = add_random_term(seed, out),
                 results[] = { set | term, set & ~term, set & term, set ^ term };
        set = results[operation];
    }
    return set;
}

static void random_sets_agree_with_bit_masks(void **unused)
{
    struct inventory *inventory = inventory_create();
    struct buffer expression = { 0 };
    uint64_t seed = 1;
    char name[16], cname[32];

    (void)unused;
    for (int n = 0; n < MODEL_NODES; n++) {
        snprintf(name, sizeof(name), "n%d", n);
        snprintf(cname, sizeof(cname), "c%d-0c0s%dn%d", n / 16, n / 4 % 4, n % 4);
        assert_int_equal(add(inventory, name, cname, n, "", NULL), n);
    }
    for (int round = 0; round < 2000; round++) {
        struct nodeset *names = nodeset_create();
        buffer_clear(&expression);
        uint64_t expected = add_random_expression(&seed, &expression);
        assert_int_equal(inventory_expand_known(inventory, buffer_text(&expression), names, NULL), 0);
        for (size_t n = 0; n < MODEL_NODES; n++)
            assert_int_equal(nodeset_contains(names, inventory_names(inventory, n).name), expected >> n & 1);
        nodeset_destroy(names);
    }
    buffer_release(&expression);
    inventory_destroy(inventory);
}

int main(void)
{
#define WITH_NODES(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        WITH_NODES(any_spelling_finds_its_node),
        WITH_NODES(a_short_form_needs_one_bearer_or_an_owner),
        WITH_NODES(a_clash_changes_nothing),
        WITH_NODES(places_come_from_the_cname),
        WITH_NODES(spellings_are_listed_once),
        WITH_NODES(operators_work_on_nodes),
        WITH_NODES(a_change_notices_a_misspelt_exception),
        cmocka_unit_test(random_sets_agree_with_bit_masks),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
