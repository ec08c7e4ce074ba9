#include "stated/agent/monitors/settings.h"

#include "common/clock.h"
#include "common/take.h"
#include "server/memory.h"
#include "stated/agent/monitors/probes.h"

#include <unistd.h>

enum {
    MAX_NAME_LEN = 48
};

static const struct monitor_type types[] = {
    { "load", probe_load, 30, 10, .takes = 0 },
    { "memory", probe_memory, 30, 10, .takes = 0 },
    { "pressure", probe_pressure, 30, 10, .takes = 0 },
    { "uptime", probe_uptime, 300, 10, .takes = 0 },
    { "filesystem", probe_filesystem, 30, 20, .takes = TAKES_REQUIRED, .has_fleeting_subjects = true },
    { "network", probe_network, 30, 10, .takes = TAKES_REQUIRED, .has_fleeting_subjects = true },
    { "infiniband", probe_infiniband, 30, 10, .takes = TAKES_REQUIRED },
    { "raid", probe_raid, 30, 10, .takes = TAKES_REQUIRED },
    { "edac", probe_edac, 30, 10, .takes = 0 },
    { "services", probe_services, 30, 20, "systemctl",
      .takes = TAKES_COMMAND | TAKES_UNITS | TAKES_PROCESSES },
    { "smart", probe_smart, 1800, 120, "smartctl", .takes = TAKES_COMMAND | TAKES_DEVICES },
    { "ipmi", probe_ipmi, 300, 120, "ipmitool", .takes = TAKES_COMMAND | TAKES_ARGUMENTS },
    { "sel", probe_sel, 300, 120, "ipmitool", .takes = TAKES_COMMAND | TAKES_ARGUMENTS },
    { "lustre", probe_lustre, 300, 60, "lfs", .takes = TAKES_COMMAND | TAKES_ARGUMENTS, .is_optional = true },
    { "perfquery", probe_perfquery, 60, 30, "perfquery", .takes = TAKES_COMMAND | TAKES_ARGUMENTS,
      .is_optional = true },
};

static const struct monitor_type plugin_type = { "plugin", probe_plugin, 60, 30,
                                                 .takes = TAKES_COMMAND | TAKES_NAME };

/* Of the whole group, or of one monitor's. */
struct group {
    struct monitor_settings monitor;
    const char *states[CHECK_STATUSES];
    const config_setting_t *plugins, *limits, *built_in[ARRAY_SIZE(types)];
};

