#include "cli/site/site.h"

#include "common/config_sections.h"

#include <arpa/inet.h>
#include <errno.h>
#include <strings.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

struct site_group {
    struct site site;
    const config_setting_t *relays;
    const char *head, *head_address;
    struct config_texts nodes;
};

struct server {
    const config_setting_t *group;
    const char *host, *address;
    struct config_texts nodes, parent, standby;
};

#define SITE_KEY(key, its_kind, member)                                                                      \
    .name = (key), .kind = (its_kind), .offset = offsetof(struct site_group, member)
static const struct config_key site_keys[] = {
    { SITE_KEY("head", SETTING_TEXT, head), .required = true },
    { SITE_KEY("head_address", SETTING_TEXT, head_address) },
    { SITE_KEY("relays", SETTING_GROUPS, relays) },
    { SITE_KEY("nodes", SETTING_TEXTS, nodes) },
    { SITE_KEY("port", SETTING_NUMBER, site.port), .min = 1, .max = 65535 },
    { SITE_KEY("relp_port", SETTING_NUMBER, site.relp_port), .min = 1, .max = 65535 },
    { SITE_KEY("certificate_days", SETTING_NUMBER, site.certificate_days), .min = 31, .max = 7300 },
    { SITE_KEY("config_dir", SETTING_TEXT, site.config_dir) },
    { SITE_KEY("state_dir", SETTING_TEXT, site.state_dir) },
    { SITE_KEY("run_dir", SETTING_TEXT, site.run_dir) },
    { SITE_KEY("agent", SETTING_GROUP, site.agent) },
    { SITE_KEY("on_head", SETTING_GROUP, site.settings[MACHINE_HEAD]) },
    { SITE_KEY("on_relays", SETTING_GROUP, site.settings[MACHINE_RELAY]) },
    { SITE_KEY("on_nodes", SETTING_GROUP, site.settings[MACHINE_NODE]) },
};

#define RELAY_KEY(member, its_kind)                                                                          \
    .name = #member, .kind = (its_kind), .offset = offsetof(struct server, member)
static const struct config_key relay_keys[] = {
    { RELAY_KEY(host, SETTING_TEXT), .required = true },
    { RELAY_KEY(address, SETTING_TEXT) },
    { RELAY_KEY(nodes, SETTING_TEXTS) },
    { RELAY_KEY(parent, SETTING_TEXTS) },
    { RELAY_KEY(standby, SETTING_TEXTS) },
};

struct reading {
    struct site *site;
    const config_setting_t *root;
    struct site_group given;
    struct server *servers;
    struct cms_error *err;
};

/* A certificate's common name has at most 64 bytes. */
static bool is_plain(const char *text, const char *characters)
{
    return *text && *text != '.' && *text != '-' && strlen(text) <= 64 && !text[strspn(text, characters)];
}

static struct machine *find_server(const struct site *site, const char *name)
{
    for (size_t i = 0; i < site->server_count; i++)
        if (strcasecmp(site->machines[i].name, name) == 0)
            return &site->machines[i];
    return NULL;
}

static int check_server(const struct reading *reading, const struct server *server)
{
    bool is_head = server == reading->servers;
    const config_setting_t *place = config_locate(server->group, is_head ? "head" : "host");

    if (!is_plain(server->host, NAME_CHARACTERS) || !server->host[strspn(server->host, "0123456789.")])
        return config_fail(place, reading->err, "'%.70s' is not a host name; an IP address goes in '%s'",
                           server->host, is_head ? "head_address" : "address");
    if (server->address && !is_plain(server->address, NAME_CHARACTERS) &&
        inet_pton(AF_INET6, server->address, &(struct in6_addr){ 0 }) != 1)
        return config_fail(server->group, reading->err,
                           "'%.70s' is neither a host name nor an IP address; a port goes in 'port'",
                           server->address);
    for (const struct server *other = reading->servers; other < server; other++)
        if (strcasecmp(other->host, server->host) == 0)
            return config_fail(place, reading->err, "'%s' is already the head or a relay", server->host);
    return 0;
}

static int read_relay(const struct reading *reading, const config_setting_t *group, struct server *relay)
{
    *relay = (struct server){ .group = group, .parent = { &reading->given.head, 1 } };
    return config_read_group(group, relay_keys, ARRAY_SIZE(relay_keys), relay, reading->err);
}

