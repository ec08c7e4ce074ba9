/* Random rules and records. The engine must do what a naive model of the manual does, second by second; and
 * nothing may change with restarts, reloads, extra ticks of the clock, folded repeats or replay. */
#include "rule_fixture.h"

#include <sys/param.h>

enum {
    ROUNDS = 400,
    HOSTS = 4,
    SECONDS = 150,
    LINES = 120,
    NEVER = -1000,
};

struct plan {
    enum rule_kind kind;
    bool per_host, is_distinct, is_inhibited, escalates, has_recovery;
    int count, within, suppress, limit, limit_within, below, calm, lasts, wait, gather;
    struct line {
        int second, host;
        char text[2];
    } lines[LINES];
};

static int pick(uint64_t *seed, int first, int last)
{
    return first + (int)random_below(seed, (size_t)(last - first) + 1);
}

static int sometimes(uint64_t *seed, int last)
{
    return pick(seed, 0, 1) ? pick(seed, 1, last) : 0;
}

static void make_plan(struct plan *plan, uint64_t *seed)
{
    *plan = (struct plan){ .kind = pick(seed, 0, 1) ? RULE_THRESHOLD : pick(seed, RULE_PAIR, RULE_SILENCE) };
    plan->per_host = pick(seed, 0, 1);
    plan->is_distinct = !plan->per_host && pick(seed, 0, 1);
    plan->count = pick(seed, 1, plan->is_distinct ? HOSTS : 8);
    plan->within = pick(seed, 2, 25);
    plan->suppress = sometimes(seed, 15);
    plan->limit = pick(seed, 1, 12);
    plan->limit_within = pick(seed, 1, 30);
    plan->has_recovery = pick(seed, 0, 2) == 0;
    plan->below = pick(seed, 1, 3);
    plan->calm = pick(seed, 1, 12);
    plan->is_inhibited = pick(seed, 0, 1);
    plan->lasts = pick(seed, 1, 6);
    plan->wait = plan->is_inhibited ? sometimes(seed, 5) : 0;
    plan->escalates = pick(seed, 0, 1);
    for (int i = 0, second = 0; i < LINES; i++) {
        second += pick(seed, 0, 1) ? pick(seed, 0, 3) : 0;
        plan->lines[i] = (struct line){ MIN(second, SECONDS),
                                        pick(seed, 0, HOSTS - 1),
                                        { "AAAAAABBBC"[pick(seed, 0, 9)] } };
    }
}

static const char *write_rules(struct buffer *out, const struct plan *plan)
{
    buffer_clear(out);
    buffer_printf(out, "{ name = \"r\"; match = { text = \"A\"; }; suppress = %d; gather = %d;",
                  plan->suppress, plan->gather);
    buffer_printf(out, "limit = { count = %d; within = %d; };", plan->limit, plan->limit_within);
    buffer_add_text(out, plan->per_host ? "per = \"host\";" : "");
    if (plan->kind == RULE_THRESHOLD)
        buffer_printf(out, "threshold = { count = %d; within = %d; %s };", plan->count, plan->within,
                      plan->is_distinct ? "distinct = \"host\";" : "");
    else if (plan->kind == RULE_SILENCE)
        buffer_printf(out, "silence = %d;", plan->within);
    else
        buffer_printf(out, "%s = { match = { text = \"B\"; }; within = %d; };",
                      plan->kind == RULE_PAIR ? "then" : "missing", plan->within);
    if (plan->has_recovery && plan->kind == RULE_SILENCE)
        buffer_add_text(out, "recovery = { };");
    else if (plan->has_recovery)
        buffer_printf(out, "recovery = { below = %d; within = %d; };", plan->below, plan->calm);
    if (plan->is_inhibited)
        buffer_printf(out, "inhibit = { by = \"c\"; for = %d; wait = %d; };", plan->lasts, plan->wait);
    if (plan->escalates)
        buffer_add_text(out, "escalate = { within = 9; steps = ({ log = \"1\"; }, { log = \"2\"; }); };");
    buffer_add_text(out, "}, { name = \"c\"; match = { text = \"C\"; }; }");
    return buffer_text(out);
}

/* The model keeps whole histories, and searches them at each step. */
struct model_alert {
    int second, key, count, last_host;
    unsigned hosts;
};

struct model {
    const struct plan *plan;
    int now, seen; /* how many lines */
    struct model_key {
        int counts_from, fired, fired_after, step; /* the first and third count lines */
        int waits_since, waiting_host, troubled_host;
        bool is_troubled;
    } keys[HOSTS];
    struct model_alert held[4 * SECONDS + LINES];
    int held_count, fired[4 * SECONDS + LINES], fired_count, limit_noticed;
    struct buffer transcript;
};

