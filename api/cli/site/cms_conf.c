/* cms_conf.c - a machine's cms.conf. It is built as a tree, so that the site's own settings can be laid over
 * it and libconfig does the quoting. */
#include "cli/site/site.h"

#include "cli/command.h"

#include <stdarg.h>
#include <stdio.h>

static config_setting_t *add(config_setting_t *parent, const char *name, int type)
{
    config_setting_t *setting = config_setting_add(parent, name, type);

    if (!setting)
        exit(command_fail("out of memory"));
    return setting;
}

static config_setting_t *group_in(config_setting_t *parent, const char *name)
{
    config_setting_t *group = config_setting_get_member(parent, name);

    return group ? group : add(parent, name, CONFIG_TYPE_GROUP);
}

/* name is NULL in a list. */
__attribute__((format(printf, 3, 4))) static void add_text(config_setting_t *parent, const char *name,
                                                           const char *format, ...)
{
    char *text;
    va_list args;

    va_start(args, format);
    int len = vasprintf(&text, format, args);
    va_end(args);
    if (len < 0)
        exit(command_fail("out of memory"));
    config_setting_set_string(add(parent, name, CONFIG_TYPE_STRING), text);
    free(text);
}

static void add_url(config_setting_t *list, const char *host, const struct site *site)
{
    bool is_v6 = strchr(host, ':') != NULL;

    add_text(list, NULL, "https://%s%s%s:%d", is_v6 ? "[" : "", host, is_v6 ? "]" : "", (int)site->port);
}

static void add_above(config_setting_t *group, const char *name, const struct site *site,
                      const struct machine *machine)
{
    config_setting_t *list = add(group, name, CONFIG_TYPE_ARRAY);

    for (size_t i = 0; i < machine->above_count; i++)
        add_url(list, machine_address(machine->above[i]), site);
}

static config_setting_t *add_socket(config_setting_t *group, const char *name, const struct site *site,
                                    const char *daemon)
{
    config_setting_t *list = add(group, name, CONFIG_TYPE_ARRAY);

    add_text(list, NULL, "unix:%s/%s.sock", site->run_dir, daemon);
    return list;
}

static void add_tls(config_setting_t *parent)
{
    config_setting_t *tls = group_in(parent, "tls");

    add_text(tls, "ca_file", "ca.pem");
    add_text(tls, "cert_file", "host.pem");
    add_text(tls, "key_file", "host.key");
}

/* Only the relays that send to this machine may vouch for others' records here. */
static void add_access(config_setting_t *root, const struct site *site, const struct machine *machine)
{
    config_setting_t *access = group_in(root, "access"), *relays = add(access, "relays", CONFIG_TYPE_ARRAY);

    add_tls(access);
    for (const struct machine *relay = site->machines; relay < site->machines + site->server_count; relay++)
        for (size_t i = 0; i < relay->above_count; i++)
            if (relay->above[i] == machine)
                add_text(relays, NULL, "%s", relay->name);
}

static void add_manager(config_setting_t *root, const struct site *site, const struct machine *machine)
{
    config_setting_t *logmgr = group_in(root, "logmgr");

    if (machine->kind == MACHINE_RELAY)
        add_above(logmgr, "parent", site, machine);
    /* A machine's own name often resolves to loopback. */
    add_url(add_socket(logmgr, "listen", site, "logmgrd"), machine->address ? machine->address : "0.0.0.0",
            site);
    config_setting_t *relp = add(add(logmgr, "inputs", CONFIG_TYPE_LIST), NULL, CONFIG_TYPE_GROUP);
    add_text(relp, "type", "relp");
    add_text(relp, "address", "%s", machine->address ? machine->address : "*");
    config_setting_set_int(add(relp, "port", CONFIG_TYPE_INT), (int)site->relp_port);
    add_tls(relp);
    add_text(group_in(logmgr, "journal"), "dir", "%s/journal", site->state_dir);
}

