/* The simulated cluster of cms demo: what any plan must give. */
#include "cli/demo/world.h"
#include "common/clock.h"
#include "common/fields.h"
#include "common/nodeset.h"
#include "common/record_json.h"
#include "unit.h"

enum {
    EPOCH = 1798124400,
    MAX_NODES = 200
};

static struct plan plan_of(int64_t nodes, int64_t seed)
{
    struct plan plan = { .nodes = nodes, .seed = seed, .epoch = EPOCH, .midnight = -HOUR };

    plan.told = plan_start(&plan) - 1;
    return plan;
}

static void play(const struct plan *plan, int64_t until, world_listener *listener, void *context)
{
    struct world *world = world_create(plan, listener, context);

    assert_non_null(world);
    while (world_step(world) < until)
        continue;
    world_destroy(world);
}

static void write_down(void *text, const struct record *record)
{
    record_add_json_line(text, record);
}

static void a_later_run_goes_on_exactly_and_a_seed_changes_it(void **unused)
{
    struct buffer whole = { 0 }, parts = { 0 }, other = { 0 };
    struct plan plan = plan_of(PLAN_MIN_NODES, 1), reseeded = plan_of(PLAN_MIN_NODES, 2);

    (void)unused;
    play(&plan, HOUR, write_down, &whole);
    play(&reseeded, HOUR, write_down, &other);
    for (int64_t until = -19 * HOUR; until <= HOUR; until += 4 * HOUR) {
        play(&plan, until, write_down, &parts);
        plan.told = until;
    }
    assert_true(span_equal(buffer_span(&whole), buffer_span(&parts)));
    assert_false(span_equal(buffer_span(&whole), buffer_span(&other)));
    buffer_release(&whole);
    buffer_release(&parts);
    buffer_release(&other);
}

struct ledger {
    int64_t nodes;
    long holder[MAX_NODES], last_id;
    bool is_out[MAX_NODES];
    int story_ends;
};

static void take_node(struct ledger *ledger, const struct record *record, long node, long id,
                      struct span state)
{
    assert_in_range(node, 0, ledger->nodes - 1);
    if (span_is(record->type, "node.scheduler")) {
        ledger->is_out[node] = !span_is(state, "up");
    } else if (span_is(record->type, "job.start")) {
        assert_false(ledger->is_out[node]);
        assert_int_equal(ledger->holder[node], 0);
        ledger->holder[node] = id;
    } else if (span_is(record->type, "job.end")) {
        assert_int_equal(ledger->holder[node], id);
        ledger->holder[node] = 0;
    }
}

static void keep_books(void *context, const struct record *record)
{
    struct ledger *ledger = context;
    struct buffer names = { 0 }, state = { 0 };

    if (!fields_get(record->fields, span_of("nodes"), &names))
        return;
    struct nodeset *set = nodeset_create();
    long id = record->job.len ? strtol(record->job.data, NULL, 10) : 0;
    fields_get(record->fields, span_of("state"), &state);
    assert_int_equal(nodeset_add(set, buffer_text(&names), NULL), 0);
    for (size_t i = 0; i < nodeset_count(set); i++)
        take_node(ledger, record, strtol(nodeset_name(set, i).data + 3, NULL, 10), id, buffer_span(&state));
    if (span_is(record->type, "job.start")) {
        assert_true(id > ledger->last_id);
        ledger->last_id = id;
    }
    ledger->story_ends += id == 4127 && span_is(buffer_span(&state), "OUT_OF_MEMORY");
    nodeset_destroy(set);
    buffer_release(&names);
    buffer_release(&state);
}

static void jobs_get_free_nodes_and_rising_ids_and_4127_runs_out_of_memory(void **unused)
{
    (void)unused;
    for (int seed = 0; seed < 12; seed++) {
        struct plan plan = plan_of(PLAN_MIN_NODES + seed * 11, seed);
        struct ledger ledger = { .nodes = plan.nodes };
        play(&plan, DAY, keep_books, &ledger);
        assert_int_equal(ledger.story_ends, 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_later_run_goes_on_exactly_and_a_seed_changes_it),
        cmocka_unit_test(jobs_get_free_nodes_and_rising_ids_and_4127_runs_out_of_memory),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
