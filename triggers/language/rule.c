/* rule.c - reads one rule. */
#include "common/clock.h"
#include "common/take.h"
#include "common/words.h"
#include "server/memory.h"
#include "triggers/language/match.h"
#include "triggers/language/reader.h"
#include "triggers/language/schedule.h"

#include <xxhash.h>

#define HOUR (3600 * USEC_PER_SEC)
#define LONGEST (3660 * USEC_PER_DAY)
#define DEFAULT_INHIBITION (600 * USEC_PER_SEC)

enum {
    MAX_NAME_LEN = 48,
    MAX_COUNT = 100000000,
    MAX_WINDOW = 200000, /* so many matches of one key fit the memory of a rule */
    DEFAULT_LIMIT = 100,
    DEFAULT_MAX_KEYS = 100000,
};

struct written {
    struct rule rule;
    const config_setting_t *match, *kinds[RULE_KINDS], *follow_up, *recovery, *inhibit, *limit;
    const config_setting_t *actions, *recovery_actions, *escalate, *steps;
    const char *node, *calendar, *zone, *message, *severity;
    struct config_texts per, distinct, same, node_states;
};

#define RANGED(name, kind, member, required, min, max)                                                       \
    {                                                                                                        \
        name, kind, offsetof(struct written, member), required, min, max                                     \
    }
#define KEY(name, kind, member) RANGED(name, kind, member, false, 0, 0)
#define DURATION(name, member) RANGED(name, SETTING_DURATION, member, false, 0, LONGEST)
#define PERIOD(name, member, required)                                                                       \
    RANGED(name, SETTING_DURATION, member, required, USEC_PER_MSEC, LONGEST)
#define COUNT(name, member, required) RANGED(name, SETTING_NUMBER, member, required, 1, MAX_COUNT)

static const struct config_key rule_keys[] = {
    RANGED("name", SETTING_TEXT, rule.name, true, 0, 0),
    KEY("description", SETTING_TEXT, rule.description),
    KEY("enabled", SETTING_BOOL, rule.enabled),
    KEY("match", SETTING_GROUP, match),
    KEY("per", SETTING_TEXTS, per),
    KEY("threshold", SETTING_GROUP, kinds[RULE_THRESHOLD]),
    KEY("then", SETTING_GROUP, kinds[RULE_PAIR]),
    KEY("missing", SETTING_GROUP, kinds[RULE_MISSING]),
    PERIOD("silence", rule.patience, false),
    KEY("calendar", SETTING_TEXT, calendar),
    KEY("actions", SETTING_ANY, actions),
    KEY("escalate", SETTING_GROUP, escalate),
    KEY("recovery", SETTING_GROUP, recovery),
    DURATION("suppress", rule.suppress),
    KEY("inhibit", SETTING_GROUP, inhibit),
    DURATION("gather", rule.gather),
    KEY("limit", SETTING_GROUP, limit),
    KEY("allow_untrusted", SETTING_BOOL, rule.allow_untrusted),
    KEY("node", SETTING_TEXT, node),
    KEY("node_state", SETTING_TEXTS, node_states),
    KEY("node_type", SETTING_TEXTS, rule.node_types),
    KEY("zone", SETTING_TEXT, zone),
    PERIOD("max_age", rule.max_age, false),
    COUNT("max_keys", rule.max_keys, false),
    KEY("message", SETTING_TEXT, message),
    KEY("severity", SETTING_TEXT, severity),
    KEY("examples", SETTING_GROUPS, rule.examples),
};
static const struct config_key threshold_keys[] = {
    RANGED("count", SETTING_NUMBER, rule.threshold.count, true, 1, MAX_WINDOW),
    PERIOD("within", rule.threshold.within, false),
    KEY("distinct", SETTING_TEXTS, distinct),
};
static const struct config_key follow_up_keys[] = {
    RANGED("match", SETTING_GROUP, follow_up, true, 0, 0),
    PERIOD("within", rule.patience, true),
};
/* A silence takes only the first. */
static const struct config_key recovery_keys[] = {
    KEY("actions", SETTING_ANY, recovery_actions),
    RANGED("below", SETTING_NUMBER, rule.recovery.below, false, 1, MAX_WINDOW),
    PERIOD("within", rule.recovery.within, true),
};
static const struct config_key inhibit_keys[] = {
    RANGED("by", SETTING_TEXTS, rule.inhibit.by, true, 0, 0),
    KEY("same", SETTING_TEXTS, same),
    PERIOD("for", rule.inhibit.lasts, false),
    DURATION("wait", rule.inhibit.wait),
};
static const struct config_key limit_keys[] = {
    COUNT("count", rule.limit.count, true),
    PERIOD("within", rule.limit.within, true),
};
static const struct config_key escalate_keys[] = {
    RANGED("steps", SETTING_ANY, steps, true, 0, 0),
    PERIOD("within", rule.escalate.within, true),
};

