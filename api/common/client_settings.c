#include "common/client_settings.h"

#include "common/clock.h"
#include "common/span.h"

struct client_group {
    struct config_texts managers, mirrors, triggers;
    struct client_proofs proofs;
    const config_setting_t *tls;
    int64_t timeout;
};

static const struct config_key keys[] = {
    { .name = "managers", .kind = SETTING_TEXTS, .offset = offsetof(struct client_group, managers) },
    { .name = "mirrors", .kind = SETTING_TEXTS, .offset = offsetof(struct client_group, mirrors) },
    { .name = "triggers", .kind = SETTING_TEXTS, .offset = offsetof(struct client_group, triggers) },
    { .name = "token_file",
      .kind = SETTING_PATH,
      .offset = offsetof(struct client_group, proofs.token_file) },
    { .name = "tls", .kind = SETTING_GROUP, .offset = offsetof(struct client_group, tls) },
    { .name = "munge", .kind = SETTING_BOOL, .offset = offsetof(struct client_group, proofs.munge) },
    { .name = "munge_socket",
      .kind = SETTING_PATH,
      .offset = offsetof(struct client_group, proofs.munge_socket) },
    { .name = "timeout",
      .kind = SETTING_DURATION,
      .offset = offsetof(struct client_group, timeout),
      .min = USEC_PER_MSEC,
      .max = 7 * USEC_PER_DAY },
};

int client_tls_read(const config_setting_t *group, struct client_tls *tls, struct cms_error *err)
{
    static const struct config_key tls_keys[] = {
        { .name = "ca_file", .kind = SETTING_PATH, .offset = offsetof(struct client_tls, ca_file) },
        { .name = "cert_file", .kind = SETTING_PATH, .offset = offsetof(struct client_tls, cert_file) },
        { .name = "key_file", .kind = SETTING_PATH, .offset = offsetof(struct client_tls, key_file) },
    };

    *tls = (struct client_tls){ 0 };
    if (config_read_group(group, tls_keys, ARRAY_SIZE(tls_keys), tls, err) < 0)
        return -1;
    return !tls->cert_file == !tls->key_file ? 0
                                             : config_fail(group, err, "cert_file and key_file go together");
}

int client_settings_read_sections(const struct config_sections *sections, struct client_settings *settings,
                                  struct cms_error *err)
{
    static const char *const default_manager = DEFAULT_MANAGER_ADDRESS;
    static const char *const default_mirror = DEFAULT_MIRROR_ADDRESS;
    static const char *const default_trigger = DEFAULT_TRIGGER_ADDRESS;
    struct client_group group = { .managers = { &default_manager, 1 },
                                  .mirrors = { &default_mirror, 1 },
                                  .triggers = { &default_trigger, 1 },
                                  .timeout = 10 * USEC_PER_SEC };

    if (config_read_group(sections->client, keys, ARRAY_SIZE(keys), &group, err) < 0 ||
        client_tls_read(group.tls, &group.proofs.tls, err) < 0)
        return -1;
    settings->proofs = group.proofs;
    settings->names_mirrors = sections->client && config_setting_get_member(sections->client, "mirrors");
    settings->names_triggers = sections->client && config_setting_get_member(sections->client, "triggers");
    settings->timeout = group.timeout;
    const config_setting_t *place = sections->client ? sections->client : sections->root;
    if (endpoints_read(config_locate(place, "managers"), group.managers, &settings->managers, err) < 0 ||
        endpoints_read(config_locate(place, "triggers"), group.triggers, &settings->triggers, err) < 0)
        return -1;
    return endpoints_read(config_locate(place, "mirrors"), group.mirrors, &settings->mirrors, err);
}

int client_settings_read(const struct config_file *file, struct client_settings *settings,
                         struct cms_error *err)
{
    struct config_sections sections;

    return config_sections_read(file, &sections, err) < 0
               ? -1
               : client_settings_read_sections(&sections, settings, err);
}
