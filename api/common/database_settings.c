#include "common/database_settings.h"

#include "common/clock.h"
#include "common/span.h"

enum {
    DEFAULT_PORT = 3306,
    NAME_MAX_BYTES = 64, /* the server's limit */
};

struct group_values {
    struct database_settings settings;
    const config_setting_t *tls;
};

#define AT(member) offsetof(struct group_values, member)

static const struct config_key database_keys[] = {
    { .name = "socket", .kind = SETTING_PATH, .offset = AT(settings.socket) },
    { .name = "host", .kind = SETTING_TEXT, .offset = AT(settings.host) },
    { .name = "port", .kind = SETTING_NUMBER, .offset = AT(settings.port), .min = 1, .max = 65535 },
    { .name = "name", .kind = SETTING_TEXT, .offset = AT(settings.name) },
    { .name = "user", .kind = SETTING_TEXT, .offset = AT(settings.user) },
    { .name = "password_file", .kind = SETTING_PATH, .offset = AT(settings.password_file) },
    { .name = "tls", .kind = SETTING_GROUP, .offset = AT(tls) },
    { .name = "timeout",
      .kind = SETTING_DURATION,
      .offset = AT(settings.timeout),
      .min = USEC_PER_SEC,
      .max = USEC_PER_DAY },
};

static const struct config_key tls_keys[] = {
    { .name = "ca_file", .kind = SETTING_PATH, .offset = AT(settings.ca_file) },
    { .name = "cert_file", .kind = SETTING_PATH, .offset = AT(settings.cert_file) },
    { .name = "key_file", .kind = SETTING_PATH, .offset = AT(settings.key_file) },
};

static int refuse(const config_setting_t *group, const char *key, const char *cause, struct cms_error *err)
{
    return config_fail(config_setting_get_member(group, key), err, "%s", cause);
}

static int check(const config_setting_t *group, const struct database_settings *settings,
                 struct cms_error *err)
{
    if (settings->socket && settings->host)
        return refuse(group, "host", "the database has either a socket or a host, not both", err);
    if (settings->host && !*settings->host)
        return refuse(group, "host", "the database's host is empty", err);
    if (settings->port && !settings->host)
        return refuse(group, "port", "the database's port needs a host", err);
    if (settings->tls && !settings->host)
        return refuse(group, "tls", "TLS needs a host, to check the server's certificate against", err);
    if (!settings->cert_file != !settings->key_file)
        return refuse(group, "tls", "cert_file and key_file go together", err);
    if (!*settings->name || strlen(settings->name) > NAME_MAX_BYTES)
        return refuse(group, "name", "the database's name must have 1 to 64 characters", err);
    return 0;
}

int database_settings_read(const config_setting_t *group, struct database_settings *settings,
                           struct cms_error *err)
{
    struct group_values values = { .settings = { .name = "cms", .timeout = 10 * USEC_PER_SEC } };

    if (config_read_group(group, database_keys, ARRAY_SIZE(database_keys), &values, err) < 0 ||
        config_read_group(values.tls, tls_keys, ARRAY_SIZE(tls_keys), &values, err) < 0)
        return -1;
    values.settings.tls = values.tls != NULL;
    if (check(group, &values.settings, err) < 0)
        return -1;
    if (values.settings.host && !values.settings.port)
        values.settings.port = DEFAULT_PORT;
    *settings = values.settings;
    return 0;
}
