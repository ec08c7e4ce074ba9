/* generate.c - cms config generate: every machine's configuration, from the inventory and a site file. */
#include "cli/command.h"
#include "cli/inventory_fetch.h"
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

/* NULL after saying why. */
static struct inventory *fetch_inventory(void)
{
    struct cms_error err;
    struct cms *cms = cms_open(command_config(), &err);
    struct inventory *inventory = cms ? inventory_fetch(cms, &err) : NULL;

    cms_close(cms);
    if (inventory && inventory_count(inventory))
        return inventory;
    command_warn("cannot read the inventory: %s",
                 inventory ? "it is empty; cms node import fills it" : err.text);
    inventory_destroy(inventory);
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
