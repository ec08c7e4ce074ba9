/* rules.c - reads the files of a set of rules, and checks the rules against each other. */
#include "common/units.h"
#include "server/memory.h"
#include "triggers/language/reader.h"
#include "triggers/language/schedule.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>

enum {
    DEFAULT_PERCENT_OUT = 10
};

struct rules {
    struct config_file **files;
    size_t file_count, file_capacity;
    struct rule *items;
    size_t count, capacity;
    struct string_table names;
    const config_setting_t *cap_setting;
    double percent_out;
    int64_t number_out; /* or -1 */
    struct buffer warnings;
    const char *warning_text;
};

struct written {
    const config_setting_t *triggers, *cap;
};

static const struct config_key keys[] = {
    { "triggers", SETTING_GROUPS, offsetof(struct written, triggers), false, 0, 0 },
    { "max_nodes_out", SETTING_ANY, offsetof(struct written, cap), false, 0, 0 },
};

static int read_cap(struct rules *rules, const config_setting_t *setting, struct cms_error *err)
{
    const char *text = config_setting_get_string(setting);
    char *end = NULL;

    if (rules->cap_setting && !config_is_same(rules->cap_setting, setting))
        return config_fail(setting, err, "an earlier file gives 'max_nodes_out' another value");
    rules->cap_setting = setting;
    if (config_setting_type(setting) == CONFIG_TYPE_INT64 &&
        (rules->number_out = config_setting_get_int64(setting)) >= 0)
        return 0;
    if (text && units_parse_number(text, 0, INT32_MAX, &rules->number_out, NULL) == 0)
        return 0;
    if (text)
        rules->percent_out = strtod(text, &end);
    if (text && end > text && strcmp(end, "%") == 0 && rules->percent_out >= 0 && rules->percent_out <= 100)
        return 0;
    return config_fail(setting, err,
                       "'max_nodes_out' must be a number of nodes, or a share such as \"10%%\"");
}

static int add_rule(struct rules *rules, const config_setting_t *group, struct cms_error *err)
{
    rules->items = memory_grow(rules->items, rules->count, &rules->capacity, sizeof(*rules->items));
    struct rule *rule = &rules->items[rules->count++];

    if (rule_read(rule, group, &rules->warnings, err) < 0)
        return -1;
    size_t number = memory_intern(&rules->names, span_of(rule->name));
    if (number == rules->count - 1)
        return 0;
    config_fail(rules->items[number].setting, err, "here");
    return config_fail(config_locate(group, "name"), err, "the name '%s' is taken by %.*s", rule->name,
                       (int)(strlen(err->text) - strlen(": here")), err->text);
}

static int add_file(struct rules *rules, const char *path, struct cms_error *err)
{
    struct config_file *file = config_file_load(path, err);
    struct written written = { 0 };

    if (!file)
        return -1;
    rules->files = memory_grow(rules->files, rules->file_count, &rules->file_capacity, sizeof(*rules->files));
    rules->files[rules->file_count++] = file;
    if (config_read_group(config_file_root(file), keys, ARRAY_SIZE(keys), &written, err) < 0 ||
        (written.cap && read_cap(rules, written.cap, err) < 0))
        return -1;
    for (int i = 0; written.triggers && i < config_setting_length(written.triggers); i++)
        if (add_rule(rules, config_setting_get_elem(written.triggers, i), err) < 0)
            return -1;
    return 0;
}

static int is_rule_file(const struct dirent *entry)
{
    return fnmatch("*.conf", entry->d_name, FNM_PERIOD) == 0;
}

static int add_path(struct rules *rules, const char *path, struct cms_error *err)
{
    struct dirent **entries;
    struct buffer file = { 0 };
    int count = scandir(path, &entries, is_rule_file, alphasort), status = 0;

    if (count < 0)
        return add_file(rules, path, err);
    for (int i = 0; i < count; i++) {
        buffer_clear(&file);
        buffer_printf(&file, "%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/", entries[i]->d_name);
        if (status == 0)
            status = add_file(rules, buffer_text(&file), err);
        free(entries[i]);
    }
    free(entries);
    buffer_release(&file);
    return status;
}