static int read_servers(struct reading *reading)
{
    const config_setting_t *relays = reading->given.relays;
    size_t count = reading->site->server_count = 1 + (relays ? (size_t)config_setting_length(relays) : 0);

    if (!(reading->servers = config_alloc(reading->root, count, sizeof(struct server), reading->err)))
        return -1;
    reading->servers[0] = (struct server){ .group = reading->root,
                                           .host = reading->given.head,
                                           .address = reading->given.head_address };
    for (size_t i = 0; i < count; i++) {
        struct server *server = &reading->servers[i];
        if ((i > 0 && read_relay(reading, config_setting_get_elem(relays, (unsigned)i - 1), server) < 0) ||
            check_server(reading, server) < 0)
            return -1;
    }
    return 0;
}

/* Without an inventory, names are taken as they are written. */
static int expand(const struct reading *reading, const config_setting_t *group, struct config_texts sets,
                  struct nodeset *names)
{
    const struct inventory *inventory = reading->site->inventory;
    struct cms_error cause;

    for (size_t i = 0; i < sets.count; i++)
        if ((inventory ? inventory_expand_known(inventory, sets.items[i], names, &cause)
                       : nodeset_add(names, sets.items[i], &cause)) < 0)
            return config_fail(config_locate(group, "nodes"), reading->err, "%s", cause.text);
    return 0;
}

static int make_inventory(struct reading *reading, struct nodeset *names)
{
    if (expand(reading, reading->root, reading->given.nodes, names) < 0)
        return -1;
    for (size_t i = 1; i < reading->site->server_count && !reading->given.nodes.count; i++)
        if (expand(reading, reading->servers[i].group, reading->servers[i].nodes, names) < 0)
            return -1;
    if (!(reading->site->inventory = inventory_create()))
        return cms_error_set(reading->err, ENOMEM, "out of memory");
    for (size_t i = 0; i < nodeset_count(names); i++)
        if (inventory_add(reading->site->inventory,
                          &(struct node_names){ .name = nodeset_name(names, i), .nid = -1 },
                          reading->err) < 0)
            return -1;
    return 0;
}

/* Fills in a machine's list: for a node first, and then the servers of these names. */
static int link_to(const struct reading *reading, const config_setting_t *place, const struct machine *first,
                   struct config_texts names, struct machine *machine)
{
    if (!(machine->above = config_alloc(place, names.count + 1, sizeof(struct machine *), reading->err)))
        return -1;
    if (machine->kind == MACHINE_NODE)
        machine->above[machine->above_count++] = first;
    for (size_t i = 0; i < names.count; i++) {
        const struct machine *server = find_server(reading->site, names.items[i]);
        if (!server)
            return config_fail(place, reading->err, "'%.70s' is neither the head nor a relay",
                               names.items[i]);
        for (size_t k = 0; k < machine->above_count; k++)
            if (machine->above[k] == server)
                return config_fail(place, reading->err, "'%s' is named twice", server->name);
        if (server == machine)
            return config_fail(place, reading->err, "'%s' cannot be its own parent", server->name);
        machine->above[machine->above_count++] = server;
    }
    return machine->above_count ? 0 : config_fail(place, reading->err, "a relay needs a parent");
}

static int link_relays(const struct reading *reading)
{
    struct site *site = reading->site;

    for (size_t i = 1; i < site->server_count; i++)
        if (link_to(reading, config_locate(reading->servers[i].group, "parent"), NULL,
                    reading->servers[i].parent, &site->machines[i]) < 0)
            return -1;
    for (size_t i = 1; i < site->server_count; i++) {
        const struct machine *machine = &site->machines[i];
        for (size_t hops = 0; machine->kind != MACHINE_HEAD; machine = machine->above[0])
            if (++hops > site->server_count)
                return config_fail(reading->servers[i].group, reading->err,
                                   "the first parents of '%s' go in a circle, and never reach the head",
                                   site->machines[i].name);
    }
    return 0;
}

/* Gives the nodes of a relay their list. nodes has a machine for each number of the inventory. */
static int link_nodes(const struct reading *reading, size_t relay, struct machine *nodes)
{
    const struct server *server = &reading->servers[relay];
    struct nodeset *names = nodeset_create();
    struct machine model = { .kind = MACHINE_NODE };
    int result = names ? link_to(reading, config_locate(server->group, "standby"),
                                 &reading->site->machines[relay], server->standby, &model)
                       : cms_error_set(reading->err, ENOMEM, "out of memory");

    if (result == 0)
        result = expand(reading, server->group, server->nodes, names);
    for (size_t i = 0; result == 0 && i < nodeset_count(names); i++) {
        struct machine *node = &nodes[inventory_find(reading->site->inventory, nodeset_name(names, i))];
        if (node->above)
            result = config_fail(config_locate(server->group, "nodes"), reading->err,
                                 "%s already belongs to the relay %s", nodeset_name(names, i).data,
                                 node->above[0]->name);
        *node = model;
    }
    nodeset_destroy(names);
    return result;
}