static const struct {
    const char *name, *key;
} kinds[RULE_KINDS] = {
    [RULE_THRESHOLD] = { "threshold", "threshold" }, [RULE_PAIR] = { "pair", "then" },
    [RULE_MISSING] = { "missing", "missing" },       [RULE_SILENCE] = { "silence", "silence" },
    [RULE_CALENDAR] = { "calendar", "calendar" },
};

const char *rule_kind_name(enum rule_kind kind)
{
    return kinds[kind].name;
}

static int refuse(const struct reader *reader, const char *name, const char *cause)
{
    return config_fail(config_locate(reader->rule->setting, name), reader->err, "'%s' %s", name, cause);
}

static bool is_name_char(char c)
{
    return is_word_char(c) || c == '-' || c == '.';
}

static int check_name(struct reader *reader, struct written *written)
{
    struct span name = span_of(written->rule.name);

    if (!span_consists_of(name, is_name_char) || name.len > MAX_NAME_LEN || name.data[0] == '-')
        return refuse(reader, "name", "takes 1 to 48 letters, digits, '-', '_' and '.', and no '-' first");
    return 0;
}

static int choose_kind(struct reader *reader, struct written *written)
{
    const config_setting_t *group = written->rule.setting;
    const char *chosen = NULL;

    for (int kind = 0; kind < RULE_KINDS; kind++) {
        if (!config_setting_get_member(group, kinds[kind].key))
            continue;
        if (chosen)
            return config_fail(config_locate(group, kinds[kind].key), reader->err,
                               "a rule cannot have both '%s' and '%s'", chosen, kinds[kind].key);
        chosen = kinds[kind].key;
        written->rule.kind = kind;
    }
    if (!written->calendar && written->zone)
        return refuse(reader, "zone", "needs 'calendar'");
    if (!written->calendar)
        return written->match ? 0 : refuse(reader, "match", "is missing; match = { }; takes every record");

    static const char *const about_records[] = { "match", "per", "recovery" };
    for (size_t i = 0; i < ARRAY_SIZE(about_records); i++)
        if (config_setting_get_member(group, about_records[i]))
            return refuse(reader, about_records[i], "does not go with 'calendar'");
    return 0;
}

