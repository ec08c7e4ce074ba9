/* config_group.c - fills a struct from a group, as a table of keys describes it. */
#include "common/config.h"

#include "common/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    MAX_COMPARED_LEN = 64
};

typedef int read_fn(const config_setting_t *setting, const struct config_key *key, void *value,
                    struct cms_error *err);

static int read_text(const config_setting_t *setting, const struct config_key *key, void *value,
                     struct cms_error *err)
{
    if (config_setting_type(setting) != CONFIG_TYPE_STRING)
        return config_fail(setting, err, "'%s' must be text in double quotes", key->name);
    *(const char **)value = config_setting_get_string(setting);
    return 0;
}

static int read_path(const config_setting_t *setting, const struct config_key *key, void *value,
                     struct cms_error *err)
{
    const char **path = value;

    if (read_text(setting, key, path, err) < 0)
        return -1;
    if (!**path)
        return config_fail(setting, err, "'%s' is empty", key->name);
    if (**path == '/')
        return 0;
    const char *folder = config_folder(setting);
    size_t size = strlen(folder) + strlen(*path) + 2;
    char *joined = config_alloc(setting, size, 1, err);
    if (!joined)
        return -1;
    snprintf(joined, size, "%s/%s", folder, *path);
    *path = joined;
    return 0;
}

static int read_bool(const config_setting_t *setting, const struct config_key *key, void *value,
                     struct cms_error *err)
{
    if (config_setting_type(setting) != CONFIG_TYPE_BOOL)
        return config_fail(setting, err, "'%s' must be true or false, without quotes", key->name);
    *(bool *)value = config_setting_get_bool(setting);
    return 0;
}

static int parse_amount(enum config_kind kind, const char *text, int64_t *amount, struct cms_error *err)
{
    if (kind == SETTING_DURATION)
        return units_parse_duration(text, amount, err);
    if (kind == SETTING_SIZE)
        return units_parse_size(text, (uint64_t *)amount, err);
    return units_parse_number(text, INT64_MIN, INT64_MAX, amount, err);
}

static int fail_limit(const config_setting_t *setting, const struct config_key *key, const char *side,
                      int64_t limit, struct cms_error *err)
{
    struct buffer shown = { 0 };

    if (key->kind == SETTING_DURATION)
        units_add_duration(&shown, limit);
    else if (key->kind == SETTING_SIZE)
        units_add_size(&shown, (uint64_t)limit);
    else
        buffer_printf(&shown, "%" PRId64, limit);
    config_fail(setting, err, "'%s' must be at %s %s", key->name, side, buffer_text(&shown));
    buffer_release(&shown);
    return -1;
}

static int read_amount(const config_setting_t *setting, const struct config_key *key, void *value,
                       struct cms_error *err)
{
    const char *text = config_setting_get_string(setting);
    struct cms_error cause;
    char digits[24];
    int64_t amount;

    if (config_setting_type(setting) == CONFIG_TYPE_INT64) {
        snprintf(digits, sizeof(digits), "%lld", config_setting_get_int64(setting));
        text = digits;
    }
    if (!text)
        return config_fail(setting, err, "'%s' must be %s", key->name,
                           key->kind == SETTING_DURATION ? "a duration in quotes, such as \"90s\""
                           : key->kind == SETTING_SIZE   ? "a size in quotes, such as \"4G\""
                                                         : "a whole number");
    if (parse_amount(key->kind, text, &amount, &cause) < 0)
        return config_fail(setting, err, "%s: %s", key->name, cause.text);
    if (amount < key->min)
        return fail_limit(setting, key, "least", key->min, err);
    if (key->max && amount > key->max)
        return fail_limit(setting, key, "most", key->max, err);
    *(int64_t *)value = amount;
    return 0;
}

static bool is_sequence(const config_setting_t *setting)
{
    return config_setting_is_array(setting) || config_setting_is_list(setting);
}

static int read_texts(const config_setting_t *setting, const struct config_key *key, void *value,
                      struct cms_error *err)
{
    size_t count = is_sequence(setting) ? (size_t)config_setting_length(setting) : 1;
    const char **items = config_alloc(setting, count, sizeof(*items), err);

    if (!items)
        return -1;
    for (unsigned i = 0; i < count; i++) {
        const config_setting_t *item = is_sequence(setting) ? config_setting_get_elem(setting, i) : setting;
        if (config_setting_type(item) != CONFIG_TYPE_STRING)
            return config_fail(setting, err,
                               "'%s' must be text in double quotes, or a list: [ \"a\", \"b\" ]", key->name);
        items[i] = config_setting_get_string(item);
    }
    *(struct config_texts *)value = (struct config_texts){ items, count };
    return 0;
}