static struct machine *server_of_node(const struct site *site, size_t node)
{
    for (size_t i = 0; i < site->server_count; i++)
        if (inventory_find(site->inventory, span_of(site->machines[i].name)) == (int)node)
            return &site->machines[i];
    return NULL;
}

/* Keeps the chosen nodes that are not servers too, and sends those without a relay to the head. */
static int keep_nodes(const struct reading *reading, const struct machine *nodes,
                      const struct nodeset *chosen)
{
    struct site *site = reading->site;
    struct machine direct = { .kind = MACHINE_NODE };

    if (link_to(reading, reading->root, site->machines, (struct config_texts){ 0 }, &direct) < 0)
        return -1;
    for (size_t i = 0; i < inventory_count(site->inventory); i++) {
        struct span name = inventory_names(site->inventory, i).name;
        if (reading->given.nodes.count && !nodeset_contains(chosen, name))
            continue;
        if (!is_plain(name.data, NAME_CHARACTERS))
            return config_fail(config_locate(reading->root, "nodes"), reading->err,
                               "the node '%.70s' has no host name; leave it out with 'nodes'", name.data);
        struct machine *machine = server_of_node(site, i);
        if (!machine) {
            machine = &site->machines[site->count++];
            *machine = nodes[i].above ? nodes[i] : direct;
            machine->name = name.data;
        }
        machine->node = name.data;
    }
    return 0;
}

static int lay_out(struct reading *reading, struct nodeset *chosen)
{
    struct site *site = reading->site;

    if ((site->inventory ? expand(reading, reading->root, reading->given.nodes, chosen)
                         : make_inventory(reading, chosen)) < 0)
        return -1;
    size_t node_count = inventory_count(site->inventory);
    struct machine *nodes = config_alloc(reading->root, node_count + 1, sizeof(*nodes), reading->err);
    site->machines =
        config_alloc(reading->root, site->server_count + node_count, sizeof(*nodes), reading->err);
    if (!nodes || !site->machines)
        return -1;
    for (; site->count < site->server_count; site->count++)
        site->machines[site->count] = (struct machine){ .kind = site->count ? MACHINE_RELAY : MACHINE_HEAD,
                                                        .name = reading->servers[site->count].host,
                                                        .address = reading->servers[site->count].address };
    for (size_t relay = 1; relay < site->server_count; relay++)
        if (link_nodes(reading, relay, nodes) < 0)
            return -1;
    return link_relays(reading) < 0 ? -1 : keep_nodes(reading, nodes, chosen);
}

static int check_settings(const struct reading *reading)
{
    const struct site *site = reading->site;
    struct config_sections sections;

    if (site->port == site->relp_port)
        return config_fail(config_locate(reading->root, "port"), reading->err,
                           "port and relp_port must differ");
    if (*site->config_dir != '/' || !is_plain(site->config_dir, NAME_CHARACTERS "/"))
        return config_fail(config_locate(reading->root, "config_dir"), reading->err,
                           "config_dir must be an absolute path of up to 64 letters, digits and \"/._-\"");
    if (!*site->state_dir || !*site->run_dir)
        return config_fail(reading->root, reading->err, "state_dir and run_dir cannot be empty");
    for (int kind = 0; kind < MACHINE_KINDS; kind++)
        if (config_sections_read_group(site->settings[kind], &sections, reading->err) < 0)
            return -1;
    return 0;
}

int site_read(struct site *site, const char *path, struct inventory *inventory, struct cms_error *err)
{
    struct reading reading = { .site = site, .err = err };

    *site = (struct site){ .file = config_file_load(path, err),
                           .inventory = inventory,
                           .port = 8514,
                           .relp_port = 2515,
                           .certificate_days = 825,
                           .config_dir = "/etc/cms",
                           .state_dir = "/var/lib/cms",
                           .run_dir = "/run/cms" };
    if (!site->file)
        return -1;
    reading.root = config_file_root(site->file);
    reading.given.site = *site;
    if (config_read_group(reading.root, site_keys, ARRAY_SIZE(site_keys), &reading.given, err) < 0)
        return -1;
    *site = reading.given.site;
    if (check_settings(&reading) < 0 || read_servers(&reading) < 0)
        return -1;
    struct nodeset *chosen = nodeset_create();
    int result = chosen ? lay_out(&reading, chosen) : cms_error_set(err, ENOMEM, "out of memory");
    nodeset_destroy(chosen);
    return result;
}

void site_release(struct site *site)
{
    if (site->file)
        config_file_destroy(site->file);
    if (site->inventory)
        inventory_destroy(site->inventory);
}