static unsigned bit_of(int host)
{
    return host < 0 ? 0 : 1U << host;
}

static int key_of(const struct model *model, const struct line *line)
{
    return model->plan->per_host ? line->host : 0;
}

static void write_firing(struct model *model, const char *rule, unsigned hosts, int count)
{
    struct nodeset *set = nodeset_create();

    for (int host = 0; host < HOSTS; host++)
        if (hosts & bit_of(host))
            nodeset_add_name(set, span_make((char[]){ 'n', (char)('0' + host) }, 2));
    buffer_printf(&model->transcript, "%d %s %s", model->now, rule, hosts ? "" : "-");
    nodeset_fold(set, &model->transcript);
    if (count > 1)
        buffer_printf(&model->transcript, " x%d", count);
    nodeset_destroy(set);
}

static bool is_dropped(struct model *model, const struct model_alert *alert)
{
    const struct plan *plan = model->plan;
    const struct model_key *key = &model->keys[alert->key];
    int recent = 0;

    if (key->is_troubled || model->now - key->fired < plan->suppress)
        return true;
    for (int i = 0; plan->is_inhibited && i < model->seen; i++)
        if (plan->lines[i].text[0] == 'C' && alert->second - plan->lines[i].second < plan->lasts)
            return true;
    for (int i = 0; i < model->fired_count; i++)
        recent += model->now - model->fired[i] < plan->limit_within;
    if (recent >= plan->limit && model->now - model->limit_noticed >= plan->limit_within) {
        model->limit_noticed = model->now;
        buffer_printf(&model->transcript, "%d trigger.limit; ", model->now);
    }
    return recent >= plan->limit;
}

static void try_firing(struct model *model, const struct model_alert *alert)
{
    struct model_key *key = &model->keys[alert->key];

    if (is_dropped(model, alert)) {
        if (model->plan->kind == RULE_SILENCE && key->waits_since == NEVER && !key->is_troubled) {
            key->waits_since = model->now;
            key->waiting_host = alert->last_host;
        }
        return;
    }
    key->step = model->now - key->fired < 9 ? 2 : 1;
    key->fired = model->fired[model->fired_count++] = model->now;
    key->fired_after = model->seen;
    key->is_troubled = model->plan->has_recovery;
    key->troubled_host = alert->last_host;
    write_firing(model, "r", alert->hosts, alert->count);
    if (model->plan->escalates)
        buffer_printf(&model->transcript, " step%d", key->step);
    buffer_add_text(&model->transcript, "; ");
}

static void raise_alert(struct model *model, int key, unsigned hosts, int count, int last_host)
{
    struct model_alert alert = { model->now, key, count, last_host, hosts | bit_of(last_host) };

    if (model->plan->wait)
        model->held[model->held_count++] = alert;
    else
        try_firing(model, &alert);
}

static void recover(struct model *model, struct model_key *key, int host)
{
    key->is_troubled = false;
    write_firing(model, "r", bit_of(host), 1);
    buffer_add_text(&model->transcript, " recovered; ");
}

/* The matches of a key from a line on, in the last so many seconds. */
static int count_matches(const struct model *model, int key, int from, int within, unsigned *hosts)
{
    int count = 0;

    for (const struct line *line = model->plan->lines + from; line < model->plan->lines + model->seen;
         line++) {
        if (line->text[0] == 'A' && key_of(model, line) == key && model->now - line->second < within) {
            *hosts |= bit_of(line->host);
            count++;
        }
    }
    return count;
}

static void pass_second(struct model *model)
{
    const struct plan *plan = model->plan;
    unsigned hosts = 0;

    for (int i = 0; i < model->held_count; i++)
        if (model->held[i].second + plan->wait == model->now)
            try_firing(model, &model->held[i]);
    for (int number = 0; number < HOSTS; number++) {
        struct model_key *key = &model->keys[number];
        if (key->is_troubled && plan->kind != RULE_SILENCE && model->now - key->fired >= plan->calm &&
            count_matches(model, number, key->fired_after, plan->calm, &hosts) < plan->below)
            recover(model, key, key->troubled_host);
        if (key->waits_since + plan->within != model->now)
            continue;
        key->waits_since = NEVER;
        if (plan->kind != RULE_PAIR)
            raise_alert(model, number, 0, 1, key->waiting_host);
    }
}

