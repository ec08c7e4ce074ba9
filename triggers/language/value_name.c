/* value_name.c - which value a name such as host, fields.gpu or first.message stands for. */
#include "common/take.h"
#include "server/memory.h"
#include "triggers/language/template.h"

static const struct builtin {
    const char *name;
    enum value_kind kind;
    enum record_part part;
} builtins[] = {
    { "host", VALUE_PART, PART_HOST },
    { "program", VALUE_PART, PART_PROGRAM },
    { "pid", VALUE_PART, PART_PID },
    { "msgid", VALUE_PART, PART_MSGID },
    { "type", VALUE_PART, PART_TYPE },
    { "job", VALUE_PART, PART_JOB },
    { "origin", VALUE_PART, PART_ORIGIN },
    { "message", VALUE_PART, PART_MESSAGE },
    { "source", VALUE_SOURCE, 0 },
    { "severity", VALUE_SEVERITY, 0 },
    { "facility", VALUE_FACILITY, 0 },
    { "node", VALUE_NODE, 0 },
    { "cname", VALUE_CNAME, 0 },
    { "cabinet", VALUE_CABINET, 0 },
    { "chassis", VALUE_CHASSIS, 0 },
    { "slot", VALUE_SLOT, 0 },
    { "trigger", VALUE_TRIGGER, 0 },
    { "time", VALUE_TIME, 0 },
    { "key", VALUE_KEY, 0 },
    { "count", VALUE_COUNT, 0 },
    { "nodes", VALUE_NODES, 0 },
    { "node_count", VALUE_NODE_COUNT, 0 },
    { "step", VALUE_STEP, 0 },
    { "evidence", VALUE_EVIDENCE, 0 },
};

static const struct builtin *find_builtin(struct span name)
{
    for (size_t i = 0; i < ARRAY_SIZE(builtins); i++)
        if (span_is(name, builtins[i].name))
            return &builtins[i];
    return NULL;
}

static int fail_unknown(struct span name, const struct value_scope *scope, struct cms_error *err)
{
    size_t count = ARRAY_SIZE(builtins) + scope->captures->count;
    struct config_key *known = memory_alloc(count, sizeof(*known));
    char *typed = memory_require(strndup(name.len ? name.data : "", name.len));

    for (size_t i = 0; i < count; i++)
        known[i].name = i < ARRAY_SIZE(builtins)
                            ? builtins[i].name
                            : string_table_get(scope->captures, i - ARRAY_SIZE(builtins)).data;
    const char *similar = *typed ? config_find_similar(typed, known, count) : NULL;
    if (similar)
        config_fail(scope->setting, err, "unknown value '%s'; did you mean '%s'?", typed, similar);
    else
        config_fail(scope->setting, err,
                    "unknown value '%s'; a field is fields.KEY, a capture needs (?<NAME>...) in the regex, "
                    "and $${ gives a plain ${",
                    typed);
    free(typed);
    free(known);
    return -1;
}

int value_name_read(struct value_name *name, struct span text, const struct value_scope *scope,
                    struct cms_error *err)
{
    struct span rest = text;

    *name = (struct value_name){ .of_first = take_text(&rest, "first.") };
    const struct builtin *builtin = find_builtin(rest);
    if (string_table_find(scope->captures, rest) >= 0) {
        name->kind = VALUE_CAPTURE;
    } else if (builtin) {
        name->kind = builtin->kind;
        name->part = builtin->part;
    } else if (take_text(&rest, "fields.") && rest.len) {
        name->kind = VALUE_FIELD;
    } else {
        return fail_unknown(rest, scope, err);
    }
    name->key = rest;

    bool is_of_firing = name->kind >= VALUE_TRIGGER;
    if (scope->has_firing ? is_of_firing && name->of_first : is_of_firing || name->of_first)
        return config_fail(scope->setting, err, "'%.*s' is not a value of one record%s", (int)text.len,
                           text.data, name->kind == VALUE_NODES ? "; did you mean 'node'?" : "");
    return 0;
}

int value_names_read(struct value_names *names, struct config_texts texts, const struct value_scope *scope,
                     struct cms_error *err)
{
    struct value_name *items = memory_require(config_alloc(scope->setting, texts.count, sizeof(*items), err));

    for (size_t i = 0; i < texts.count; i++) {
        if (span_starts_with(span_of(texts.items[i]), "${"))
            return config_fail(scope->setting, err, "a bare name is needed here, without ${ }: '%s'",
                               texts.items[i]);
        if (value_name_read(&items[i], span_of(texts.items[i]), scope, err) < 0)
            return -1;
    }
    *names = (struct value_names){ items, texts.count };
    return 0;
}
