#include "server/daemon_config.h"

#include "common/client_settings.h"
#include "server/memory.h"

#include <errno.h>

/* The files are read only by a daemon that needs them: the others may run on another host. */
static int load_tls(struct daemon_config *config, const struct config_sections *sections,
                    struct cms_error *err)
{
    const config_setting_t *group = access_tls_group(sections->access);
    const struct endpoint *secure = NULL;
    struct tls_settings settings;
    struct cms_error cause;

    for (size_t i = 0; i < config->listen.count; i++)
        if (config->listen.items[i].is_tls)
            secure = &config->listen.items[i];
    if (group && tls_settings_read(group, &settings, err) < 0)
        return -1;
    if (!secure)
        return 0;
    if (!group)
        return config_fail(config_locate(sections->root, "access"), err,
                           "listening on %.100s needs access.tls, with a cert_file and a key_file",
                           secure->text);
    settings.admits_anonymous = true;
    config->tls = tls_context_create(&settings, &cause);
    return config->tls ? 0 : config_fail(group, err, "%s", cause.text);
}

struct daemon_config *daemon_config_load(const struct daemon_type *type, const char *path,
                                         const char *instance, struct cms_error *err)
{
    struct daemon_config *config = memory_alloc(1, sizeof(*config));
    struct config_sections sections;

    config->settings = memory_alloc(1, type->settings_size);
    if (type->take_arguments)
        type->take_arguments(config->settings, path, instance);
    if ((config->file = config_file_load(path, err)) &&
        config_sections_read(config->file, &sections, err) == 0 &&
        type->read_settings(&sections, config->settings, &config->listen, err) == 0 &&
        (config->access = access_create(sections.access, err)) && load_tls(config, &sections, err) == 0)
        return config;
    daemon_config_destroy(config);
    return NULL;
}

void daemon_config_destroy(struct daemon_config *config)
{
    if (!config)
        return;
    access_destroy(config->access);
    SSL_CTX_free(config->tls);
    free(config->settings);
    config_file_destroy(config->file);
    free(config);
}

int daemon_config_check_client(const struct daemon_config *config, struct cms_error *err)
{
    struct client_settings client;
    struct cms_error cause;

    if (client_settings_read(config->file, &client, err) < 0)
        return -1;
    if (!client.proofs.token_file)
        return 0;
    char *token = config_read_token(client.proofs.token_file, &cause);
    if (!token && errno != EACCES) { /* it may be meant for other users */
        const config_setting_t *group = config_locate(config_file_root(config->file), "client");
        return config_fail(config_locate(group, "token_file"), err, "%s", cause.text);
    }
    free(token);
    return 0;
}

static bool is_listed(const struct endpoint *endpoint, struct endpoints list)
{
    for (size_t i = 0; i < list.count; i++)
        if (strcmp(endpoint->text, list.items[i].text) == 0)
            return true;
    return false;
}

bool daemon_config_listens_alike(const struct daemon_config *a, const struct daemon_config *b)
{
    for (size_t i = 0; i < a->listen.count; i++)
        if (!is_listed(&a->listen.items[i], b->listen))
            return false;
    return a->listen.count == b->listen.count;
}
