#include "logmgr/input/input_settings.h"

#include "logmgr/parse/lines.h"
#include "server/memory.h"

#include <inttypes.h>
#include <stdio.h>

/* An entry as the file has it. */
struct entry {
    const config_setting_t *group, *tls;
    const char *type, *timezone, *address, *path, *glob, *format, *columns, *host, *host_regex, *program;
    int64_t port;
    bool trusted;
};

static const char *const type_names[INPUT_TYPES] = { "udp", "tcp", "tls", "relp", "unix", "file" };

enum {
    FOR_TLS = 1 << INPUT_TLS,
    FOR_RELP = 1 << INPUT_RELP,
    FOR_UNIX = 1 << INPUT_UNIX,
    FOR_FILE = 1 << INPUT_FILE,
    FOR_NETWORK = 1 << INPUT_UDP | 1 << INPUT_TCP | FOR_TLS | FOR_RELP,
    FOR_ALL = FOR_NETWORK | FOR_UNIX | FOR_FILE,
};

#define KEY(member, its_kind) .name = #member, .kind = (its_kind), .offset = offsetof(struct entry, member)

static const struct {
    struct config_key key;
    unsigned allowed, required;
} keys[] = {
    { { KEY(type, SETTING_TEXT) }, FOR_ALL, FOR_ALL },
    { { KEY(trusted, SETTING_BOOL) }, FOR_ALL, 0 },
    { { KEY(timezone, SETTING_TEXT) }, FOR_ALL, 0 },
    { { KEY(address, SETTING_TEXT) }, FOR_NETWORK, 0 },
    { { KEY(port, SETTING_NUMBER), .min = 1, .max = 65535 }, FOR_NETWORK, 0 },
    { { KEY(tls, SETTING_GROUP) }, FOR_TLS | FOR_RELP, FOR_TLS },
    { { KEY(path, SETTING_PATH) }, FOR_UNIX, FOR_UNIX },
    { { KEY(glob, SETTING_PATH) }, FOR_FILE, FOR_FILE },
    { { KEY(format, SETTING_TEXT) }, FOR_FILE, 0 },
    { { KEY(columns, SETTING_TEXT) }, FOR_FILE, 0 },
    { { KEY(host, SETTING_TEXT) }, FOR_FILE, 0 },
    { { KEY(host_regex, SETTING_TEXT) }, FOR_FILE, 0 },
    { { KEY(program, SETTING_TEXT) }, FOR_FILE, 0 },
};

static const int default_ports[INPUT_TYPES] = {
    [INPUT_UDP] = 514, [INPUT_TCP] = 514, [INPUT_TLS] = 6514, [INPUT_RELP] = 2514
};

static void *own(struct input_settings *settings, void *memory)
{
    settings->owned =
        memory_grow(settings->owned, settings->owned_count, &settings->owned_capacity, sizeof(void *));
    return settings->owned[settings->owned_count++] = memory;
}

/* Whatever is kept also becomes part of the identity. */
static const char *keep(struct input_settings *settings, const char *text)
{
    buffer_printf(&settings->identity, "%zu:%s,", text ? strlen(text) + 1 : 0, text ? text : "");
    return own(settings, memory_copy_text(text));
}

/* Puts the key's file and line before the cause that err holds. */
static int blame(const struct entry *entry, const char *key, struct cms_error *err)
{
    const config_setting_t *setting = config_setting_get_member(entry->group, key);
    struct cms_error cause = err ? *err : (struct cms_error){ "" };

    return config_fail(setting ? setting : entry->group, err, "%s", cause.text);
}

static int read_type(const config_setting_t *group, struct cms_error *err)
{
    const config_setting_t *setting = config_setting_get_member(group, "type");
    const char *name = setting ? config_setting_get_string(setting) : NULL;

    if (!name)
        return config_fail(group, err, "an input needs a type: udp, tcp, tls, relp, unix or file");
    for (int type = 0; type < INPUT_TYPES; type++)
        if (strcmp(name, type_names[type]) == 0)
            return type;
    return config_fail(setting, err, "unknown input type '%s'; use udp, tcp, tls, relp, unix or file", name);
}

static int read_entry(struct entry *entry, int type, struct cms_error *err)
{
    struct config_key allowed[ARRAY_SIZE(keys)];
    size_t count = 0;

    for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
        const config_setting_t *setting = config_setting_get_member(entry->group, keys[i].key.name);
        if (keys[i].allowed & 1U << type) {
            allowed[count] = keys[i].key;
            allowed[count++].required = keys[i].required & 1U << type;
        } else if (setting) {
            return config_fail(setting, err, "'%s' does not apply to a %s input", keys[i].key.name,
                               type_names[type]);
        }
    }
    return config_read_group(entry->group, allowed, count, entry, err);
}

static void add_file_to_identity(struct input_settings *settings, const char *path)
{
    FILE *file = path ? fopen(path, "re") : NULL;
    char chunk[4096];

    if (!file)
        return;
    for (size_t len; (len = fread(chunk, 1, sizeof(chunk), file)) > 0;)
        buffer_add(&settings->identity, chunk, len);
    fclose(file);
}