static void add_head_daemons(config_setting_t *root, const struct site *site, const struct machine *machine)
{
    add_socket(group_in(root, "client"), "mirrors", site, "stated");
    add_socket(group_in(root, "client"), "triggers", site, "triggerd");
    add_text(group_in(root, "database"), "name", "cms");
    add_text(group_in(root, "database"), "user", "cms");

    config_setting_t *mirror =
        add(add(group_in(root, "stated"), "mirrors", CONFIG_TYPE_LIST), NULL, CONFIG_TYPE_GROUP);
    add_text(mirror, "name", "%s", machine->name);
    add_socket(mirror, "listen", site, "stated");

    config_setting_t *triggerd = group_in(root, "triggerd");
    add_socket(triggerd, "listen", site, "triggerd");
    add_text(triggerd, "rules", "rules/*.conf");
    add_text(triggerd, "state_dir", "%s/triggers", site->state_dir);
}

static void add_agent(config_setting_t *root, const struct site *site, const struct machine *machine)
{
    config_setting_t *agent = group_in(root, "agent");

    add_text(agent, "name", "%s", machine->node);
    add_text(agent, "dir", "%s/agent", site->state_dir);
    add_socket(agent, "listen", site, "agent");
}

static bool holds_groups(const config_setting_t *setting)
{
    return config_setting_is_list(setting) && config_setting_length(setting) > 0 &&
           config_setting_is_group(config_setting_get_elem(setting, 0));
}

static void copy_value(config_setting_t *to, const config_setting_t *from)
{
    int type = config_setting_type(from);

    if (type == CONFIG_TYPE_STRING)
        config_setting_set_string(to, config_setting_get_string(from));
    else if (type == CONFIG_TYPE_BOOL)
        config_setting_set_bool(to, config_setting_get_bool(from));
    else if (type == CONFIG_TYPE_FLOAT)
        config_setting_set_float(to, config_setting_get_float(from));
    else
        config_setting_set_int64(to, config_setting_get_int64(from));
}

/* Groups are merged, lists of groups joined, and other settings replaced. */
static void lay_over(config_setting_t *to,
                     const config_setting_t *from) /* NOLINT(misc-no-recursion): a tree */
{
    for (int i = 0; from && i < config_setting_length(from); i++) {
        const config_setting_t *member = config_setting_get_elem(from, (unsigned)i);
        const char *name = config_setting_name(member);
        config_setting_t *target = name ? config_setting_get_member(to, name) : NULL;
        bool joins = target && ((config_setting_is_group(target) && config_setting_is_group(member)) ||
                                (holds_groups(target) && holds_groups(member)));
        if (target && !joins)
            config_setting_remove(to, name);
        if (!joins)
            target = add(to, name, config_setting_type(member));
        if (config_setting_is_aggregate(member))
            lay_over(target, member);
        else
            copy_value(target, member);
    }
}

static void build(config_setting_t *root, const struct site *site, const struct machine *machine)
{
    config_setting_t *client = group_in(root, "client");

    if (machine->kind != MACHINE_HEAD)
        add_tls(client);
    if (machine->kind == MACHINE_NODE) {
        add_above(client, "managers", site, machine);
    } else {
        add_socket(client, "managers", site, "logmgrd");
        add_access(root, site, machine);
        add_manager(root, site, machine);
    }
    if (machine->kind == MACHINE_HEAD)
        add_head_daemons(root, site, machine);
    if (machine->node) {
        add_agent(root, site, machine);
        lay_over(group_in(root, "agent"), site->agent);
    }
    lay_over(root, site->settings[machine->kind]);
}

int site_write_cms_conf(const struct site *site, const struct machine *machine, struct buffer *out)
{
    char *text = NULL;
    size_t len = 0;
    FILE *stream = open_memstream(&text, &len);
    config_t config;

    if (!stream)
        return -1;
    config_init(&config);
    config_set_options(&config, CONFIG_OPTION_SEMICOLON_SEPARATORS);
    build(config_root_setting(&config), site, machine);
    config_write(&config, stream);
    config_destroy(&config);
    int result = fclose(stream) == 0 ? 0 : -1;
    buffer_add_text(out, SITE_BANNER);
    buffer_add(out, text, len);
    free(text);
    return result;
}