static void see_match(struct model *model, const struct line *line, int number)
{
    const struct plan *plan = model->plan;
    struct model_key *key = &model->keys[number];
    unsigned hosts = 0;

    if (plan->kind == RULE_THRESHOLD) {
        int count = count_matches(model, number, key->counts_from, plan->within, &hosts);
        if ((plan->is_distinct ? __builtin_popcount(hosts) : count) < plan->count)
            return;
        key->counts_from = model->seen;
        raise_alert(model, number, hosts, plan->count, line->host);
    } else if (plan->kind != RULE_MISSING || key->waits_since == NEVER) {
        key->waits_since = model->now;
        key->waiting_host = line->host;
    }
    if (plan->kind == RULE_SILENCE && key->is_troubled)
        recover(model, key, line->host);
}

static void see_line(struct model *model)
{
    const struct line *line = &model->plan->lines[model->seen++];
    struct model_key *key = &model->keys[key_of(model, line)];

    if (line->text[0] == 'A') {
        see_match(model, line, key_of(model, line));
    } else if (line->text[0] == 'C') {
        write_firing(model, "c", bit_of(line->host), 1);
        buffer_add_text(&model->transcript, "; ");
    } else if (model->plan->kind != RULE_SILENCE && key->waits_since != NEVER) {
        key->waits_since = NEVER;
        if (model->plan->kind == RULE_PAIR)
            raise_alert(model, key_of(model, line), bit_of(key->waiting_host), 2, line->host);
    }
}

static struct buffer run_model(const struct plan *plan)
{
    struct model model = { .plan = plan, .limit_noticed = NEVER };

    for (int i = 0; i < HOSTS; i++)
        model.keys[i] = (struct model_key){ .fired = NEVER, .waits_since = NEVER, .waiting_host = -1 };
    if (plan->kind == RULE_SILENCE && !plan->per_host)
        model.keys[0].waits_since = 0;
    for (; model.now <= SECONDS; model.now++) {
        pass_second(&model);
        while (model.seen < LINES && plan->lines[model.seen].second == model.now)
            see_line(&model);
    }
    return model.transcript;
}

static struct record record_of(const struct line *line)
{
    static const char *const hosts[HOSTS] = { "n0", "n1", "n2", "n3" };

    return line_at(line->second, hosts[line->host], line->text);
}

static void run_plainly(struct rig *rig, const struct plan *plan, const char *rules)
{
    rig_start(rig, ENGINE_LIVE, rules);
    for (int i = 0; i < LINES; i++)
        rig_feed(rig, record_of(&plan->lines[i]));
    rig_advance(rig, SECONDS);
}

static void the_engine_does_as_the_model(void **unused)
{
    struct buffer rules = { 0 };
    uint64_t seed = 1;
    size_t firing_rounds = 0;
    struct plan plan;
    struct rig rig;

    (void)unused;
    for (int round = 0; round < ROUNDS; round++) {
        make_plan(&plan, &seed);
        struct buffer expected = run_model(&plan);
        run_plainly(&rig, &plan, write_rules(&rules, &plan));
        if (!span_equal(buffer_span(&rig.transcript), buffer_span(&expected)))
            print_error("round %d: %s\n", round, buffer_text(&rules));
        assert_string_equal(buffer_text(&rig.transcript), buffer_text(&expected));
        firing_rounds += strstr(buffer_text(&expected), " r ") != NULL;
        buffer_release(&expected);
        rig_stop(&rig);
    }
    assert_true(firing_rounds > ROUNDS * 3 / 4);
    buffer_release(&rules);
}

/* Now and then it restarts, reloads, or moves the clock part of the way to the next record. */
static void disturb(struct rig *rig, const char *rules, int64_t next, uint64_t *seed)
{
    int64_t deadline = engine_next_deadline(rig->engine);

    if (pick(seed, 0, 3) == 0)
        engine_advance(rig->engine, pick(seed, 0, 1) ? MIN(deadline, next) : next - pick(seed, 0, 2000000));
    if (pick(seed, 0, 9) == 0)
        rig_reload(rig, pick(seed, 0, 9) ? NULL : rules);
}

static void run_disturbed(struct rig *rig, const struct plan *plan, const char *rules, uint64_t *seed)
{
    rig_start(rig, pick(seed, 0, 1) ? ENGINE_LIVE : ENGINE_REPLAY, rules);
    for (int i = 0; i < LINES; i++) {
        const struct line *line = &plan->lines[i];
        struct record record = record_of(line);
        for (; i + 1 < LINES && line[record.count].second == line->second &&
               line[record.count].host == line->host && line[record.count].text[0] == line->text[0];
             i++)
            record.count++;
        disturb(rig, rules, record.time, seed);
        if (rig->mode == ENGINE_LIVE || engine_may_want(rig->engine, &record))
            rig_feed(rig, record);
    }
    rig_advance(rig, SECONDS);
}

