#include "stated/beats/roll.h"

#include "common/clock.h"
#include "unit.h"

#include <stdio.h>

enum {
    NODES = 64,
    RACK = 32,
    INTERVAL = 10
};

/* A cluster in simulated seconds, with the default settings. */
static struct {
    struct roll roll;
    struct node *nodes[NODES];
    struct node_table table;
    int now, phases[NODES];
    int silent;                /* the nodes below this number do not beat */
    int changes[NODE_STATES];  /* how many changes gave a state */
    int given_at[NODE_STATES]; /* when the last did */
} world;

static void set_state(size_t number, enum node_state state, const char *reason)
{
    const struct opinion opinion = { .source = SOURCE_AGENT, .reason = reason, .set_by = "", .state = state };
    struct node *old = world.nodes[number];

    world.nodes[number] = node_with_opinion(old, &opinion);
    node_drop(old);
}

static void begin(uint64_t seed)
{
    char name[16];

    memset(&world, 0, sizeof(world));
    beat_settings_read(NULL, &world.roll.settings, NULL);
    world.table =
        (struct node_table){ .nodes = world.nodes, .count = NODES, .inventory = inventory_create() };
    for (uint32_t i = 0; i < NODES; i++) {
        snprintf(name, sizeof(name), "n%u", i);
        inventory_add(world.table.inventory, &(struct node_names){ .name = span_of(name), .nid = -1 }, NULL);
        world.nodes[i] =
            node_create(&(struct node_facts){ { name, "", "", "", "", "", "", "" }, -1, i }, NULL, 0);
        world.phases[i] = (int)random_below(&seed, INTERVAL);
    }
}

static void end(void)
{
    for (size_t i = 0; i < NODES; i++)
        node_drop(world.nodes[i]);
    inventory_destroy(world.table.inventory);
    roll_release(&world.roll);
}

static void judge(void)
{
    struct findings findings = roll_judge(&world.roll, &world.table, world.now * USEC_PER_SEC);

    for (const struct finding *at = findings.items; at && at < findings.items + findings.count; at++) {
        if (at->state != NODE_UNKNOWN)
            set_state((size_t)at->number, at->state, at->reason);
        world.changes[at->state] += world.given_at[at->state] != world.now;
        world.given_at[at->state] = world.now;
    }
    findings_release(&findings);
}

static void pass(int seconds)
{
    json_t *beat = json_pack("{ssss}", "agent", "a", "state", "up");

    while (seconds--) {
        world.now++;
        for (int i = world.silent; i < NODES; i++)
            if (world.now % INTERVAL == world.phases[i])
                roll_take_beat(&world.roll, world.nodes[i]->facts.texts[NODE_NAME], beat,
                               world.now * USEC_PER_SEC);
        roll_take_report(&world.roll, false, world.now * USEC_PER_SEC);
        judge();
    }
    json_decref(beat);
}

static void check_states(enum node_state of_silent)
{
    for (int i = 0; i < NODES; i++)
        assert_int_equal(node_state(world.nodes[i]), i < world.silent ? of_silent : NODE_UP);
}

static void a_cut_rack_changes_once_for_each_state_and_recovers(void **unused)
{
    (void)unused;
    for (uint64_t seed = 0; seed < 30; seed++) {
        begin(seed);
        pass(20 + (int)seed);
        int cut = world.now;
        world.silent = 1 + (int)seed % RACK;
        pass(140);
        check_states(NODE_DOWN);
        assert_int_equal(world.changes[NODE_SUSPECT], 1);
        assert_int_equal(world.changes[NODE_DOWN], 1);
        assert_in_range(world.given_at[NODE_SUSPECT] - cut, 30 - INTERVAL, 30);
        assert_in_range(world.given_at[NODE_DOWN] - cut, 120 - INTERVAL, 120);
        world.silent = 0;
        pass(INTERVAL);
        check_states(NODE_UP);
        end();
    }
}

static void an_outage_of_the_head_gives_everyone_a_full_timeout(void **unused)
{
    (void)unused;
    begin(1);
    pass(20);
    world.now += 500;
    judge();
    world.silent = RACK;
    pass(30);
    check_states(NODE_UP);
    pass(1);
    check_states(NODE_SUSPECT);
    end();
}

static void silence_makes_no_state_milder_and_misses_no_cleared_node(void **unused)
{
    (void)unused;
    begin(2);
    pass(20);
    world.silent = 2;
    pass(35);
    set_state(0, NODE_DRAIN, "disk full");
    set_state(1, NODE_UNKNOWN, "");
    pass(30);
    assert_int_equal(node_state(world.nodes[0]), NODE_DRAIN);
    pass(100);
    assert_int_equal(node_state(world.nodes[0]), NODE_DOWN);
    assert_int_equal(node_state(world.nodes[1]), NODE_UNKNOWN);
    end();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_rack_changes_once_for_each_state_and_recovers),
        cmocka_unit_test(an_outage_of_the_head_gives_everyone_a_full_timeout),
        cmocka_unit_test(silence_makes_no_state_milder_and_misses_no_cleared_node),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
