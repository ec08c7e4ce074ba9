#include "common/database_settings.h"

#include "common/client_settings.h"
#include "common/clock.h"
#include "common/endpoint.h"
#include "common/span.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    DEFAULT_PORT = 3306,
    NAME_MAX_BYTES = 64, /* the server's limit */
};

struct group_values {
    struct database_settings settings;
    struct config_texts hosts;
    int64_t port;
    const config_setting_t *tls;
};

#define AT(member) offsetof(struct group_values, member)

static const struct config_key database_keys[] = {
    { .name = "socket", .kind = SETTING_PATH, .offset = AT(settings.socket) },
    { .name = "host", .kind = SETTING_TEXTS, .offset = AT(hosts) },
    { .name = "port", .kind = SETTING_NUMBER, .offset = AT(port), .min = 1, .max = 65535 },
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

static int refuse(const config_setting_t *group, const char *key, const char *cause, struct cms_error *err)
{
    return config_fail(config_setting_get_member(group, key), err, "%s", cause);
}

/* NAME, NAME:PORT, IPV6 or [IPV6]:PORT. */
static bool parse_host(const char *text, int64_t usual_port, struct database_host *host)
{
    const char *colon = strchr(text, ':');
    struct endpoint endpoint;

    if (*text != '[' && (!colon || strchr(colon + 1, ':'))) {
        host->port = usual_port;
        return !strpbrk(text, ", /") &&
               snprintf(host->name, sizeof(host->name), "%s", text) < (int)sizeof(host->name);
    }
    if (strchr(text, '/') || endpoint_parse(text, NULL, &endpoint, NULL) < 0 || endpoint.is_unix)
        return false;
    memcpy(host->name, endpoint.host, sizeof(host->name));
    host->port = strtoll(endpoint.port, NULL, 10);
    return true;
}

static int read_hosts(const config_setting_t *group, struct group_values *values, struct cms_error *err)
{
    const config_setting_t *setting = group ? config_setting_get_member(group, "host") : NULL;

    if (setting && !values->hosts.count)
        return config_fail(setting, err, "the database's host is empty");
    if (values->hosts.count > DATABASE_MAX_HOSTS)
        return config_fail(setting, err, "the database has at most %d hosts", DATABASE_MAX_HOSTS);
    for (size_t i = 0; i < values->hosts.count; i++) {
        const char *text = values->hosts.items[i];
        if (!*text)
            return config_fail(setting, err, "the database's host is empty");
        if (!parse_host(text, values->port ? values->port : DEFAULT_PORT, &values->settings.hosts[i]))
            return config_fail(setting, err,
                               "'%.64s' is not a host: write NAME, NAME:PORT or [IPV6]:PORT, and several as "
                               "[ \"db1\", \"db2\" ]",
                               text);
    }
    values->settings.host_count = values->hosts.count;
    return 0;
}

static int check(const config_setting_t *group, const struct group_values *values, struct cms_error *err)
{
    const struct database_settings *settings = &values->settings;

    if (settings->socket && settings->host_count)
        return refuse(group, "host", "the database has either a socket or a host, not both", err);
    if (values->port && !settings->host_count)
        return refuse(group, "port", "the database's port needs a host", err);
    if (settings->tls && !settings->host_count)
        return refuse(group, "tls", "TLS needs a host, to check the server's certificate against", err);
    if (!*settings->name || strlen(settings->name) > NAME_MAX_BYTES)
        return refuse(group, "name", "the database's name must have 1 to 64 characters", err);
    return 0;
}

int database_settings_read(const config_setting_t *group, struct database_settings *settings,
                           struct cms_error *err)
{
    struct group_values values = { .settings = { .name = "cms", .timeout = 10 * USEC_PER_SEC } };
    struct client_tls files;

    if (config_read_group(group, database_keys, ARRAY_SIZE(database_keys), &values, err) < 0 ||
        client_tls_read(values.tls, &files, err) < 0)
        return -1;
    values.settings.tls = values.tls != NULL;
    values.settings.ca_file = files.ca_file;
    values.settings.cert_file = files.cert_file;
    values.settings.key_file = files.key_file;
    if (read_hosts(group, &values, err) < 0 || check(group, &values, err) < 0)
        return -1;
    *settings = values.settings;
    return 0;
}
