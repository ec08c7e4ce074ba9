#include "logmgr/settings.h"

#include "logmgr/input/inputs.h"
#include "logmgr/recognise/recognisers.h"
#include "logmgr/relay/upstream.h"

struct logmgr_group {
    struct config_texts listen, recognisers, parent;
    const config_setting_t *inputs, *journal, *store, *search;
};

static const struct config_key keys[] = {
    { .name = "listen", .kind = SETTING_TEXTS, .offset = offsetof(struct logmgr_group, listen) },
    { .name = "recognisers", .kind = SETTING_TEXTS, .offset = offsetof(struct logmgr_group, recognisers) },
    { .name = "parent", .kind = SETTING_TEXTS, .offset = offsetof(struct logmgr_group, parent) },
    { .name = "inputs", .kind = SETTING_GROUPS, .offset = offsetof(struct logmgr_group, inputs) },
    { .name = "journal", .kind = SETTING_GROUP, .offset = offsetof(struct logmgr_group, journal) },
    { .name = "store", .kind = SETTING_GROUP, .offset = offsetof(struct logmgr_group, store) },
    { .name = "search", .kind = SETTING_GROUP, .offset = offsetof(struct logmgr_group, search) },
};

static int check_database(const config_setting_t *group, struct cms_error *err)
{
    struct database *database = database_create(group, err);

    if (!database)
        return -1;
    database_destroy(database);
    return 0;
}

struct recognisers *manager_settings_recognisers(const struct manager_settings *settings,
                                                 struct cms_error *err)
{
    return recognisers_load(config_locate(settings->place, "recognisers"), settings->recognisers, err);
}

struct recognisers *manager_settings_only_recognisers(const config_setting_t *logmgr, struct cms_error *err)
{
    struct logmgr_group group = { 0 };

    if (config_read_group(logmgr, keys, ARRAY_SIZE(keys), &group, err) < 0)
        return NULL;
    return recognisers_load(config_locate(logmgr, "recognisers"), group.recognisers, err);
}

static int check_recognisers(const struct manager_settings *settings, struct cms_error *err)
{
    struct recognisers *recognisers = manager_settings_recognisers(settings, err);

    if (!recognisers)
        return -1;
    recognisers_drop(recognisers);
    return 0;
}

static int read_logmgr(const config_setting_t *place, const struct logmgr_group *group,
                       struct manager_settings *settings, struct cms_error *err)
{
    settings->place = place;
    settings->inputs = group->inputs;
    settings->recognisers = group->recognisers;
    if (!group->journal)
        return config_fail(place, err,
                           "the manager needs a journal: logmgr = { journal = { dir = \"...\"; }; };");
    if (inputs_check(group->inputs, err) < 0 || check_recognisers(settings, err) < 0 ||
        journal_settings_read(group->journal, &settings->journal, err) < 0 ||
        store_settings_read(group->store, &settings->store, err) < 0)
        return -1;
    return query_settings_read(group->search, &settings->search, err);
}

static int read_relay(const struct config_sections *sections, const struct logmgr_group *group,
                      struct manager_settings *settings, struct cms_error *err)
{
    const config_setting_t *unused = sections->database ? sections->database : group->store;

    if (unused)
        return config_fail(unused, err,
                           "with logmgr.parent this is a relay, which stores nothing: remove '%s'",
                           config_setting_name(unused));
    return upstream_parents_read(config_locate(sections->logmgr, "parent"), group->parent, &settings->parents,
                                 err);
}

int manager_settings_read(const struct config_sections *sections, void *result, struct endpoints *listen,
                          struct cms_error *err)
{
    static const char *const default_address = DEFAULT_MANAGER_ADDRESS;
    const config_setting_t *place = sections->logmgr ? sections->logmgr : sections->root;
    struct logmgr_group group = { .listen = { &default_address, 1 } };
    struct manager_settings *settings = result;

    if (config_read_group(sections->logmgr, keys, ARRAY_SIZE(keys), &group, err) < 0 ||
        endpoints_read(config_locate(place, "listen"), group.listen, listen, err) < 0 ||
        client_settings_read_sections(sections, &settings->client, err) < 0 ||
        read_logmgr(place, &group, settings, err) < 0)
        return -1;
    if (sections->logmgr && config_setting_get_member(sections->logmgr, "parent"))
        return read_relay(sections, &group, settings, err);
    settings->database = sections->database;
    return check_database(sections->database, err);
}