#define KEY(key, key_kind, member) .name = (key), .kind = (key_kind), .offset = offsetof(struct group, member)
#define DURATION(member)                                                                                     \
    KEY(#member, SETTING_DURATION, monitor.member), .min = 50 * USEC_PER_MSEC, .max = 30 * USEC_PER_DAY

static const struct config_key shared_keys[] = {
    { KEY("enabled", SETTING_BOOL, monitor.enabled) },
    { DURATION(interval) },
    { DURATION(timeout) },
    { DURATION(summary) },
    { DURATION(window) },
    { KEY("proc", SETTING_PATH, monitor.proc) },
    { KEY("sys", SETTING_PATH, monitor.sys) },
    { KEY("on_unknown", SETTING_TEXT, states[CHECK_UNKNOWN]) },
    { KEY("on_warning", SETTING_TEXT, states[CHECK_WARNING]) },
    { KEY("on_critical", SETTING_TEXT, states[CHECK_CRITICAL]) },
};

static const struct {
    unsigned needs;
    struct config_key key;
} own_keys[] = {
    { 0, { KEY("ignore", SETTING_TEXTS, monitor.ignore) } },
    { TAKES_COMMAND, { KEY("command", SETTING_TEXTS, monitor.command) } },
    { TAKES_REQUIRED, { KEY("required", SETTING_TEXTS, monitor.required) } },
    { TAKES_ARGUMENTS, { KEY("arguments", SETTING_TEXTS, monitor.arguments) } },
    { TAKES_DEVICES, { KEY("devices", SETTING_TEXTS, monitor.devices) } },
    { TAKES_UNITS, { KEY("units", SETTING_TEXTS, monitor.units) } },
    { TAKES_PROCESSES, { KEY("processes", SETTING_TEXTS, monitor.processes) } },
    { TAKES_NAME, { KEY("name", SETTING_TEXT, monitor.name), .required = true } },
};

static void *own(struct monitors_settings *all, void *memory)
{
    all->owned = memory_grow(all->owned, all->owned_count, &all->owned_capacity, sizeof(void *));
    return all->owned[all->owned_count++] = memory;
}

static const char *own_text(struct monitors_settings *all, const char *text)
{
    return own(all, memory_copy_text(text));
}

static const char **own_texts(struct monitors_settings *all, struct config_texts *texts)
{
    const char **items = own(all, memory_alloc(texts->count + 1, sizeof(*items)));

    for (size_t i = 0; i < texts->count; i++)
        items[i] = own_text(all, texts->items[i]);
    texts->items = items;
    return items;
}

/* Reads the shared keys and the given ones. */
static int read_group(const config_setting_t *setting, const struct config_key *more, size_t more_count,
                      struct group *group, struct cms_error *err)
{
    struct config_key keys[ARRAY_SIZE(shared_keys) + ARRAY_SIZE(own_keys) + ARRAY_SIZE(types)];

    memcpy(keys, more, more_count * sizeof(*keys));
    memcpy(keys + more_count, shared_keys, sizeof(shared_keys));
    if (config_read_group(setting, keys, more_count + ARRAY_SIZE(shared_keys), group, err) < 0)
        return -1;
    for (int status = 0; status < CHECK_STATUSES; status++) {
        if (!group->states[status])
            continue;
        int state = node_state_parse(span_of(group->states[status]), NULL);
        if (state < NODE_UP || state > NODE_DOWN)
            return config_fail(setting, err, "on_%s must be up, suspect, drain or down, not '%s'",
                               check_status_name(status), group->states[status]);
        group->monitor.states[status] = state;
    }
    return 0;
}

static bool is_name_char(char c)
{
    return ascii_is_alnum(c) || ascii_is_one_of(c, "._-");
}

static int check_plugin_name(const config_setting_t *setting, const struct monitors_settings *all,
                             const char *name, struct cms_error *err)
{
    if (strlen(name) > MAX_NAME_LEN || !span_consists_of(span_of(name), is_name_char))
        return config_fail(setting, err, "a plug-in's name has 1 to %d letters, digits, '.', '_' or '-'",
                           MAX_NAME_LEN);
    for (size_t i = 0; i < all->count; i++)
        if (strcmp(all->items[i].name, name) == 0)
            return config_fail(setting, err, "there is a monitor named '%s' already", name);
    return 0;
}

static int take_command(const config_setting_t *setting, struct monitors_settings *all,
                        struct monitor_settings *monitor, struct cms_error *err)
{
    const char **words = own_texts(all, &monitor->command);

    if (!(monitor->type->takes & TAKES_COMMAND))
        return 0;
    if (!words[0] || !*words[0])
        return config_fail(setting, err, "the monitor '%s' needs a command", monitor->name);
    if (*words[0] != '/' && strchr(words[0], '/')) {
        struct buffer path = { 0 };
        buffer_printf(&path, "%s/%s", config_folder(setting), words[0]);
        words[0] = own_text(all, buffer_text(&path));
        buffer_release(&path);
    }
    /* Else it would pass for a tool that is not installed. */
    if (!words[1] && strchr(words[0], ' ') && access(words[0], F_OK) < 0)
        return config_fail(config_locate(setting, "command"), err,
                           "no shell reads a command: list its words, as in [ \"check_x\", \"-w\", \"5\" ]");
    return 0;
}

static int add_monitor(const config_setting_t *setting, const struct monitor_type *type,
                       const struct monitor_settings *defaults, struct monitors_settings *all,
                       struct cms_error *err)
{
    struct group group = { .monitor = *defaults };
    struct monitor_settings *monitor = &group.monitor;
    struct config_key keys[ARRAY_SIZE(own_keys)];
    size_t key_count = 0;

    monitor->type = type;
    monitor->name = type->name;
    monitor->is_named = setting != NULL;
    monitor->enabled = setting || (defaults->enabled && !type->is_optional);
    monitor->interval = defaults->interval ? defaults->interval : type->interval_seconds * USEC_PER_SEC;
    monitor->timeout = defaults->timeout ? defaults->timeout : type->timeout_seconds * USEC_PER_SEC;
    monitor->command = (struct config_texts){ &type->tool, type->tool != NULL };
    for (size_t i = 0; i < ARRAY_SIZE(own_keys); i++)
        if ((own_keys[i].needs & type->takes) == own_keys[i].needs)
            keys[key_count++] = own_keys[i].key;
    if (read_group(setting, keys, key_count, &group, err) < 0 ||
        (type == &plugin_type && check_plugin_name(setting, all, monitor->name, err) < 0) ||
        take_command(setting, all, monitor, err) < 0)
        return -1;
    struct config_texts *lists[] = { &monitor->ignore,  &monitor->required, &monitor->arguments,
                                     &monitor->devices, &monitor->units,    &monitor->processes };
    for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
        own_texts(all, lists[i]);
    /* "/scratch/" must not count as missing. */
    for (const char *const *path = monitor->required.items; *path; path++)
        for (size_t len = strlen(*path); len > 1 && (*path)[len - 1] == '/'; len--)
            ((char *)*path)[len - 1] = '\0';
    monitor->name = own_text(all, monitor->name);
    monitor->proc = own_text(all, monitor->proc);
    monitor->sys = own_text(all, monitor->sys);
    if (monitor->enabled)
        all->items[all->count++] = *monitor;
    return 0;
}

static int read_range(const config_setting_t *setting, const char *text, struct limit_range *range,
                      struct cms_error *err)
{
    if (text && !limit_range_parse(text, range))
        return config_fail(setting, err, "'%s' is no range: write \"90\", \"2000:\" or \"10:35\"", text);
    return 0;
}

static int read_limit(const config_setting_t *setting, struct monitors_settings *all, struct limit *limit,
                      struct cms_error *err)
{
    struct texts {
        const char *reading, *warning, *critical;
    } texts = { 0 };
    static const struct config_key keys[] = {
        { .name = "reading",
          .kind = SETTING_TEXT,
          .offset = offsetof(struct texts, reading),
          .required = true },
        { .name = "warning", .kind = SETTING_TEXT, .offset = offsetof(struct texts, warning) },
        { .name = "critical", .kind = SETTING_TEXT, .offset = offsetof(struct texts, critical) },
    };

    if (config_read_group(setting, keys, ARRAY_SIZE(keys), &texts, err) < 0 ||
        read_range(setting, texts.warning, &limit->warning, err) < 0 ||
        read_range(setting, texts.critical, &limit->critical, err) < 0)
        return -1;
    if (!strpbrk(texts.reading, ":*"))
        return config_fail(setting, err, "'%s' names no reading: write MONITOR:NAME, as in \"load:5m\"",
                           texts.reading);
    limit->reading = own_text(all, texts.reading);
    return 0;
}

static size_t length_of(const config_setting_t *list)
{
    return list ? (size_t)config_setting_length(list) : 0;
}

static int read_top(const config_setting_t *setting, struct monitors_settings *all, struct group *top,
                    struct cms_error *err)
{
    struct config_key keys[ARRAY_SIZE(types) + 2] = { { KEY("plugins", SETTING_GROUPS, plugins) },
                                                      { KEY("limits", SETTING_GROUPS, limits) } };

    for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
        keys[i + 2] = (struct config_key){ KEY(types[i].name, SETTING_GROUP, built_in) };
        keys[i + 2].offset += i * sizeof(config_setting_t *);
    }
    if (read_group(setting, keys, ARRAY_SIZE(keys), top, err) < 0)
        return -1;
    struct limit *limits = own(all, memory_alloc(length_of(top->limits), sizeof(*limits)));
    top->monitor.limits = limits;
    top->monitor.limit_count = length_of(top->limits);
    for (unsigned i = 0; i < top->monitor.limit_count; i++)
        if (read_limit(config_setting_get_elem(top->limits, i), all, &limits[i], err) < 0)
            return -1;
    return 0;
}

