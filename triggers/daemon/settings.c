#include "triggers/daemon/settings.h"

#include "common/client_settings.h"
#include "common/take.h"
#include "server/memory.h"
#include "server/report.h"

#include <errno.h>
#include <glob.h>
#include <unistd.h>

#define MEMBER(member) .name = #member, .offset = offsetof(struct triggerd_settings, member)
#define WILDCARDS "*?["

enum {
    LEASE_NAME_MAX = 64
};

static const struct config_key keys[] = {
    { MEMBER(listen), .kind = SETTING_TEXTS },
    { MEMBER(rules), .kind = SETTING_TEXTS },
    { MEMBER(state_dir), .kind = SETTING_PATH },
    { MEMBER(lease), .kind = SETTING_TEXT },
    { MEMBER(user), .kind = SETTING_TEXT },
    { MEMBER(max_running), .kind = SETTING_NUMBER, .min = 1, .max = 1000 },
    { MEMBER(max_output), .kind = SETTING_SIZE, .max = 16 << 10 },
    { MEMBER(sendmail), .kind = SETTING_PATH },
    { MEMBER(mail_from), .kind = SETTING_TEXT },
    { MEMBER(ca_file), .kind = SETTING_PATH },
};

static const char *const default_address = DEFAULT_TRIGGER_ADDRESS;

void triggerd_settings_take_arguments(void *settings, const char *config_path, const char *instance)
{
    (void)instance;
    *(struct triggerd_settings *)settings = (struct triggerd_settings){
        .config_path = config_path,
        .listen = { &default_address, 1 },
        .state_dir = "/var/lib/cms/triggers",
        .sendmail = "/usr/sbin/sendmail",
        .max_running = 64,
        .max_output = 4 << 10,
    };
}

int triggerd_settings_read(const struct config_sections *sections, void *result, struct endpoints *listen,
                           struct cms_error *err)
{
    struct triggerd_settings *settings = result;
    const config_setting_t *group = sections->triggerd ? sections->triggerd : sections->root;

    settings->group = group;
    settings->client = sections->client;
    if (config_read_group(sections->triggerd, keys, ARRAY_SIZE(keys), settings, err) < 0)
        return -1;
    if (settings->mail_from && strpbrk(settings->mail_from, "\r\n"))
        return config_fail(config_locate(group, "mail_from"), err, "mail_from must be one line");
    if (settings->lease && (!*settings->lease || strlen(settings->lease) > LEASE_NAME_MAX))
        return config_fail(config_locate(group, "lease"), err, "a lease's name has 1 to %d bytes",
                           LEASE_NAME_MAX);
    if (settings->lease && !(sections->client && config_setting_get_member(sections->client, "mirrors")))
        return config_fail(config_locate(group, "lease"), err,
                           "a lease is kept by the mirrors, so it needs client.mirrors");
    return endpoints_read(config_locate(group, "listen"), settings->listen, listen, err);
}

static int stop_unless_absent(const char *path, int errnum)
{
    (void)path;
    return errnum != ENOENT;
}

/* A name that exists, or has no wildcard, stands for itself. */
static int add_paths(const char *folder, const char *pattern, struct string_table *paths,
                     struct cms_error *err)
{
    struct buffer plain = { 0 }, quoted = { 0 };
    glob_t found = { 0 };
    int result = 0;

    if (pattern[0] != '/')
        buffer_printf(&plain, "%s/", folder);
    for (const char *c = buffer_text(&plain); *c; c++)
        buffer_printf(&quoted, "%s%c", strchr(WILDCARDS "\\", *c) ? "\\" : "", *c);
    buffer_add_text(&plain, pattern);
    buffer_add_text(&quoted, pattern);
    if (!strpbrk(pattern, WILDCARDS) || access(buffer_text(&plain), F_OK) == 0)
        memory_intern(paths, buffer_span(&plain));
    else if (glob(buffer_text(&quoted), 0, stop_unless_absent, &found) == GLOB_ABORTED)
        result = cms_error_set(err, errno, "cannot look for %s: %m", buffer_text(&plain));
    for (size_t i = 0; i < found.gl_pathc; i++)
        memory_intern(paths, span_of(found.gl_pathv[i]));
    globfree(&found);
    buffer_release(&plain);
    buffer_release(&quoted);
    return result;
}

static struct rules *load_paths(const struct string_table *table, struct cms_error *err)
{
    const char **paths = memory_alloc(table->count + 1, sizeof(*paths));

    for (size_t i = 0; i < table->count; i++)
        paths[i] = string_table_get(table, i).data;
    struct rules *rules = rules_load(paths, table->count, err);
    free(paths);
    return rules;
}

struct rules *triggerd_settings_load_rules(const struct triggerd_settings *settings, struct cms_error *err)
{
    struct string_table paths = { 0 };
    int result = 0;

    for (size_t i = 0; i < settings->rules.count && result == 0; i++)
        result = add_paths(config_folder(settings->group), settings->rules.items[i], &paths, err);
    struct rules *rules = result == 0 ? load_paths(&paths, err) : NULL;
    struct span warnings = span_of(rules ? rules_warnings(rules) : NULL), line;
    while (take_line(&warnings, &line))
        report("%.*s", (int)line.len, line.data);
    string_table_release(&paths);
    return rules;
}

int triggerd_settings_check(const void *settings, struct cms_error *err)
{
    struct rules *rules = triggerd_settings_load_rules(settings, err);

    if (!rules)
        return -1;
    rules_destroy(rules);
    return 0;
}
