#include "stated/agent/settings.h"

#include "common/client_settings.h"
#include "server/switchboard_report.h"
#include "stated/agent/action_settings.h"

#include <unistd.h>

struct agent_group {
    struct agent_settings settings;
    struct config_texts listen;
};

#define OWN(member) .name = #member, .offset = offsetof(struct agent_group, settings.member)
static const struct config_key keys[] = {
    { OWN(name), .kind = SETTING_TEXT },
    { OWN(dir), .kind = SETTING_PATH },
    { OWN(root), .kind = SETTING_PATH },
    { OWN(spool_size), .kind = SETTING_SIZE, .min = 64 << 10, .max = INT64_C(64) << 30 },
    { OWN(monitors), .kind = SETTING_GROUP },
    { OWN(actions), .kind = SETTING_GROUPS },
    { .name = "tracing",
      .kind = SETTING_GROUP,
      .offset = offsetof(struct agent_group, settings.tracing.place) },
    { OWN(kmsg), .kind = SETTING_BOOL },
    { .name = "listen", .kind = SETTING_TEXTS, .offset = offsetof(struct agent_group, listen) },
};

void agent_settings_take_arguments(void *result, const char *config_path, const char *name)
{
    *(struct agent_settings *)result = (struct agent_settings){ .config_path = config_path, .name = name };
}

static int settle_name(const config_setting_t *place, struct agent_settings *settings, struct cms_error *err)
{
    struct cms_error cause;

    if (!settings->name) {
        char *host = config_alloc(place, HOST_NAME_MAX + 1, 1, err);
        if (!host)
            return -1;
        gethostname(host, HOST_NAME_MAX);
        host[strcspn(host, ".")] = '\0';
        settings->name = host;
    }
    if (agent_check_name(settings->name, &cause) < 0)
        return config_fail(config_locate(place, "name"), err, "%s", cause.text);
    return 0;
}

static int read_listen(const config_setting_t *place, struct config_texts texts, struct endpoints *listen,
                       struct cms_error *err)
{
    if (endpoints_read(place, texts, listen, err) < 0)
        return -1;
    for (size_t i = 0; i < listen->count; i++)
        if (!listen->items[i].is_unix)
            return config_fail(place, err, "an agent listens only on Unix sockets, not on %s",
                               listen->items[i].text);
    return 0;
}

static int check_monitors_and_actions(const struct agent_settings *settings, struct cms_error *err)
{
    struct monitors *monitors = monitors_create(settings->monitors, err);
    struct action_list actions;
    int result = monitors ? action_list_read(settings->actions, &actions, err) : -1;

    if (result == 0)
        result = action_list_check_monitors(actions, monitors, err);
    monitors_destroy(monitors);
    return result;
}

int agent_settings_read(const struct config_sections *sections, void *result, struct endpoints *listen,
                        struct cms_error *err)
{
    static const char *const default_address = DEFAULT_AGENT_ADDRESS;
    const config_setting_t *place = sections->agent ? sections->agent : sections->root;
    struct agent_settings *settings = result;
    struct agent_group group = {
        .settings = { .config_path = settings->config_path,
                      .dir = "/var/lib/cms-agent",
                      .root = "/",
                      .kmsg = true,
                      .spool_size = 64 << 20,
                      .client = sections->client },
        .listen = { &default_address, 1 },
    };

    if (config_read_group(sections->agent, keys, ARRAY_SIZE(keys), &group, err) < 0)
        return -1;
    if (settings->name)
        group.settings.name = settings->name;
    *settings = group.settings;
    if (settle_name(place, settings, err) < 0 ||
        tracing_settings_read(settings->tracing.place, &settings->tracing, err) < 0 ||
        read_listen(config_locate(place, "listen"), group.listen, listen, err) < 0 ||
        client_settings_read_sections(sections, &(struct client_settings){ 0 }, err) < 0)
        return -1;
    return check_monitors_and_actions(settings, err);
}
