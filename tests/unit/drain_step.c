#include "stated/slurm/drain_step.h"

#include "stated/slurm/drain_reason.h"
#include "tests/unit/unit.h"

/* One node in a model of Slurm, with a person's and a rule's opinion of it. */
struct world {
    struct opinion opinions[2];
    struct drain_note note;
    struct buffer reason;
    bool is_drained, is_persons;
};

static void set_in_slurm(struct world *world, struct span reason, bool by_person)
{
    buffer_clear(&world->reason);
    buffer_add_span(&world->reason, reason);
    world->is_drained = reason.len;
    world->is_persons = by_person && reason.len;
}

static enum drain_order make_pass(struct world *world, bool order_arrives)
{
    struct slurm_view view = { .is_drained = world->is_drained, .reason = buffer_span(&world->reason) };

    assert_false(drain_was_overruled(&world->note, &view, &world->opinions[0]));
    if (drain_was_overruled(&world->note, &view, &world->opinions[1]))
        world->opinions[1].state = NODE_UNKNOWN;
    enum drain_order order = drain_step(&world->note, &view, world->opinions, 2);
    assert_false(world->is_persons && order != DRAIN_LEAVE);
    assert_false(drain_is_wanted(world->opinions, 2) && order == DRAIN_LIFT);
    if (order != DRAIN_LEAVE && order_arrives)
        set_in_slurm(world, buffer_span(&world->note.asked), false);
    return order;
}

static void slurm_follows_us_but_never_against_a_person(void **unused)
{
    static const char *const reasons[] = { "", "bad DIMM", "bad DIMM : again", "\"x Extra=y\n" };
    struct world world = { .opinions = { { .source = "admin" }, { .source = "trigger:t" } } };
    uint64_t seed = 1;

    (void)unused;
    for (int64_t time = 1; time < 50000; time++) {
        struct opinion *opinion = &world.opinions[random_below(&seed, 2)];
        const char *reason = reasons[random_below(&seed, ARRAY_SIZE(reasons))];
        size_t event = random_below(&seed, 8);
        if (event < 3) {
            *opinion =
                (struct opinion){ opinion->source, reason, "", random_below(&seed, NODE_STATES), time, time };
        } else if (event == 3) {
            set_in_slurm(&world, span_of(random_below(&seed, 2) ? reason : ""), true);
        } else if (event < 7) {
            make_pass(&world, random_below(&seed, 2));
        } else {
            make_pass(&world, true);
            assert_int_equal(make_pass(&world, true), DRAIN_LEAVE);
            assert_int_equal(world.is_drained, world.is_persons || drain_is_wanted(world.opinions, 2));
            assert_true(world.is_drained || drain_note_is_empty(&world.note));
        }
    }
    drain_note_release(&world.note);
    buffer_release(&world.reason);
}

static void a_node_that_is_down_for_a_reason_keeps_it(void **unused)
{
    static const struct {
        const char *shown;
        enum drain_order order;
    } cases[] = {
        { "State=ALLOCATED", DRAIN_SET },
        { "State=DOWN+NOT_RESPONDING Reason=Not responding [slurm@2026-12-25T03:51:08]", DRAIN_SET },
        { "State=DOWN Reason=no power [root@2026-12-25T03:51:08]", DRAIN_LEAVE },
        { "State=IDLE+FAIL Reason=fan [root@2026-12-25T03:51:08]", DRAIN_LEAVE },
        { "State=IDLE+DRAIN Reason=copied (cms admin) [root@2026-12-25T03:51:08]", DRAIN_LEAVE },
    };
    const struct opinion wish = { "admin", "", "", NODE_DOWN, 1, 1 };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct slurm_view view = slurm_view_read(span_of(cases[i].shown));
        struct drain_note note = { 0 };
        assert_int_equal(drain_step(&note, &view, &wish, 1), cases[i].order);
        assert_span_is(buffer_span(&note.asked), cases[i].order == DRAIN_SET ? "down (cms admin)" : "");
        drain_note_release(&note);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slurm_follows_us_but_never_against_a_person),
        cmocka_unit_test(a_node_that_is_down_for_a_reason_keeps_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
