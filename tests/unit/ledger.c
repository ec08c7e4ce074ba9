/* The ledger, its leases and the nodes' events, on a real database. */
#include "database_fixture.h"

#include "common/clock.h"
#include "stated/ledger/lease.h"
#include "stated/nodes/table.h"

#define ledger_test(name) cmocka_unit_test_setup_teardown(name, open_ledger, close_ledger)

struct events {
    const struct node_event *items;
    size_t count;
    int conflicts; /* how often the change is to fail first */
    int builds;
};

static const struct ledger_part *const parts[] = { &nodes_part };
static struct ledger *ledger;

static int open_ledger(void **unused)
{
    open_database(unused);
    ledger = ledger_start(database, parts, ARRAY_SIZE(parts), 2);
    return 0;
}

static int close_ledger(void **unused)
{
    ledger_stop(ledger);
    return close_database(unused);
}

static struct node_event event(const char *nodes, const char *state, int64_t second)
{
    return (struct node_event){ .nodes = nodes,
                                .source = "scheduler",
                                .state = span_of(state),
                                .time = second * USEC_PER_SEC,
                                .adds_nodes = true };
}

static int build(struct change *change, void *context, struct cms_error *cause)
{
    struct events *events = context;

    for (size_t i = 0; i < events->count; i++)
        if (nodes_take_event(change, &events->items[i], cause) < 0)
            return -1;
    return events->builds++ < events->conflicts ? cms_error_set(cause, EAGAIN, "a conflict") : 0;
}

static int64_t take_all(const struct node_event *items, size_t count)
{
    struct events events = { .items = items, .count = count };

    return ledger_change(ledger, &(struct change_plan){ .build = build, .context = &events }, &err);
}

static int64_t take(struct node_event one)
{
    return take_all(&one, 1);
}

/* NULL if there is no such node. */
static const struct opinion *worst_in(struct ledger *from, const char *name)
{
    static struct opinion copy;

    assert_soon(ledger_refresh(from, &err) == 0);
    ledger_lock(from);
    const struct node_table *table = ledger_memory(from, &nodes_part);
    int node = inventory_find(table->inventory, span_of(name));
    if (node >= 0)
        copy = table->nodes[node]->worst ? *table->nodes[node]->worst : opinion_none;
    ledger_unlock(from);
    return node < 0 ? NULL : &copy;
}

static void events_add_nodes_only_if_they_may(void **unused)
{
    struct node_event events[] = { event("nid[00001-00002]", "up", 1), event("NID00002", "down", 2),
                                   event("other", "down", 3) };

    (void)unused;
    events[2].adds_nodes = false;
    assert_int_equal(take_all(events, ARRAY_SIZE(events)), 1);
    assert_answer("SELECT CONCAT(name, ' ', nid, ' ', state, ';') FROM nodes ORDER BY name",
                  "nid00001 1 up;nid00002 2 down;");
    assert_int_equal(number("SELECT node_id FROM node_alias WHERE alias = 'nid00002'"), 2);
    assert_int_equal(take(event("nid00001", "drain", 4)), 2);
    assert_int_equal(number("SELECT inventory_change FROM state_counter"), 1);
    assert_null(worst_in(ledger, "other"));
}

static void an_event_never_speaks_for_a_person_and_an_import_only_adds_history(void **unused)
{
    struct node_event forged = event("n1", "up", 5), imported = event("n1", "down", 9);

    (void)unused;
    forged.source = "admin";
    imported.imported = true;
    assert_int_equal(take(forged), -1);
    assert_int_equal(errno, EINVAL);
    assert_int_equal(take(event("n1", "up", 5)), 1);
    assert_int_equal(take(imported), 2);
    assert_int_equal(take(imported), 2);
    assert_int_equal(worst_in(ledger, "n1")->state, NODE_UP);
    assert_answer("SELECT CONCAT(opinion, past, news) FROM node_event WHERE kind = 'set' ORDER BY time",
                  "up01down10");
}

static void a_late_event_shows_when_the_present_opinion_began(void **unused)
{
    (void)unused;
    take(event("n1", "up", 1));
    take(event("n1", "up", 3));
    assert_answer("SELECT opinion FROM node_history WHERE kind = 'set'", "up");
    take(event("n1", "down", 2));
    assert_answer("SELECT opinion FROM node_history WHERE kind = 'set' ORDER BY time", "updownup");
    assert_int_equal(worst_in(ledger, "n1")->since, 3 * USEC_PER_SEC);
}

