#include "stated/settings.h"

#include "common/ascii.h"
#include "common/client_settings.h"
#include "server/database.h"
#include "stated/beats/roll.h"
#include "stated/readings/settings.h"
#include "stated/slurm/commands.h"

#include <strings.h>
#include <unistd.h>

enum {
    MAX_NAME_LEN = 64
};

struct stated_group {
    const config_setting_t *mirrors, *slurm, *agents, *readings;
    int64_t keep_changes;
};

struct mirror_group {
    const char *name;
    struct config_texts listen;
    struct endpoints endpoints;
};

static const struct config_key keys[] = {
    { .name = "mirrors", .kind = SETTING_GROUPS, .offset = offsetof(struct stated_group, mirrors) },
    { .name = "readings", .kind = SETTING_GROUP, .offset = offsetof(struct stated_group, readings) },
    { .name = "slurm", .kind = SETTING_GROUP, .offset = offsetof(struct stated_group, slurm) },
    { .name = "agents", .kind = SETTING_GROUP, .offset = offsetof(struct stated_group, agents) },
    { .name = "keep_changes",
      .kind = SETTING_NUMBER,
      .offset = offsetof(struct stated_group, keep_changes),
      .min = 1,
      .max = 1000000 },
};

static const struct config_key mirror_keys[] = {
    { .name = "name", .kind = SETTING_TEXT, .offset = offsetof(struct mirror_group, name), .required = true },
    { .name = "listen", .kind = SETTING_TEXTS, .offset = offsetof(struct mirror_group, listen) },
};

static const char *const default_address = DEFAULT_MIRROR_ADDRESS;

void mirror_settings_take_arguments(void *result, const char *config_path, const char *name)
{
    *(struct mirror_settings *)result = (struct mirror_settings){ .config_path = config_path, .name = name };
}

static bool is_good_name(const char *name)
{
    size_t len = 0;

    while (ascii_is_alnum(name[len]) || ascii_is_one_of(name[len], "._-"))
        len++;
    return len && len <= MAX_NAME_LEN && !name[len];
}

static int read_mirror(const config_setting_t *list, unsigned index, struct mirror_group *mirror,
                       struct cms_error *err)
{
    const config_setting_t *group = config_setting_get_elem(list, index);
    const char *earlier;

    *mirror = (struct mirror_group){ .listen = { &default_address, 1 } };
    if (config_read_group(group, mirror_keys, ARRAY_SIZE(mirror_keys), mirror, err) < 0)
        return -1;
    if (!is_good_name(mirror->name))
        return config_fail(group, err, "a mirror's name has 1 to %d letters, digits, '.', '_' or '-'",
                           MAX_NAME_LEN);
    for (unsigned i = 0; i < index; i++)
        if (config_setting_lookup_string(config_setting_get_elem(list, i), "name", &earlier) &&
            strcmp(earlier, mirror->name) == 0)
            return config_fail(group, err, "two mirrors are named '%s'", earlier);
    return endpoints_read(config_locate(group, "listen"), mirror->listen, &mirror->endpoints, err);
}

/* In full, or up to the first dot of one of the two. */
static bool names_host(const char *name, const char *host)
{
    size_t name_len = strlen(name), host_len = strlen(host), len = name_len < host_len ? name_len : host_len;

    return strncasecmp(name, host, len) == 0 &&
           (name_len == host_len || name[len] == '.' || host[len] == '.');
}

static int choose_mirror(const config_setting_t *list, const char *host, struct mirror_settings *settings,
                         struct endpoints *listen, struct cms_error *err)
{
    const char *wanted = settings->name;
    unsigned count = (unsigned)config_setting_length(list);
    struct mirror_group mirror;

    *listen = (struct endpoints){ 0 };
    for (unsigned i = 0; i < count; i++) {
        if (read_mirror(list, i, &mirror, err) < 0)
            return -1;
        if (wanted ? strcmp(mirror.name, wanted) == 0 : count == 1 || names_host(mirror.name, host)) {
            settings->name = mirror.name;
            *listen = mirror.endpoints;
        }
    }
    if (listen->count)
        return 0;
    if (wanted)
        return config_fail(list, err, "no mirror is named '%s'", wanted);
    return config_fail(list, err, "no mirror is named like this host, '%s'; choose one with --mirror", host);
}

/* Without a list there is one mirror, at the usual address. */
static int read_mirrors(const config_setting_t *place, const config_setting_t *list,
                        struct mirror_settings *settings, struct endpoints *listen, struct cms_error *err)
{
    char *host = config_alloc(place, HOST_NAME_MAX + 1, 1, err);

    if (!host)
        return -1;
    gethostname(host, HOST_NAME_MAX);
    if (list)
        return choose_mirror(list, host, settings, listen, err);
    if (settings->name)
        return config_fail(place, err, "no mirror is named '%s': there is no stated.mirrors", settings->name);
    settings->name = host;
    return endpoints_read(place, (struct config_texts){ &default_address, 1 }, listen, err);
}

int mirror_settings_read(const struct config_sections *sections, void *result, struct endpoints *listen,
                         struct cms_error *err)
{
    struct stated_group group = { .keep_changes = 1000 };
    struct mirror_settings *settings = result;

    if (config_read_group(sections->stated, keys, ARRAY_SIZE(keys), &group, err) < 0 ||
        read_mirrors(sections->stated ? sections->stated : sections->root, group.mirrors, settings, listen,
                     err) < 0)
        return -1;
    if (slurm_settings_read(group.slurm, &(struct slurm_settings){ 0 }, err) < 0)
        return -1;
    if (beat_settings_read(group.agents, &(struct beat_settings){ 0 }, err) < 0)
        return -1;
    settings->agents = group.agents;
    settings->keep_changes = group.keep_changes;
    if (readings_settings_read(group.readings, &(struct readings_settings){ 0 }, err) < 0)
        return -1;
    settings->readings = group.readings;
    settings->slurm = group.slurm;
    settings->client = sections->client;
    settings->database = sections->database;
    struct database *database = database_create(sections->database, err);
    int checked = database ? 0 : -1;
    database_destroy(database);
    return checked;
}
