#include "triggers/language/match.h"

#include "common/filter_regex.h"
#include "server/memory.h"

#define KEY(name, kind, member)                                                                              \
    {                                                                                                        \
        name, kind, offsetof(struct match, member), false, 0, 0                                              \
    }

/* The names are filter_add()'s. */
static const struct config_key keys[] = {
    KEY("text", SETTING_TEXTS, text),
    KEY("regex", SETTING_TEXTS, regex),
    KEY("not", SETTING_TEXTS, not_text),
    KEY("field", SETTING_TEXTS, field),
    KEY("nodes", SETTING_TEXTS, nodes),
    KEY("program", SETTING_TEXTS, program),
    KEY("facility", SETTING_TEXTS, facility),
    KEY("source", SETTING_TEXTS, source),
    KEY("type", SETTING_TEXTS, type),
    KEY("severity", SETTING_TEXTS, severity),
    KEY("trusted", SETTING_BOOL, trusted),
    KEY("word", SETTING_BOOL, word),
    KEY("ignore_case", SETTING_BOOL, ignore_case),
};

static int add_condition(struct filter *filter, const struct match *match, const struct config_key *key,
                         struct cms_error *err)
{
    const void *value = (const char *)match + key->offset;
    const struct config_texts *texts = value;

    if (key->kind == SETTING_BOOL)
        return filter_add(filter, key->name, span_of(*(const bool *)value ? "1" : "0"), err);
    if (!texts->count)
        return cms_error_set(err, 0, "'%s' is an empty list; leave it out to take everything", key->name);
    for (size_t i = 0; i < texts->count; i++) {
        if (!*texts->items[i])
            return cms_error_set(err, 0, "'%s' is empty; leave it out to take everything", key->name);
        if (texts != &match->regex && filter_add(filter, key->name, span_of(texts->items[i]), err) < 0)
            return -1;
    }
    return 0;
}

/* What rules cause would otherwise come back to every rule that looks for a word. */
static int add_default_sources(struct filter *filter, struct cms_error *err)
{
    for (unsigned source = 0; source < RECORD_SOURCES; source++)
        if (source != SOURCE_TRIGGER && source != SOURCE_STATE &&
            filter_add(filter, "source", span_of(record_source_name(source)), err) < 0)
            return -1;
    return 0;
}

struct filter *match_create_filter(const struct match *match, const struct inventory *inventory,
                                   struct cms_error *err)
{
    struct filter *filter = memory_require(filter_create(0, NULL));
    const config_setting_t *place;

    filter_use_inventory(filter, inventory);
    for (const struct config_key *key = keys; key < keys + ARRAY_SIZE(keys); key++) {
        place = config_locate(match->setting, key->name);
        if (place != match->setting && add_condition(filter, match, key, err) < 0)
            goto fail;
    }
    place = match->setting;
    if ((match->source.count || add_default_sources(filter, err) == 0) && filter_finish(filter, err) == 0)
        return filter;
fail:
    config_fail(place, err, "%s", err->text);
    filter_destroy(filter);
    return NULL;
}

static int list_captures(const struct match *match, struct string_table *captures, struct cms_error *err)
{
    for (size_t i = 0; i < match->regex.count; i++) {
        struct regex *regex = regex_create(span_of(match->regex.items[i]), match->ignore_case, err);
        if (!regex)
            return config_fail(config_locate(match->setting, "regex"), err, "%s", err->text);
        const char *name;
        unsigned number = 0;
        for (size_t at = 0; number <= REGEX_GROUPS_MAX && (name = regex_group_name(regex, at, &number)); at++)
            memory_intern(captures, span_of(name));
        regex_destroy(regex);
        if (number > REGEX_GROUPS_MAX)
            return config_fail(config_locate(match->setting, "regex"), err,
                               "only a regex's first %d groups can have names; write others as (?:...)",
                               REGEX_GROUPS_MAX);
    }
    return 0;
}

const struct match *match_read(const config_setting_t *group, struct string_table *captures,
                               struct cms_error *err)
{
    struct match *match = memory_require(config_alloc(group, 1, sizeof(*match), err));

    match->setting = group;
    if (config_read_group(group, keys, ARRAY_SIZE(keys), match, err) < 0)
        return NULL;
    if (match->word && match->regex.count && !match->text.count && !match->not_text.count) {
        config_fail(config_locate(group, "word"), err, FILTER_WORD_NEEDS_TEXT);
        return NULL;
    }
    struct filter *trial = match_create_filter(match, NULL, err);
    if (!trial)
        return NULL;
    filter_destroy(trial);
    return list_captures(match, captures, err) < 0 ? NULL : match;
}