static int read_tls(struct input_settings *settings, const struct entry *entry, struct cms_error *err)
{
    struct tls_settings *tls = &settings->tls;

    if (tls_settings_read(entry->tls, tls, err) < 0)
        return -1;
    const char **peers = own(settings, memory_alloc(tls->peers.count + 1, sizeof(*peers)));
    for (size_t i = 0; i < tls->peers.count; i++)
        peers[i] = keep(settings, tls->peers.items[i]);
    tls->peers.items = peers;
    tls->cert_file = keep(settings, tls->cert_file);
    tls->key_file = keep(settings, tls->key_file);
    tls->ca_file = keep(settings, tls->ca_file);
    if (settings->type == INPUT_RELP) { /* librelp takes new certificates only with a new listener */
        add_file_to_identity(settings, tls->cert_file);
        add_file_to_identity(settings, tls->ca_file);
    }
    settings->tls_context = tls_context_create(tls, err);
    return settings->tls_context ? 0 : blame(entry, "tls", err);
}

static int read_network(struct input_settings *settings, const struct entry *entry, struct cms_error *err)
{
    const char *address = entry->address ? entry->address : "localhost";
    struct buffer place = { 0 };

    buffer_printf(&place, strchr(address, ':') ? "[%s]:%" PRId64 : "%s:%" PRId64, address, entry->port);
    settings->place = keep(settings, buffer_text(&place));
    buffer_release(&place);
    if (ip_endpoints_resolve(&settings->endpoints, entry->address, (int)entry->port, err) < 0)
        return blame(entry, "address", err);
    return entry->tls ? read_tls(settings, entry, err) : 0;
}

static bool makes_a_parser(const char *format, const char *columns, struct cms_error *err)
{
    struct line_settings lines = { .format = format, .columns = columns };
    struct line_parser *parser = line_parser_create(&lines, err);
    bool made = parser;

    line_parser_destroy(parser);
    return made;
}

static int read_file(struct input_settings *settings, const struct entry *entry, struct cms_error *err)
{
    if (!makes_a_parser(entry->format, NULL, err))
        return blame(entry, "format", err);
    if (!makes_a_parser(entry->format, entry->columns, err))
        return blame(entry, "columns", err);
    if (entry->host && entry->host_regex)
        return config_fail(entry->group, err, "give host or host_regex, not both");
    settings->place = settings->naming.glob = keep(settings, entry->glob);
    settings->naming.host = keep(settings, entry->host);
    settings->naming.named_for_host = strcmp(entry->format, "console") == 0;
    settings->format = keep(settings, entry->format);
    settings->columns = keep(settings, entry->columns);
    settings->program = keep(settings, entry->program);
    if (keep(settings, entry->host_regex) &&
        file_naming_set_regex(&settings->naming, entry->host_regex, err) < 0)
        return blame(entry, "host_regex", err);
    return 0;
}

static int heed_earlier(struct input_settings *settings, const struct entry *entry,
                        struct input_settings *const *earlier, size_t count, struct cms_error *err)
{
    const char **taken = own(settings, memory_alloc(count + 1, sizeof(*taken)));

    settings->naming.taken = taken;
    for (size_t i = 0; i < count; i++) {
        if (!input_settings_clash(settings, earlier[i]))
            continue;
        if (settings->type != INPUT_FILE || strcmp(settings->place, earlier[i]->place) == 0)
            return config_fail(entry->group, err, "%s is taken by an earlier %s input", settings->place,
                               earlier[i]->type_name);
        *taken++ = keep(settings, earlier[i]->naming.glob);
    }
    return 0;
}

static int read_settings(struct input_settings *settings, const struct entry *entry, struct cms_error *err)
{
    settings->type_name = keep(settings, entry->type);
    settings->trusted = entry->trusted;
    buffer_add_number(&settings->identity, entry->trusted);
    if (!(settings->zone = zone_open(keep(settings, entry->timezone), err)))
        return blame(entry, "timezone", err);
    if (settings->type == INPUT_FILE)
        return read_file(settings, entry, err);
    if (settings->type != INPUT_UNIX)
        return read_network(settings, entry, err);
    settings->place = settings->path = keep(settings, entry->path);
    return 0;
}

struct input_settings *input_settings_read(const config_setting_t *group,
                                           struct input_settings *const *earlier, size_t earlier_count,
                                           struct cms_error *err)
{
    int type = read_type(group, err);

    if (type < 0)
        return NULL;
    struct entry entry = { .group = group, .port = default_ports[type], .format = "console" };
    struct input_settings *settings = memory_alloc(1, sizeof(*settings));
    settings->type = type;
    if (read_entry(&entry, type, err) < 0 || read_settings(settings, &entry, err) < 0 ||
        heed_earlier(settings, &entry, earlier, earlier_count, err) < 0) {
        input_settings_destroy(settings);
        return NULL;
    }
    memory_require_buffer(&settings->identity);
    return settings;
}

void input_settings_destroy(struct input_settings *settings)
{
    if (!settings)
        return;
    for (size_t i = 0; i < settings->owned_count; i++)
        free(settings->owned[i]);
    free(settings->owned);
    if (settings->zone)
        zone_close(settings->zone);
    SSL_CTX_free(settings->tls_context);
    file_naming_release(&settings->naming);
    buffer_release(&settings->identity);
    free(settings);
}

bool input_settings_clash(const struct input_settings *a, const struct input_settings *b)
{
    if (a->type == INPUT_FILE || b->type == INPUT_FILE)
        return a->type == b->type; /* two globs may match one file */
    if (a->type == INPUT_UNIX || b->type == INPUT_UNIX)
        return a->type == b->type && strcmp(a->path, b->path) == 0;
    return (a->type == INPUT_UDP) == (b->type == INPUT_UDP) &&
           ip_endpoints_overlap(&a->endpoints, &b->endpoints);
}