static void restarts_reloads_and_replay_change_no_firing(void **unused)
{
    struct buffer rules = { 0 };
    struct rig plain, disturbed;
    uint64_t seed = 2;
    struct plan plan;

    (void)unused;
    for (int round = 0; round < ROUNDS; round++) {
        make_plan(&plan, &seed);
        plan.gather = sometimes(&seed, 10);
        run_plainly(&plain, &plan, write_rules(&rules, &plan));
        run_disturbed(&disturbed, &plan, buffer_text(&rules), &seed);
        assert_string_equal(buffer_text(&disturbed.transcript), buffer_text(&plain.transcript));
        assert_span_equal(buffer_span(&disturbed.records), buffer_span(&plain.records));
        rig_stop(&plain);
        rig_stop(&disturbed);
    }
    buffer_release(&rules);
}

/* The copy is only ever given changes, and must then save the very bytes that the engine does. */
static void follow_by_changes(struct rig *rig, const struct plan *plan, uint64_t *seed)
{
    struct engine *copy = engine_create(rig->rules, rig->mode, &rig->world);
    struct buffer saved = { 0 }, copied = { 0 };

    for (int i = 0; i < LINES; i++) {
        rig_feed(rig, record_of(&plan->lines[i]));
        if (pick(seed, 0, 40) == 0)
            engine_mute(rig->engine, "r", "n1", pick(seed, 0, 1) ? START + USEC_PER_DAY : 0, NULL);
        if (pick(seed, 0, 40) == 0)
            engine_excuse_outage(rig->engine, record_of(&plan->lines[i]).time);
        if (i && pick(seed, 0, 3))
            continue;
        buffer_clear(&saved);
        (i ? engine_save_changes : engine_save)(rig->engine, &saved);
        assert_int_equal(engine_restore(copy, buffer_span(&saved), NULL), 0);
        if (pick(seed, 0, 3))
            continue;
        buffer_clear(&saved);
        buffer_clear(&copied);
        engine_save(rig->engine, &saved);
        engine_save(copy, &copied);
        assert_span_equal(buffer_span(&copied), buffer_span(&saved));
    }
    engine_destroy(copy);
    buffer_release(&saved);
    buffer_release(&copied);
}

static void saved_changes_add_up_to_the_whole(void **unused)
{
    struct buffer rules = { 0 };
    uint64_t seed = 4;
    struct plan plan;
    struct rig rig;

    (void)unused;
    for (int round = 0; round < ROUNDS; round++) {
        make_plan(&plan, &seed);
        plan.gather = sometimes(&seed, 10);
        rig_start(&rig, ENGINE_LIVE, write_rules(&rules, &plan));
        follow_by_changes(&rig, &plan, &seed);
        rig_stop(&rig);
    }
    buffer_release(&rules);
}

static void damaged_state_is_refused_whole(void **unused)
{
    struct buffer rules = { 0 }, saved = { 0 }, muted = { 0 };
    uint64_t seed = 3;
    struct plan plan;
    struct rig rig;

    (void)unused;
    make_plan(&plan, &seed);
    run_plainly(&rig, &plan, write_rules(&rules, &plan));
    engine_save(rig.engine, &saved);
    engine_destroy(rig.engine);
    rig_create_engine(&rig, NULL);
    for (size_t i = 0; i < buffer_len(&saved); i++) {
        assert_int_equal(engine_restore(rig.engine, span_make(buffer_data(&saved), i), NULL), -1);
        buffer_data(&saved)[i] ^= 1;
        assert_int_equal(engine_restore(rig.engine, buffer_span(&saved), NULL), -1);
        buffer_data(&saved)[i] ^= 1;
    }
    assert_int_equal(engine_status(rig.engine, 0, START, &muted).counters[COUNT_MATCHED], 0);
    assert_int_equal(engine_restore(rig.engine, buffer_span(&saved), NULL), 0);
    assert_int_not_equal(engine_status(rig.engine, 0, START, &muted).counters[COUNT_MATCHED], 0);
    buffer_release(&rules);
    buffer_release(&saved);
    buffer_release(&muted);
    rig_stop(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_engine_does_as_the_model),
        cmocka_unit_test(restarts_reloads_and_replay_change_no_firing),
        cmocka_unit_test(saved_changes_add_up_to_the_whole),
        cmocka_unit_test(damaged_state_is_refused_whole),
    };

    return cmocka_run_group_tests(tests, workdir_enter, workdir_leave);
}
