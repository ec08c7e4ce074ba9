/* generate.c - cms config generate: every machine's configuration, from the inventory and a site file. */
#include "cli/command.h"
#include "cli/session.h"
#include "cli/site/client.h"
#include "cli/site/output_folder.h"

#include <errno.h>
#include <stdio.h>

enum {
    OPTION_FORCE = OPTION_FIRST,
    OPTION_DRY_RUN,
    OPTION_NO_INVENTORY
};

static const struct option options[] = {
    { "output", required_argument, NULL, 'o' },
    { "force", no_argument, NULL, OPTION_FORCE },
    { "dry-run", no_argument, NULL, OPTION_DRY_RUN },
    { "no-inventory", no_argument, NULL, OPTION_NO_INVENTORY },
    { 0 },
};

static const struct command_syntax syntax = {
    .help =
        "Usage: cms config generate [OPTION]... SITE_FILE\n"
        "Write cms.conf and an rsyslog snippet for the head, each relay and each node of the inventory,\n"
        "and a script that makes their certificates. cms-site.conf(5) describes the site file.\n\n"
        "  -o, --output DIR    where to; ./cms-site by default\n"
        "      --force         replace files that differ; without it, nothing is then written\n"
        "      --dry-run       only say what would change\n"
        "      --no-inventory  ask no daemon: the site file's node sets name the nodes\n\n"
        "Example:\n"
        "  echo 'head = \"head1\"; relays = ( { host = \"relay1\"; nodes = \"n[1-64]\"; } );' >site.conf\n"
        "  cms config generate site.conf && cms-site/make-credentials\n",
    .options = options,
};

static int add_node(struct inventory *inventory, struct cms_row *row, struct cms_error *err)
{
    struct buffer aliases = { 0 };
    const char *alias;

    for (size_t i = 0; (alias = cms_row_item_text(row, "aliases", i)); i++)
        buffer_printf(&aliases, "%s%s", i ? "," : "", alias);
    const struct node_names names = { .name = span_of(cms_row_text(row, "name")),
                                      .cname = span_of(cms_row_text(row, "cname")),
                                      .nid = cms_row_text(row, "nid") ? cms_row_number(row, "nid") : -1,
                                      .aliases = buffer_span(&aliases),
                                      .cabinet = span_of(cms_row_text(row, "cabinet")),
                                      .chassis = span_of(cms_row_text(row, "chassis")),
                                      .slot = span_of(cms_row_text(row, "slot")) };
    int result = inventory_add(inventory, &names, err);
    buffer_release(&aliases);
    return result;
}

static int read_nodes(struct cms_stream *stream, struct inventory *inventory, struct cms_error *err)
{
    int event;

    while ((event = cms_stream_next(stream, -1, err)) > CMS_END) {
        if (event == CMS_WARNING)
            command_warn("warning: %s", err->text);
        else if (event == CMS_ROW && add_node(inventory, cms_stream_row(stream), err) < 0)
            return -1;
    }
    if (event == CMS_END && !inventory_count(inventory))
        return cms_error_set(err, ENOENT, "it is empty; cms node import fills it");
    return event == CMS_END ? 0 : -1;
}

/* NULL after saying why. */
static struct inventory *fetch_inventory(void)
{
    struct cms_error err = { "out of memory" };
    struct inventory *inventory = inventory_create();
    struct cms *cms = inventory ? cms_open(command_config(), &err) : NULL;
    struct cms_stream *stream = cms ? cms_nodes(cms, NULL, &err) : NULL;
    int result = stream ? read_nodes(stream, inventory, &err) : -1;

    cms_stream_close(stream);
    cms_close(cms);
    if (result == 0)
        return inventory;
    inventory_destroy(inventory);
    command_warn("cannot read the inventory: %s", err.text);
    command_warn("with --no-inventory, the site file's node sets name the nodes");
    return NULL;
}

static void show_summary(const struct output_folder *folder, const struct site *site)
{
    size_t agents = 0;

    for (size_t i = 0; i < site->count; i++)
        agents += site->machines[i].node != NULL;
    printf("Head: %s. Relays: %zu. Agents: %zu.\n", site->machines[0].name, site->server_count - 1, agents);
    printf("Files%s: %zu new, %zu replaced, %zu unchanged.\n",
           folder->is_dry_run ? " (none was written)" : "", folder->created, folder->replaced,
           folder->unchanged);
    if (!folder->is_dry_run && folder->created + folder->replaced)
        printf("Next, run %s/make-credentials, and copy each folder in %s/hosts to %s on that machine.\n",
               folder->path, folder->path, site->config_dir);
}

static int generate(const char *path, struct inventory *inventory, struct output_folder *folder)
{
    struct site site;
    struct cms_error err;
    int status = site_read(&site, path, inventory, &err) < 0 ? command_fail("%s", err.text)
                                                             : output_folder_fill(folder, &site);

    if (status == EXIT_DONE)
        show_summary(folder, &site);
    site_release(&site);
    return status;
}

static int config_generate(int argc, char **argv)
{
    struct output_folder folder = { .path = "cms-site" };
    struct inventory *inventory = NULL;
    bool asks_daemon = true;

    for (int code; (code = command_next_option(argc, argv, &syntax)) != -1;) {
        folder.path = code == 'o' ? optarg : folder.path;
        folder.may_replace |= code == OPTION_FORCE;
        folder.is_dry_run |= code == OPTION_DRY_RUN;
        asks_daemon &= code != OPTION_NO_INVENTORY;
    }
    if (argc - optind != 1)
        return command_misuse("give one site file");
    if (!*folder.path)
        return command_misuse("--output needs a folder");
    if (asks_daemon && !(inventory = fetch_inventory()))
        return EXIT_TROUBLE;
    return generate(argv[optind], inventory, &folder);
}

int command_configure(int argc, char **argv)
{
    static const struct subcommand subcommands[] = {
        { "generate", config_generate },
        { "client", config_client },
        { 0 },
    };

    return command_run_subcommand(
        argc, argv,
        "Usage: cms config COMMAND [OPTION]...\n"
        "Work on the cluster's configuration.\n\n"
        "  generate  write every machine's files from the inventory and a site file\n"
        "  client    print where clients find the daemons and their credentials\n\n"
        "Example:\n"
        "  cms config generate site.conf\n",
        subcommands);
}
