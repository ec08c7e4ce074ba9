#include "unit.h"

#include "common/clock.h"
#include "stated/nodes/node.h"

#include <errno.h>

static const char *const sources[] = { "admin", "scheduler", "hardware", "agent", "trigger:a", "trigger:b" };
static const char *const reasons[] = { "", "bad DIMM", "\"quoted\" \\ \n \xc3\xa9" };
static const struct node_facts facts = { { "n1", "", "a,b", "", "", "", "compute", "{\"k\":\"v\"}" }, 17, 4 };

static struct opinion opinion(const char *source, enum node_state state, const char *reason, int64_t time)
{
    return (struct opinion){ source, reason, "someone", state, time, time };
}

static void states_parse_in_any_case_and_errors_name_the_word(void **unused)
{
    struct cms_error err;

    (void)unused;
    assert_int_equal(node_state_parse(span_of("DRAIN"), &err), NODE_DRAIN);
    assert_int_equal(node_state_parse(span_of("dwon"), &err), -1);
    assert_int_equal(errno, EINVAL);
    assert_non_null(strstr(err.text, "'dwon'"));
    assert_int_equal(node_state_parse(span_of(NULL), &err), -1);
    assert_int_equal(opinion_parse_state(span_of("unknown"), &err), -1);
    assert_int_equal(opinion_check_source("trigger:gpu-lost", &err), 0);
    assert_int_equal(opinion_check_source("trigger:", &err), -1);
    assert_int_equal(opinion_check_source("slurm", &err), -1);
}

static void the_worst_wins_then_a_person_then_the_oldest(void **unused)
{
    const char *const rising[] = { "up", "suspect", "drain", "down", "maint" };
    const struct opinion equals[] = { opinion("hardware", NODE_DOWN, "", 2),
                                      opinion("agent", NODE_DOWN, "", 1),
                                      opinion("admin", NODE_DOWN, "", 3) };
    const struct opinion cleared = opinion("admin", NODE_UNKNOWN, "", 1);

    (void)unused;
    for (size_t i = 1; i < ARRAY_SIZE(rising); i++) {
        const struct opinion two[] = { opinion("admin", node_state_parse(span_of(rising[i - 1]), NULL), "",
                                               1),
                                       opinion("agent", node_state_parse(span_of(rising[i]), NULL), "", 2) };
        assert_ptr_equal(opinions_worst(two, 2), &two[1]);
    }
    assert_ptr_equal(opinions_worst(equals, 3), &equals[2]);
    assert_ptr_equal(opinions_worst(equals, 2), &equals[1]);
    assert_null(opinions_worst(&cleared, 1));
}

static void claims_get_their_verdicts(void **unused)
{
    const int64_t since = 5 * USEC_PER_SEC, heard = 10 * USEC_PER_SEC + 500;
    const struct opinion present = { "scheduler", "why", "first", NODE_DOWN, since, heard };
    const struct {
        enum claim_kind kind;
        enum node_state state;
        const char *reason;
        int64_t time;
        enum verdict verdict;
        int64_t since;
    } cases[] = {
        { CLAIM_REQUEST, NODE_DOWN, "why", heard + 9, VERDICT_NOTHING, since },
        { CLAIM_REQUEST, NODE_DOWN, "other", heard + 9, VERDICT_REPLACES, heard + 9 },
        { CLAIM_REQUEST, NODE_UP, "", 1, VERDICT_REPLACES, heard }, /* a clock that is behind */
        { CLAIM_EVENT, NODE_DOWN, "why", heard + 9, VERDICT_CONFIRMS, since },
        { CLAIM_EVENT, NODE_UP, "", heard, VERDICT_REPLACES, heard },
        { CLAIM_EVENT, NODE_UP, "", heard - 1, VERDICT_IS_PAST, heard - 1 },
        { CLAIM_EVENT, NODE_UP, "", 10 * USEC_PER_SEC, VERDICT_REPLACES, heard }, /* whole seconds */
        { CLAIM_EVENT, NODE_UP, "", 9 * USEC_PER_SEC, VERDICT_IS_PAST, 9 * USEC_PER_SEC },
        { CLAIM_IMPORTED_EVENT, NODE_UP, "", heard + 9, VERDICT_IS_PAST, heard + 9 },
    };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct opinion claim = opinion("scheduler", cases[i].state, cases[i].reason, cases[i].time);
        assert_int_equal(opinion_judge(&present, &claim, cases[i].kind), cases[i].verdict);
        assert_int_equal(claim.since, cases[i].since);
    }
}