static int read_subgroups(struct reader *reader, struct written *written)
{
    const struct {
        const config_setting_t *group;
        const struct config_key *keys;
        size_t count;
    } subgroups[] = {
        { written->kinds[RULE_THRESHOLD], threshold_keys, ARRAY_SIZE(threshold_keys) },
        { written->kinds[RULE_PAIR], follow_up_keys, ARRAY_SIZE(follow_up_keys) },
        { written->kinds[RULE_MISSING], follow_up_keys, ARRAY_SIZE(follow_up_keys) },
        { written->recovery, recovery_keys,
          written->rule.kind == RULE_SILENCE ? 1 : ARRAY_SIZE(recovery_keys) },
        { written->inhibit, inhibit_keys, ARRAY_SIZE(inhibit_keys) },
        { written->limit, limit_keys, ARRAY_SIZE(limit_keys) },
        { written->escalate, escalate_keys, ARRAY_SIZE(escalate_keys) },
    };

    for (size_t i = 0; i < ARRAY_SIZE(subgroups); i++)
        if (subgroups[i].group && config_read_group(subgroups[i].group, subgroups[i].keys, subgroups[i].count,
                                                    written, reader->err) < 0)
            return -1;
    written->rule.recovery.is_set = written->recovery;
    if (written->rule.threshold.count > 1 && !written->rule.threshold.within)
        return refuse(reader, "threshold", "needs 'within', such as within = \"1m\"");
    return 0;
}

static int read_calendar(struct reader *reader, struct written *written)
{
    struct rule *rule = &written->rule;

    if (!written->calendar)
        return 0;
    struct zone *zone = zone_open(written->zone, reader->err);
    if (!zone)
        return reader_check(reader, rule->setting, "zone", -1);
    rule->schedule = schedule_create(written->calendar, zone, reader->err);
    return reader_check(reader, rule->setting, "calendar", rule->schedule ? 0 : -1);
}

/* Both records of a pair must give the same key and node, so each match needs every capture of those. */
static int read_match(struct reader *reader, struct written *written, const config_setting_t *group,
                      const struct match **match)
{
    struct rule *rule = &written->rule;
    struct string_table captures = { 0 };
    struct value_scope per = { config_locate(rule->setting, "per"), &captures, false };
    struct value_scope node = { config_locate(rule->setting, "node"), &captures, false };
    bool is_read =
        (!group || (*match = match_read(group, &captures, reader->err))) &&
        value_names_read(&rule->per, written->per, &per, reader->err) == 0 &&
        (!written->node || (rule->node = template_read(written->node, QUOTE_TEXT, &node, reader->err)));

    for (size_t i = 0; i < captures.count; i++)
        memory_intern(&reader->captures, string_table_get(&captures, i));
    string_table_release(&captures);
    return is_read ? 0 : -1;
}

static int read_matches(struct reader *reader, struct written *written)
{
    if (read_match(reader, written, written->match, &written->rule.match) < 0)
        return -1;
    return written->follow_up ? read_match(reader, written, written->follow_up, &written->rule.follow_up) : 0;
}

static int read_values(struct reader *reader, struct written *written)
{
    struct rule *rule = &written->rule;
    struct value_scope scope = { config_locate(written->kinds[RULE_THRESHOLD], "distinct"), &reader->captures,
                                 false };

    if (scope.setting && value_names_read(&rule->distinct, written->distinct, &scope, reader->err) < 0)
        return -1;
    scope.setting = config_locate(written->inhibit, "same");
    if (scope.setting && value_names_read(&rule->inhibit.same, written->same, &scope, reader->err) < 0)
        return -1;
    for (size_t i = 0; i < written->node_states.count; i++) {
        int state = node_state_parse(span_of(written->node_states.items[i]), reader->err);
        if (reader_check(reader, rule->setting, "node_state", state) < 0)
            return -1;
        rule->node_states |= 1U << state;
    }
    rule->severity = record_severity_parse(span_of(written->severity), reader->err);
    if (reader_check(reader, rule->setting, "severity", rule->severity) < 0)
        return -1;
    if (written->message)
        rule->message = reader_template(reader, rule->setting, "message", written->message, QUOTE_TEXT);
    return written->message && !rule->message ? -1 : 0;
}

