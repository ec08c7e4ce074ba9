#include "triggers/replay/narrow.h"

#include "server/memory.h"
#include "triggers/language/match.h"

enum {
    MAX_PARAMETER_BYTES = 1000 /* of one key, so that the request stays short */
};

static const struct condition {
    const char *key;
    size_t offset;
    bool takes_any; /* of its values; otherwise a record needs all */
} conditions[] = {
    { "program", offsetof(struct match, program), true },
    { "type", offsetof(struct match, type), true },
    { "severity", offsetof(struct match, severity), true },
    { "source", offsetof(struct match, source), true },
    { "facility", offsetof(struct match, facility), true },
    { "text", offsetof(struct match, text), false },
    { "field", offsetof(struct match, field), false },
};

struct matches {
    const struct match **items;
    size_t count;
};

static struct config_texts values_of(const struct match *match, const struct condition *condition)
{
    return *(const struct config_texts *)((const char *)match + condition->offset);
}

static bool has_value(struct config_texts values, const char *value)
{
    for (size_t i = 0; i < values.count; i++)
        if (strcmp(values.items[i], value) == 0)
            return true;
    return false;
}

static bool all_have(struct matches matches, const struct condition *condition, const char *value)
{
    for (size_t i = 0; i < matches.count; i++) {
        struct config_texts values = values_of(matches.items[i], condition);
        if (condition->takes_any ? !values.count : !has_value(values, value))
            return false;
    }
    return true;
}

static void add_param(struct cms_query *query, const char *key, const char *value)
{
    if (cms_query_add(query, key, value, NULL) < 0)
        memory_require(NULL);
}

static void add_condition(struct cms_query *query, struct matches matches, const struct condition *condition)
{
    struct string_table shared = { 0 };

    for (size_t i = 0; i < matches.count; i++) {
        struct config_texts values = values_of(matches.items[i], condition);
        for (size_t at = 0; at < values.count; at++)
            if (all_have(matches, condition, values.items[at]))
                memory_intern(&shared, span_of(values.items[at]));
    }
    for (size_t i = 0; buffer_len(&shared.bytes) <= MAX_PARAMETER_BYTES && i < shared.count; i++)
        add_param(query, condition->key, string_table_get(&shared, i).data);
    string_table_release(&shared);
}

/* Some rules begin with the log's first record, whatever it says. */
static bool needs_first_record(const struct rule *rule)
{
    return rule->kind == RULE_CALENDAR || (rule->kind == RULE_SILENCE && !rule->per.count);
}

void narrow_query(struct cms_query *query, const struct rules *rules)
{
    struct matches matches = { memory_alloc(2 * rules_count(rules) + 1, sizeof(struct match *)), 0 };
    bool may_narrow = true, ignores_case = false;

    for (size_t i = 0; i < rules_count(rules); i++) {
        const struct rule *rule = rules_get(rules, i);
        if (!rule->enabled)
            continue;
        may_narrow &= !needs_first_record(rule);
        if (rule->match)
            matches.items[matches.count++] = rule->match;
        if (rule->follow_up)
            matches.items[matches.count++] = rule->follow_up;
    }
    for (size_t i = 0; i < matches.count; i++)
        ignores_case |= matches.items[i]->ignore_case;
    if (may_narrow && ignores_case)
        add_param(query, "ignore_case", "1");
    for (size_t i = 0; may_narrow && i < ARRAY_SIZE(conditions); i++)
        add_condition(query, matches, &conditions[i]);
    free(matches.items);
}
