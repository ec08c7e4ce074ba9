/* traps.c - warnings about rules that are valid, but hardly do what their writer means. */
#include "common/take.h"
#include "common/text.h"
#include "triggers/language/match.h"
#include "triggers/language/reader.h"

#include <stdarg.h>
#include <stdio.h>

/* Programs that run an argument as code: the one after such an option, or, with none, any. */
static const struct {
    const char *program, *options;
} interpreters[] = {
    { "sh", "c" },      { "bash", "c" },   { "dash", "c" },    { "ksh", "c" },
    { "zsh", "c" },     { "csh", "c" },    { "tcsh", "c" },    { "su", "c" },
    { "runuser", "c" }, { "python", "c" }, { "python3", "c" }, { "perl", "eE" },
    { "ruby", "e" },    { "ssh", NULL },   { "pdsh", NULL },   { "clush", NULL },
};

void rules_warn(struct buffer *warnings, const config_setting_t *setting, const char *format, ...)
{
    struct cms_error cause, line;
    va_list args;

    va_start(args, format);
    vsnprintf(cause.text, sizeof(cause.text), format, args);
    va_end(args);
    config_fail(setting, &line, "warning: %s", cause.text);
    buffer_printf(warnings, "%s\n", line.text);
}

static struct span argument(const struct action *action, size_t index)
{
    return template_prefix(action->exec.arguments[index]);
}

static bool is_code_option(struct span option, const char *letters)
{
    return take_char(&option, '-') && span_consists_of(option, ascii_is_letter) &&
           strchr(letters, option.data[option.len - 1]);
}

/* Of a remote command, the first argument with a value is taken for the host. */
static bool has_value_in_code(const struct action *action, size_t program, const char *options)
{
    size_t values = 0;

    for (size_t i = program + 1; i < action->exec.argument_count; i++) {
        if (!template_has_values(action->exec.arguments[i]))
            continue;
        bool is_command = values++ || memchr(argument(action, i).data, ' ', argument(action, i).len);
        if (options ? is_code_option(argument(action, i - 1), options) : is_command)
            return true;
    }
    return false;
}

void exec_find_traps(const struct reader *reader, const config_setting_t *setting,
                     const struct action *action)
{
    if (strchr(argument(action, 0).data, ' ') && action->exec.argument_count == 1)
        rules_warn(
            reader->warnings, setting,
            "the program's name has a blank; no shell splits it, so write [ \"/path\", \"argument\" ]");
    for (size_t at = 0; at < action->exec.argument_count; at++)
        for (size_t i = 0; i < ARRAY_SIZE(interpreters); i++)
            if (strcmp(basename(argument(action, at).data), interpreters[i].program) == 0 &&
                has_value_in_code(action, at, interpreters[i].options))
                rules_warn(reader->warnings, setting, "%s would run log text as code%s",
                           interpreters[i].program,
                           interpreters[i].options ? "; give the ${value} as an argument after the script"
                                                   : ", through the remote shell");
}

static void find_type_traps(const struct reader *reader, const struct match *match, struct span list)
{
    for (; list.len; take_char(&list, ',')) {
        struct span type = span_trim(take_until(&list, ','));
        bool is_state = span_is(type, "node.state") || span_is(type, "node.note");
        if (is_state || span_starts_with(type, "trigger."))
            rules_warn(reader->warnings, config_locate(match->setting, "type"),
                       "%.*s records match only with source = \"%s\"", (int)type.len, type.data,
                       is_state ? "state" : "trigger");
    }
}

static void find_match_traps(const struct reader *reader, const struct match *match)
{
    if (!match)
        return;
    for (size_t i = 0; i < match->type.count && !match->source.count; i++)
        find_type_traps(reader, match, span_of(match->type.items[i]));
    if (config_setting_get_member(match->setting, "trusted") && !match->trusted &&
        rule_ignores_untrusted(reader->rule))
        rules_warn(
            reader->warnings, config_locate(match->setting, "trusted"),
            "this never matches: a rule that changes a node needs allow_untrusted for untrusted records");
}

static bool is_per_node(const struct rule *rule)
{
    for (size_t i = 0; i < rule->per.count; i++) {
        const struct value_name *name = &rule->per.items[i];
        if (rule->node || name->kind == VALUE_NODE || name->kind == VALUE_CNAME ||
            (name->kind == VALUE_PART && name->part == PART_HOST))
            return true;
    }
    return rule->node && !template_has_values(rule->node);
}

void rule_find_traps(const struct reader *reader)
{
    const struct rule *rule = reader->rule;
    bool has_memory = rule->threshold.count > 1 || rule->kind != RULE_THRESHOLD || rule->suppress ||
                      rule->escalate.step_count || rule->recovery.is_set;

    find_match_traps(reader, rule->match);
    find_match_traps(reader, rule->follow_up);
    if (rule->changes_node && has_memory && !is_per_node(rule))
        rules_warn(reader->warnings, rule->setting,
                   "'%s' changes one node but counts several together; is per = [ \"host\" ] missing?",
                   rule->name);
    if (rule->escalate.step_count > 1 && rule->suppress >= rule->escalate.within)
        rules_warn(reader->warnings, config_locate(rule->setting, "escalate"),
                   "the second step never comes: 'suppress' lasts as long as 'within', or longer");
}