int monitors_settings_read(const config_setting_t *group, struct monitors_settings *settings,
                           struct cms_error *err)
{
    struct group top = { .monitor = { .enabled = true,
                                      .proc = "/proc",
                                      .sys = "/sys",
                                      .summary = 300 * USEC_PER_SEC,
                                      .window = 3600 * USEC_PER_SEC,
                                      .states = { NODE_UP, NODE_UP, NODE_UP, NODE_UP, NODE_DRAIN } } };

    if (read_top(group, settings, &top, err) < 0)
        return -1;
    settings->items =
        own(settings, memory_alloc(ARRAY_SIZE(types) + length_of(top.plugins), sizeof(*settings->items)));
    for (size_t i = 0; i < ARRAY_SIZE(types); i++)
        if (add_monitor(top.built_in[i], &types[i], &top.monitor, settings, err) < 0)
            return -1;
    for (unsigned i = 0; i < length_of(top.plugins); i++)
        if (add_monitor(config_setting_get_elem(top.plugins, i), &plugin_type, &top.monitor, settings, err) <
            0)
            return -1;
    return 0;
}

void monitors_settings_release(struct monitors_settings *settings)
{
    for (size_t i = 0; i < settings->owned_count; i++)
        free(settings->owned[i]);
    free(settings->owned);
    *settings = (struct monitors_settings){ 0 };
}