static int read_subgroup(const config_setting_t *setting, const struct config_key *key, void *value,
                         struct cms_error *err)
{
    if (!config_setting_is_group(setting))
        return config_fail(setting, err, "'%s' must be a group: { ... }", key->name);
    *(const config_setting_t **)value = setting;
    return 0;
}

static int read_subgroups(const config_setting_t *setting, const struct config_key *key, void *value,
                          struct cms_error *err)
{
    bool fits = is_sequence(setting);

    for (int i = 0; fits && i < config_setting_length(setting); i++)
        fits = config_setting_is_group(config_setting_get_elem(setting, i));
    if (!fits)
        return config_fail(setting, err, "'%s' must be a list of groups: ( { ... }, { ... } )", key->name);
    *(const config_setting_t **)value = setting;
    return 0;
}

static int read_any(const config_setting_t *setting, const struct config_key *key, void *value,
                    struct cms_error *err)
{
    (void)key, (void)err;
    *(const config_setting_t **)value = setting;
    return 0;
}

static read_fn *const readers[] = {
    [SETTING_TEXT] = read_text,     [SETTING_PATH] = read_path,      [SETTING_BOOL] = read_bool,
    [SETTING_NUMBER] = read_amount, [SETTING_SIZE] = read_amount,    [SETTING_DURATION] = read_amount,
    [SETTING_TEXTS] = read_texts,   [SETTING_GROUP] = read_subgroup, [SETTING_GROUPS] = read_subgroups,
    [SETTING_ANY] = read_any,
};

/* Levenshtein's, ignoring letter case. */
static size_t edit_distance(const char *typed, const char *known)
{
    size_t len = strnlen(known, MAX_COMPARED_LEN), row[MAX_COMPARED_LEN + 1];

    for (size_t j = 0; j <= len; j++)
        row[j] = j;
    for (; *typed; typed++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= len; j++) {
            size_t replaced = diagonal + (tolower((unsigned char)*typed) != known[j - 1]);
            size_t shifted = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replaced < shifted ? replaced : shifted;
        }
    }
    return row[len];
}

const char *config_find_similar(const char *name, const struct config_key *keys, size_t key_count)
{
    const char *nearest = NULL;
    size_t least = SIZE_MAX, tolerance = strlen(name) < 4 ? 1 : 2 + strlen(name) / 8;

    for (size_t i = 0; i < key_count; i++) {
        size_t distance = edit_distance(name, keys[i].name);
        if (distance < least && (distance <= tolerance || strstr(keys[i].name, name))) {
            nearest = keys[i].name;
            least = distance;
        }
    }
    return nearest;
}

static int fail_unknown(const config_setting_t *setting, const struct config_key *keys, size_t key_count,
                        struct cms_error *err)
{
    const char *name = config_setting_name(setting), *similar = config_find_similar(name, keys, key_count);
    struct buffer known = { 0 };

    if (similar)
        return config_fail(setting, err, "unknown setting '%s'; did you mean '%s'?", name, similar);
    for (size_t i = 0; i < key_count; i++)
        buffer_printf(&known, "%s%s", i ? ", " : "; known here: ", keys[i].name);
    config_fail(setting, err, "unknown setting '%s'%s", name, buffer_text(&known));
    buffer_release(&known);
    return -1;
}

static int read_member(const config_setting_t *member, const struct config_key *keys, size_t key_count,
                       char *settings, struct cms_error *err)
{
    for (const struct config_key *key = keys; key < keys + key_count; key++)
        if (strcmp(key->name, config_setting_name(member)) == 0)
            return readers[key->kind](member, key, settings + key->offset, err);
    return fail_unknown(member, keys, key_count, err);
}

int config_read_group(const config_setting_t *group, const struct config_key *keys, size_t key_count,
                      void *settings, struct cms_error *err)
{
    if (group && !config_setting_is_group(group))
        return config_fail(group, err, "a group is needed here: { ... }");
    for (int i = 0; group && i < config_setting_length(group); i++)
        if (read_member(config_setting_get_elem(group, i), keys, key_count, settings, err) < 0)
            return -1;
    for (size_t i = 0; i < key_count; i++)
        if (keys[i].required && config_locate(group, keys[i].name) == group)
            return config_fail(group, err, "the setting '%s' is missing", keys[i].name);
    return 0;
}