static const char *find_similar_rule(const struct rules *rules, const char *name)
{
    for (size_t i = 0; i < rules->count; i++)
        if (config_find_similar(name, &(struct config_key){ .name = rules->items[i].name }, 1))
            return rules->items[i].name;
    return NULL;
}

static int check_inhibitors(const struct rules *rules, const struct rule *rule, struct cms_error *err)
{
    const config_setting_t *place = config_locate(config_locate(rule->setting, "inhibit"), "by");

    for (size_t i = 0; i < rule->inhibit.by.count; i++) {
        const char *name = rule->inhibit.by.items[i];
        if (strcmp(name, rule->name) == 0)
            return config_fail(place, err, "a rule cannot inhibit itself; 'suppress' does that");
        if (rules_find(rules, span_of(name)) >= 0)
            continue;
        const char *similar = find_similar_rule(rules, name);
        return similar ? config_fail(place, err, "there is no rule '%s'; did you mean '%s'?", name, similar)
                       : config_fail(place, err, "there is no rule '%s'", name);
    }
    return 0;
}

/* Only a warning: the opinions of a rule that was removed still need clearing. */
static void check_clears(struct rules *rules, const struct rule *rule, struct actions actions)
{
    for (const struct action *action = actions.items; actions.count--; action++)
        if (action->kind == ACTION_CLEAR && rules_find(rules, span_of(action->node.opinion)) < 0)
            rules_warn(&rules->warnings, rule->setting,
                       "'%s' clears the opinion of '%s', which is no rule here", rule->name,
                       action->node.opinion);
}

static int check_references(struct rules *rules, struct cms_error *err)
{
    for (size_t i = 0; i < rules->count; i++) {
        const struct rule *rule = &rules->items[i];
        if (check_inhibitors(rules, rule, err) < 0)
            return -1;
        check_clears(rules, rule, rule->actions);
        check_clears(rules, rule, rule->recovery.actions);
        for (size_t step = 0; step < rule->escalate.step_count; step++)
            check_clears(rules, rule, rule->escalate.steps[step]);
    }
    return 0;
}

struct rules *rules_load(const char *const *paths, size_t path_count, struct cms_error *err)
{
    struct rules *rules = memory_alloc(1, sizeof(*rules));
    struct cms_error cause;
    int status = 0;

    rules->percent_out = DEFAULT_PERCENT_OUT;
    rules->number_out = -1;
    for (size_t i = 0; status == 0 && i < path_count; i++)
        status = add_path(rules, paths[i], &cause);
    if (status == 0 && check_references(rules, &cause) == 0) {
        rules->warning_text = buffer_text(&rules->warnings);
        return rules;
    }
    int errnum = errno;
    rules_destroy(rules);
    cms_error_set(err, errnum, "%s", cause.text);
    return NULL;
}

void rules_destroy(struct rules *rules)
{
    if (!rules)
        return;
    for (size_t i = 0; i < rules->count; i++)
        schedule_destroy(rules->items[i].schedule);
    for (size_t i = 0; i < rules->file_count; i++)
        config_file_destroy(rules->files[i]);
    string_table_release(&rules->names);
    buffer_release(&rules->warnings);
    free(rules->items);
    free(rules->files);
    free(rules);
}

size_t rules_count(const struct rules *rules)
{
    return rules->count;
}

const struct rule *rules_get(const struct rules *rules, size_t index)
{
    return &rules->items[index];
}

int rules_find(const struct rules *rules, struct span name)
{
    return string_table_find(&rules->names, name);
}

size_t rules_max_nodes_out(const struct rules *rules, size_t node_count)
{
    if (rules->number_out >= 0)
        return (size_t)rules->number_out;
    size_t share = (size_t)(rules->percent_out * (double)node_count / 100);
    return share || rules->percent_out == 0 ? share : 1;
}

const char *rules_warnings(const struct rules *rules)
{
    return rules->warning_text;
}