static void assert_survives_encoding(const struct node *node)
{
    struct buffer first = { 0 }, second = { 0 };

    node_encode(&first, node);
    struct span rest = buffer_span(&first);
    struct node *copy = node_take_encoded(&rest);
    assert_non_null(copy);
    assert_int_equal(rest.len, 0);
    assert_int_equal(node_state(copy), node_state(node));
    assert_false(node_facts_differ_in_names(&copy->facts, &node->facts));
    node_encode(&second, copy);
    assert_span_equal(buffer_span(&second), buffer_span(&first));
    rest = span_make(buffer_data(&first), buffer_len(&first) - 1);
    assert_null(node_take_encoded(&rest));
    node_drop(copy);
    buffer_release(&first);
    buffer_release(&second);
}

/* The model: each source has what its latest event said, in whatever order they came. */
static void take_random_events(uint64_t seed)
{
    struct opinion latest[ARRAY_SIZE(sources)] = { 0 };
    struct node *node = node_create(&facts, NULL, 0);

    for (int64_t step = 1; step <= 40; step++) {
        size_t source = random_below(&seed, ARRAY_SIZE(sources));
        enum node_state state = NODE_UP + random_below(&seed, NODE_STATES - 1), worst = NODE_UNKNOWN;
        const char *reason = reasons[random_below(&seed, ARRAY_SIZE(reasons))];
        struct opinion claim =
            opinion(sources[source], state, reason, (int64_t)random_below(&seed, 99) * 100 + step);
        enum claim_kind kind = random_below(&seed, 5) ? CLAIM_EVENT : CLAIM_IMPORTED_EVENT;
        if (kind == CLAIM_EVENT && claim.since > latest[source].since)
            latest[source] = claim;
        if (opinion_judge(node_opinion(node, claim.source), &claim, kind) != VERDICT_IS_PAST) {
            struct node *next = node_with_opinion(node, &claim);
            node_drop(node);
            node = next;
        }
        for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
            const struct opinion *held = node_opinion(node, sources[i]);
            assert_true(latest[i].source ? held && opinion_says_the_same(held, &latest[i]) : !held);
            worst = latest[i].state > worst ? latest[i].state : worst;
        }
        assert_int_equal(node_state(node), worst);
    }
    assert_survives_encoding(node);
    node_drop(node);
}

static void each_source_keeps_its_latest_word_in_any_order(void **unused)
{
    (void)unused;
    for (uint64_t seed = 1; seed <= 500; seed++)
        take_random_events(seed);
}

static void attributes_keep_their_order_and_an_empty_value_removes_one(void **unused)
{
    struct buffer out = { 0 };

    (void)unused;
    node_attrs_merge(&out, span_of("{\"a\":\"1\",\"b\":\"\\\"\",\"c\":\"3\"}"),
                     span_of("{\"d\":\"4\",\"c\":\"x\",\"a\":\"\",\"e\":\"\"}"));
    assert_span_is(buffer_span(&out), "{\"b\":\"\\\"\",\"c\":\"x\",\"d\":\"4\"}");
    node_attrs_merge(&out, span_of("{\"a\":\"1\"}"), span_of("{\"a\":\"\"}"));
    assert_span_is(buffer_span(&out), "");
    buffer_release(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(states_parse_in_any_case_and_errors_name_the_word),
        cmocka_unit_test(the_worst_wins_then_a_person_then_the_oldest),
        cmocka_unit_test(claims_get_their_verdicts),
        cmocka_unit_test(each_source_keeps_its_latest_word_in_any_order),
        cmocka_unit_test(attributes_keep_their_order_and_an_empty_value_removes_one),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
