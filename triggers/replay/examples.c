#include "triggers/replay/examples.h"

#include "common/clock.h"
#include "common/substring.h"
#include "common/text.h"
#include "common/timestamp.h"
#include "common/units.h"
#include "server/memory.h"
#include "triggers/engine/alert.h"
#include "triggers/replay/cluster.h"
#include "triggers/replay/example_records.h"

#include <inttypes.h>
#include <sys/param.h>

#define LONGEST (3660 * USEC_PER_DAY)

enum {
    MAX_SHOWN = 10
};

struct example {
    const config_setting_t *records, *fires;
    const char *start_text, *node_state, *node_type;
    int64_t until;

    const struct rule *rule;
    int64_t start, fired;
    bool has_failed;
    struct buffer *seen;
    struct cms_error *err;
};

/* Numbers are -1, and texts NULL, where the example does not care. */
struct expected {
    int64_t at, count, step;
    const char *node, *nodes, *key;
    struct config_texts message, does;
    bool recovered;
};

static const struct config_key example_keys[] = {
    { "records", SETTING_GROUPS, offsetof(struct example, records), false, 0, 0 },
    { "fires", SETTING_ANY, offsetof(struct example, fires), true, 0, 0 },
    { "until", SETTING_DURATION, offsetof(struct example, until), false, 0, LONGEST },
    { "start", SETTING_TEXT, offsetof(struct example, start_text), false, 0, 0 },
    { "node_state", SETTING_TEXT, offsetof(struct example, node_state), false, 0, 0 },
    { "node_type", SETTING_TEXT, offsetof(struct example, node_type), false, 0, 0 },
};

#define KEY(member, kind)                                                                                    \
    {                                                                                                        \
#member, kind, offsetof(struct expected, member), false, 0, 0                                        \
    }

static const struct config_key expected_keys[] = {
    KEY(at, SETTING_DURATION),   KEY(count, SETTING_NUMBER), KEY(step, SETTING_NUMBER),
    KEY(node, SETTING_TEXT),     KEY(nodes, SETTING_TEXT),   KEY(key, SETTING_TEXT),
    KEY(message, SETTING_TEXTS), KEY(does, SETTING_TEXTS),   KEY(recovered, SETTING_BOOL),
};

static int read_expected(const config_setting_t *group, struct expected *expected, struct cms_error *err)
{
    *expected = (struct expected){ .at = -1, .count = -1, .step = -1 };
    if (!config_setting_is_group(group))
        return config_fail(group, err, "a firing is a group, such as { node = \"n1\"; }");
    return config_read_group(group, expected_keys, ARRAY_SIZE(expected_keys), expected, err);
}

static bool holds_all(struct span text, struct config_texts parts)
{
    for (size_t i = 0; i < parts.count; i++)
        if (*parts.items[i] && !substring_find(text, span_of(parts.items[i]), false))
            return false;
    return true;
}

static bool is_same_set(struct span folded, const char *expression)
{
    struct nodeset *set = memory_require(nodeset_create());
    struct buffer text = { 0 };

    nodeset_add(set, expression, NULL);
    nodeset_fold(set, &text);
    bool is_same = span_equal(buffer_span(&text), folded);
    buffer_release(&text);
    nodeset_destroy(set);
    return is_same;
}

/* The key of the first expectation that does not hold, or NULL. */
static const char *find_difference(const struct example *example, const config_setting_t *group,
                                   const struct firing *firing, struct span message, struct span does)
{
    struct expected expected;

    read_expected(group, &expected, NULL);
    const struct {
        const char *key;
        bool holds;
    } checks[] = {
        { "at", firing->time - example->start == expected.at },
        { "node", span_is(alert_last(firing->alert)->node, expected.node) },
        { "nodes", expected.nodes && is_same_set(firing->nodes, expected.nodes) },
        { "key", span_is(firing->key, expected.key) },
        { "count", (int64_t)firing->count == expected.count },
        { "step", firing->step == expected.step },
        { "recovered", firing->is_recovery == expected.recovered },
        { "message", holds_all(message, expected.message) },
        { "does", holds_all(does, expected.does) },
    };
    for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
        if (!checks[i].holds && config_setting_get_member(group, checks[i].key))
            return checks[i].key;
    return NULL;
}

static void show_text(struct buffer *out, const char *key, struct span value)
{
    if (!value.len)
        return;
    buffer_printf(out, " %s = \"", key);
    text_add_printable(out, value);
    buffer_add_text(out, "\";");
}

static void show_firing(const struct example *example, const struct firing *firing, struct span message,
                        struct span does)
{
    struct buffer *out = example->seen;