static void check_shuffled_events(uint64_t seed, const char *name)
{
    const char *const states[] = { "up", "down", "drain" };
    struct node_event events[8];
    struct buffer history = { 0 };
    size_t began = 0;
    char sql[128];

    for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
        events[i] = event(name, states[random_below(&seed, ARRAY_SIZE(states))], (int64_t)i + 1);
        began = span_equal(events[i].state, events[began].state) ? began : i;
        if (began == i)
            buffer_add_span(&history, events[i].state);
    }
    const struct node_event expected = events[began];
    for (size_t i = ARRAY_SIZE(events); i > 1; i--) {
        size_t other = random_below(&seed, i);
        struct node_event moved = events[i - 1];
        events[i - 1] = events[other];
        events[other] = moved;
    }
    assert_true(take_all(events, 1 + random_below(&seed, ARRAY_SIZE(events))) > 0);
    int64_t last = take_all(events, ARRAY_SIZE(events));
    assert_int_equal(take_all(events, ARRAY_SIZE(events)), last);
    assert_span_is(expected.state, node_state_name(worst_in(ledger, name)->state));
    assert_int_equal(worst_in(ledger, name)->since, expected.time);
    snprintf(sql, sizeof(sql), "SELECT opinion FROM node_history WHERE name = '%s' ORDER BY time", name);
    assert_answer(sql, buffer_text(&history));
    buffer_release(&history);
}

static void shuffled_and_replayed_events_give_the_same_state_and_history(void **unused)
{
    char name[16];

    (void)unused;
    for (int seed = 1; seed <= 60; seed++) {
        snprintf(name, sizeof(name), "n%d", seed);
        check_shuffled_events((uint64_t)seed, name);
    }
    assert_int_equal(number("SELECT COUNT(*) FROM node_event WHERE source IS NOT NULL"), 60 * 8);
}

static void a_conflict_is_retried_and_a_request_is_applied_once(void **unused)
{
    const struct node_event one = event("n1", "down", 1);
    struct events events = { .items = &one, .count = 1, .conflicts = 2 };
    const struct change_plan plan = { .build = build, .context = &events, .request = span_of("id") };

    (void)unused;
    assert_int_equal(ledger_change(ledger, &plan, &err), 1);
    assert_int_equal(events.builds, 3);
    assert_int_equal(take(event("n1", "up", 2)), 2);
    assert_int_equal(ledger_change(ledger, &plan, &err), 1);
    assert_int_equal(events.builds, 3);
    assert_int_equal(number("SELECT COUNT(*) FROM node_history WHERE opinion = 'down'"), 1);
}

static void a_lease_has_one_holder_and_fences_off_the_last(void **unused)
{
    struct lease_claim first = { "duty", "a", 0, USEC_PER_DAY }, second = { "duty", "b", 0, USEC_PER_DAY };
    const struct node_event one = event("n1", "down", 1);
    struct events events = { .items = &one, .count = 1 };
    struct change_plan plan = { .build = build, .context = &events, .lease = "duty", .fence = 1 };

    (void)unused;
    assert_int_equal(first.fence = lease_take(connection, &first, &err), 1);
    assert_int_equal(lease_take(connection, &second, &err), 0);
    assert_int_equal(lease_take(connection, &first, &err), 1);
    assert_int_equal(lease_give_up(connection, "duty", 1, &err), 0);
    assert_int_equal(lease_take(connection, &second, &err), 2);
    assert_int_equal(lease_take(connection, &first, &err), 0);
    assert_int_equal(lease_take(connection, &second, &err), 3); /* as after a restart */
    assert_int_equal(ledger_change(ledger, &plan, &err), -1);
    assert_int_equal(errno, ESTALE);
    assert_null(worst_in(ledger, "n1"));
    plan.fence = 3;
    assert_int_equal(ledger_change(ledger, &plan, &err), 1);
}

static void another_mirror_is_current_at_once_and_the_log_is_pruned(void **unused)
{
    struct ledger *other = ledger_start(database, parts, ARRAY_SIZE(parts), 2);

    (void)unused;
    for (int second = 1; second <= 20; second++) {
        assert_int_equal(take(event("n1", second % 2 ? "down" : "up", second)), second);
        assert_int_equal(worst_in(other, "n1")->state, second % 2 ? NODE_DOWN : NODE_UP);
    }
    assert_int_equal(number("SELECT MIN(change_number) FROM state_change"), 19);
    ledger_stop(other);
}

static void a_restored_database_is_loaded_anew_even_at_the_same_number(void **unused)
{
    (void)unused;
    assert_int_equal(take(event("n1", "up", 1)), 1);
    run("UPDATE node SET name = 'restored'");
    run("UPDATE state_counter SET stamp = stamp DIV 2");
    assert_non_null(worst_in(ledger, "restored"));
    assert_null(worst_in(ledger, "n1"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ledger_test(events_add_nodes_only_if_they_may),
        ledger_test(an_event_never_speaks_for_a_person_and_an_import_only_adds_history),
        ledger_test(a_late_event_shows_when_the_present_opinion_began),
        ledger_test(shuffled_and_replayed_events_give_the_same_state_and_history),
        ledger_test(a_conflict_is_retried_and_a_request_is_applied_once),
        ledger_test(a_lease_has_one_holder_and_fences_off_the_last),
        ledger_test(another_mirror_is_current_at_once_and_the_log_is_pruned),
        ledger_test(a_restored_database_is_loaded_anew_even_at_the_same_number),
    };

    return cmocka_run_group_tests(tests, start_server, stop_server);
}