static int read_steps(struct reader *reader, struct written *written)
{
    if (!written->steps)
        return 0;
    if (!config_setting_is_list(written->steps) || !config_setting_length(written->steps))
        return config_fail(written->steps, reader->err,
                           "'steps' must be a list of actions: ( { ... }, { ... } )");

    size_t count = (size_t)config_setting_length(written->steps);
    struct actions *steps = reader_alloc(reader, count, sizeof(*steps));
    for (unsigned i = 0; i < count; i++)
        if (actions_read(reader, config_setting_get_elem(written->steps, i), &steps[i]) < 0)
            return -1;
    written->rule.escalate.steps = steps;
    written->rule.escalate.step_count = count;
    return 0;
}

/* The action would change the line's sender, while the rule reads as if it changed the captured node. */
static int check_node_is_not_captured(struct reader *reader)
{
    static const char *const names[] = { "host", "node" };

    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        if (string_table_find(&reader->captures, span_of(names[i])) >= 0)
            return config_fail(
                config_locate(reader->rule->setting, "match"), reader->err,
                "say which node to change: node = \"${%s}\" for the captured one, or rename the capture "
                "for the line's sender",
                names[i]);
    return 0;
}

static int read_actions(struct reader *reader, struct written *written)
{
    struct rule *rule = &written->rule;

    if (actions_read(reader, written->actions, &rule->actions) < 0 ||
        actions_read(reader, written->recovery_actions, &rule->recovery.actions) < 0)
        return -1;
    if (written->calendar && !written->node && rule->changes_node)
        return refuse(reader, "calendar", "is about no node, so an action that changes one needs 'node'");
    return rule->changes_node && !written->node ? check_node_is_not_captured(reader) : 0;
}

/* The order of a group's members does not count. */
static uint64_t hash_setting(const config_setting_t *setting)
{
    if (!setting)
        return 0;
    const char *name = config_setting_name(setting), *text = config_setting_get_string(setting);
    uint64_t hash = (uint64_t)config_setting_get_int64(setting) + (uint64_t)config_setting_get_bool(setting);

    if (text)
        hash = XXH64(text, strlen(text), 0);
    for (int i = 0; i < config_setting_length(setting); i++)
        hash += hash_setting(config_setting_get_elem(setting, i)) *
                (config_setting_is_group(setting) ? 1 : 2 * i + 1);
    return XXH64(name, name ? strlen(name) : 0, hash);
}

static int take_fingerprint(struct reader *reader, struct written *written)
{
    static const char *const names[] = { "match",   "per",     "node",     "threshold", "then",
                                         "missing", "silence", "calendar", "zone" };
    struct rule *rule = reader->rule;

    /* A window that holds untrusted records must not pass to a rule that now ignores them. */
    rule->fingerprint = rule_ignores_untrusted(rule);
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        rule->fingerprint += hash_setting(config_setting_get_member(written->rule.setting, names[i]));
    return 0;
}

int rule_read(struct rule *rule, const config_setting_t *group, struct buffer *warnings,
              struct cms_error *err)
{
    static int (*const steps[])(struct reader *, struct written *) = {
        check_name,  choose_kind, read_subgroups, read_calendar,    read_matches,
        read_values, read_steps,  read_actions,   take_fingerprint,
    };
    struct written written = {
        .rule = { .description = "",
                  .setting = group,
                  .enabled = true,
                  .threshold.count = 1,
                  .recovery.below = 1,
                  .inhibit.lasts = DEFAULT_INHIBITION,
                  .max_age = HOUR,
                  .max_keys = DEFAULT_MAX_KEYS,
                  .limit = { DEFAULT_LIMIT, HOUR } },
        .severity = "warning",
    };
    struct reader reader = { .rule = &written.rule, .warnings = warnings, .err = err };
    int status = config_read_group(group, rule_keys, ARRAY_SIZE(rule_keys), &written, err);

    for (size_t i = 0; status == 0 && i < ARRAY_SIZE(steps); i++)
        status = steps[i](&reader, &written);
    if (status == 0)
        rule_find_traps(&reader);
    string_table_release(&reader.captures);
    *rule = written.rule;
    return status;
}
