#include "common/slurm_text.h"
#include "common/buffer.h"
#include "unit.h"

static void both_layouts_give_the_same_fields(void **unused)
{
    struct span rest = span_of(
        "$ scontrol show node\n"
        "NodeName=n1 Gres=(null) OS=Linux 6.1 #1 SMP  CfgTRES=cpu=4,mem=1G AllocTRES= State=DOWN* "
        "Reason=bad DIMM Slot=3 [root@2026-12-25T03:51:08] ReservationName=m1\n"
        "NodeName=n1 Gres=(null)\r\n   OS=Linux 6.1 #1 SMP \r\n   CfgTRES=cpu=4,mem=1G\r\n   AllocTRES=\r\n"
        "   State=DOWN*\r\n   Reason=bad DIMM Slot=3 [root@2026-12-25T03:51:08]\r\n"
        "   ReservationName=m1\r\n\r\nNo reservations in the system");
    struct span record;

    (void)unused;
    for (int i = 0; i < 2; i++) {
        assert_true(slurm_take_record(&rest, &record));
        assert_span_is(slurm_field(record, "NodeName"), "n1");
        assert_span_is(slurm_field(record, "Gres"), "");
        assert_span_is(slurm_field(record, "OS"), "Linux 6.1 #1 SMP");
        assert_span_is(slurm_field(record, "CfgTRES"), "cpu=4,mem=1G");
        assert_span_is(slurm_field(record, "AllocTRES"), "");
        assert_span_is(slurm_field(record, "State"), "DOWN*");
        assert_span_is(slurm_field(record, "Reason"), "bad DIMM Slot=3 [root@2026-12-25T03:51:08]");
        assert_span_is(slurm_field(record, "ReservationName"), "m1");
        assert_span_is(slurm_field(record, "Slot"), "");
    }
    assert_false(slurm_take_record(&rest, &record));
}

static void any_job_name_stays_a_name(void **unused)
{
    static const char *const words[] = { "a", "JobState=FAILED", "x=1", "NodeList=n9", "T=300", "[1]", "é",
                                         "=" };
    struct buffer name = { 0 }, text = { 0 };
    uint64_t seed = 2;

    (void)unused;
    for (int round = 0; round < 500; round++) {
        buffer_clear(&name);
        buffer_clear(&text);
        for (size_t count = 1 + random_below(&seed, 4); count; count--)
            buffer_printf(&name, "%s%s", words[random_below(&seed, ARRAY_SIZE(words))], count > 1 ? " " : "");
        buffer_printf(&text,
                      "JobId=7 JobName=%s%sUserId=u(1) JobState=RUNNING Reason=None Dependency=(null) "
                      "AllocNode:Sid=l:4 NodeList=n[1-2] CPUs/Task=1 WorkDir=/a B=c StdErr=/e",
                      buffer_text(&name), round % 2 ? " " : "\n   ");
        struct span record = buffer_span(&text);
        assert_span_equal(slurm_field(record, "JobName"), buffer_span(&name));
        assert_span_is(slurm_field(record, "JobState"), "RUNNING");
        assert_span_is(slurm_field(record, "Reason"), "None");
        assert_span_is(slurm_field(record, "NodeList"), "n[1-2]");
        assert_span_is(slurm_field(record, "WorkDir"), "/a B=c");
    }
    buffer_release(&name);
    buffer_release(&text);
}

static void the_worst_part_of_a_state_wins(void **unused)
{
    static const struct {
        const char *word, *state;
        bool known;
    } cases[] = {
        { "IDLE+DYNAMIC_NORM+RESERVED", "up", true },
        { "alloc", "up", true },
        { "allocated+", "up", true },
        { "idle~", "up", true },
        { "mixed-", "up", true },
        { "idle*", "suspect", true },
        { "IDLE+NOT_RESPONDING", "suspect", true },
        { "drain*", "drain", true },
        { "drng", "drain", true },
        { "MIXED+DRAIN", "drain", true },
        { "inval", "drain", true },
        { "DOWN*+DRAIN", "down", true },
        { "boot^", "down", true },
        { "mixed$", "maint", true },
        { "IDLE+DRAIN+MAINTENANCE+RESERVED", "maint", true },
        { "IDLE+SHINY", "up", false },
        { "SHINY", "suspect", false },
        { "SHINY+DRAIN", "drain", false },
        { "", "suspect", false },
    };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        bool known = !cases[i].known;
        const char *state = slurm_node_state(span_of(cases[i].word), &known);
        if (strcmp(state, cases[i].state) != 0 || known != cases[i].known)
            fail_msg("%s gives %s, %s", cases[i].word, state, known ? "known" : "not known");
    }
}

static void a_reason_loses_its_signature(void **unused)
{
    static const char *const cases[][4] = {
        { "DIMM [A1] [root@2026-12-25T03:51:08]", "DIMM [A1]", "root", "2026-12-25T03:51:08" },
        { "fan [ops@example.org@2026-12-25T03:51:08] ", "fan", "ops@example.org", "2026-12-25T03:51:08" },
        { "ask [ops@example.org]", "ask [ops@example.org]", "", "" },
        { "@1]", "@1]", "", "" },
        { "none", "", "", "" },
        { NULL, "", "", "" },
    };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct slurm_reason reason = slurm_split_reason(span_of(cases[i][0]));
        assert_span_is(reason.text, cases[i][1]);
        assert_span_is(reason.who, cases[i][2]);
        assert_span_is(reason.when, cases[i][3]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_layouts_give_the_same_fields),
        cmocka_unit_test(any_job_name_stays_a_name),
        cmocka_unit_test(the_worst_part_of_a_state_wins),
        cmocka_unit_test(a_reason_loses_its_signature),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