    buffer_add_text(out, "  fired: at = \"");
    units_add_duration(out, firing->time - example->start);
    buffer_printf(out, "\"; count = %" PRIu64 ";", firing->count);
    show_text(out, "node", alert_last(firing->alert)->node);
    show_text(out, "nodes", firing->node_count > 1 ? firing->nodes : span_of(NULL));
    show_text(out, "key", firing->key);
    if (firing->step)
        buffer_printf(out, " step = %u;", firing->step);
    buffer_add_text(out, firing->is_recovery ? " recovered = true;" : "");
    show_text(out, "message", message);
    show_text(out, "does", does);
    buffer_add_char(out, '\n');
}

static void judge_firing(const struct firing *firing, void *context)
{
    struct example *example = context;
    struct record_scratch scratch = { 0 };
    struct buffer does = { 0 };
    struct record record;

    if (firing->rule != example->rule)
        return;
    firing_to_record(firing, &record, &scratch);
    for (size_t i = 0; i < firing->action_count; i++) {
        buffer_add_text(&does, i ? "; " : "");
        firing_describe(firing, firing->actions[i], &does);
    }
    const config_setting_t *group = config_setting_get_elem(example->fires, (unsigned)example->fired++);
    const char *key = group && !example->has_failed
                          ? find_difference(example, group, firing, record.message, buffer_span(&does))
                          : NULL;
    if (key) {
        example->has_failed = true;
        config_fail(config_locate(group, key), example->err,
                    "an example of '%s' fails: firing %" PRId64 " differs in '%s'", firing->rule->name,
                    example->fired, key);
    }
    if (example->fired <= MAX_SHOWN)
        show_firing(example, firing, record.message, buffer_span(&does));
    buffer_release(&does);
    record_scratch_release(&scratch);
}

/* Returns how many firings are expected. */
static int64_t read_fires(const config_setting_t *fires, struct cms_error *err)
{
    struct expected expected;

    if (config_setting_type(fires) == CONFIG_TYPE_INT64 && config_setting_get_int64(fires) >= 0)
        return config_setting_get_int64(fires);
    if (!config_setting_is_list(fires) && !config_setting_is_array(fires))
        return config_fail(fires, err, "'fires' must be a number, or a list of groups: ( { ... }, { ... } )");
    for (int i = 0; i < config_setting_length(fires); i++)
        if (read_expected(config_setting_get_elem(fires, i), &expected, err) < 0)
            return -1;
    return config_setting_length(fires);
}

static void play(const struct rules *rules, struct example *example, struct tape *tape,
                 const struct nodeset *hosts, enum node_state state)
{
    struct cluster *cluster = cluster_create(state, (struct audience){ judge_firing, NULL, example });
    struct engine_world world = cluster_world(cluster);
    struct engine *engine = engine_create(rules, ENGINE_EXAMPLE, &world);

    for (size_t i = 0; i < nodeset_count(hosts); i++)
        cluster_invent(cluster, nodeset_name(hosts, i), example->node_type);
    engine_use_inventory(engine, cluster_inventory(cluster));
    engine_advance(engine, example->start);
    tape_play(tape, engine);
    engine_advance(engine, example->start + example->until);
    engine_flush(engine);
    engine_destroy(engine);
    cluster_destroy(cluster);
}

static int read_and_play(const struct rules *rules, const config_setting_t *group, struct example *example,
                         struct cms_error *err)
{
    int state = node_state_parse(span_of(example->node_state), err);

    if (state < 0)
        return config_fail(config_locate(group, "node_state"), err, "%s", err->text);
    if (timestamp_parse(example->start_text, clock_now(), NULL, &example->start, err) < 0)
        return config_fail(config_locate(group, "start"), err, "%s", err->text);

    struct nodeset *hosts = memory_require(nodeset_create());
    struct tape tape = { 0 };
    int64_t last = example_records_read(example->records, example->start, &tape, hosts, err);
    example->until = MAX(example->until, last);
    if (last >= 0)
        play(rules, example, &tape, hosts, (enum node_state)state);
    tape_release(&tape);
    nodeset_destroy(hosts);
    return last < 0 ? -1 : 0;
}

int example_run(const struct rules *rules, const struct rule *rule, const config_setting_t *group,
                struct buffer *seen, struct cms_error *err)
{
    struct example example = { .start_text = "2030-01-07T00:00:00Z",
                               .node_state = "up",
                               .node_type = "compute",
                               .rule = rule,
                               .seen = seen,
                               .err = err };

    if (config_read_group(group, example_keys, ARRAY_SIZE(example_keys), &example, err) < 0)
        return -1;
    int64_t expected = read_fires(example.fires, err);
    if (expected < 0 || read_and_play(rules, group, &example, err) < 0)
        return -1;
    if (example.fired != expected)
        return config_fail(example.fires, err,
                           "an example of '%s' fails: it fires %" PRId64 " time%s, not %" PRId64, rule->name,
                           example.fired, example.fired == 1 ? "" : "s", expected);
    return example.has_failed ? -1 : 0;
}
