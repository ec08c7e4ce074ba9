/* up.c - cms up: starts a private MariaDB and the daemons. */
#include "cli/command.h"
#include "cli/node.h"
#include "cli/stack/agent.h"
#include "cli/stack/launch.h"
#include "cli/stack/page_link.h"
#include "cli/trigger/trigger.h"

#include <stdio.h>

enum {
    OPTION_DIR = OPTION_FIRST,
    OPTION_MIRRORS,
    OPTION_INVENTORY,
    OPTION_TRIGGERS,
    OPTION_AGENT,
    OPTION_PORT, /* plus the kind */
};

static const struct option options[] = {
    { "dir", required_argument, NULL, OPTION_DIR },
    { "mirrors", required_argument, NULL, OPTION_MIRRORS },
    { "inventory", required_argument, NULL, OPTION_INVENTORY },
    { "triggers", required_argument, NULL, OPTION_TRIGGERS },
    { "agent", no_argument, NULL, OPTION_AGENT },
    { "syslog-port", required_argument, NULL, OPTION_PORT + PORT_SYSLOG },
    { "relp-port", required_argument, NULL, OPTION_PORT + PORT_RELP },
    { "http-port", required_argument, NULL, OPTION_PORT + PORT_HTTP },
    { 0 },
};

static const struct command_syntax syntax = {
    .help = "Usage: cms up [OPTION]...\n"
            "Start a private MariaDB and the daemons, on loopback, and wait until they answer.\n"
            "Run again, it starts only what is not running, with the settings in DIR/cms.conf.\n"
            "It prints a link to the web page, with a token of the role reader.\n\n"
            "  --dir DIR         the stack's folder (default: that of --config or $CMS_CONFIG,\n"
            "                    else ~/.local/state/cms)\n"
            "  --syslog-port N   for syslog over UDP and TCP\n"
            "  --relp-port N     for RELP\n"
            "  --http-port N     for the HTTP API\n"
            "  --mirrors N       how many state mirrors run, now and later (at first 1)\n"
            "  --inventory FILE  then import these nodes, as cms node import does\n"
            "  --triggers FILE   run the rules of this file or folder, now and later\n"
            "  --agent           run cms-agent here too, now and later (DIR/local-agent.conf)\n\n"
            "Ports that are not given are 5514, 5515 and 8514 for the default stack, if those\n"
            "are free, and otherwise any free ones.\n\n"
            "Example: cms up --dir /tmp/trial && export CMS_CONFIG=/tmp/trial/cms.conf\n",
    .options = options,
    .once = "inventory triggers",
};

static void describe(const struct stack *stack, const struct launch *wishes)
{
    static const char *const labels[PORT_KINDS] = {
        [PORT_SYSLOG] = "syslog, UDP and TCP", [PORT_RELP] = "RELP", [PORT_HTTP] = "HTTP"
    };
    const struct ports *ports = &wishes->ports;

    printf("The stack in %s is %s.\n", stack->dir, wishes->started ? "up" : "already up");
    for (int kind = 0; kind < PORT_KINDS; kind++)
        if (ports->number[kind])
            printf("  %-20s port %d\n", labels[kind], ports->number[kind]);
    printf("  %-20s %d\n", "state mirrors", wishes->mirrors.count);
    if (wishes->rules)
        printf("  %-20s %s\n", "rules", wishes->rules);
    if (stack_has(AGENT_CONFIG))
        printf("  %-20s %s/" AGENT_CONFIG "\n", "agent", stack->dir);
    page_link_print(stack, ports->number[PORT_HTTP]);
    if (stack_has(STACK_SIMULATION))
        puts("It holds the SIMULATED cluster of cms demo. For real data, start another with --dir DIR.");
    stack_print_how_to_use(stack);
}

static bool has_duplicate(const struct ports *ports)
{
    for (int a = 0; a < PORT_KINDS; a++)
        for (int b = 0; b < a; b++)
            if (ports->number[a] && ports->number[a] == ports->number[b])
                return true;
    return false;
}

static void take_option(struct launch *wishes, int code)
{
    static const char *const port_options[PORT_KINDS] = {
        [PORT_SYSLOG] = "--syslog-port", [PORT_RELP] = "--relp-port", [PORT_HTTP] = "--http-port"
    };

    if (code == OPTION_INVENTORY)
        wishes->inventory = optarg;
    else if (code == OPTION_TRIGGERS)
        wishes->rules = optarg;
    else if (code == OPTION_AGENT)
        wishes->agent = true;
    else if (code == OPTION_MIRRORS)
        wishes->mirrors.count = (int)command_number("--mirrors", 1, MIRRORS_MAX);
    else
        wishes->ports.number[code - OPTION_PORT] =
            (int)command_number(port_options[code - OPTION_PORT], 1, UINT16_MAX);
}

static int choose_rules(struct launch *wishes)
{
    struct cms_error err;

    if (triggers_choose(&wishes->triggers, wishes->rules, &err) < 0)
        return command_fail("%s", err.text);
    return trigger_check_quietly(wishes->rules);
}

static int bring_up(struct launch *wishes, const char *dir)
{
    struct stack stack;
    struct cms_error err;

    if (stack_create(&stack, dir, &err) < 0)
        return command_fail("%s", err.text);
    int status = launch_stack(&stack, wishes);
    if (wishes->is_up)
        describe(&stack, wishes);
    return status;
}

int command_up(int argc, char **argv)
{
    struct launch wishes = { 0 };
    struct buffer inventory = { 0 };
    const char *dir = NULL;

    for (int code; (code = command_next_option(argc, argv, &syntax)) != -1;) {
        if (code == OPTION_DIR)
            dir = optarg;
        else
            take_option(&wishes, code);
    }
    if (optind < argc)
        return command_misuse("unexpected argument '%s'", argv[optind]);
    if (has_duplicate(&wishes.ports))
        return command_misuse("syslog, RELP and HTTP need different ports");
    /* First, since their paths count from the user's folder, and a bad file should start nothing. */
    int status = wishes.inventory ? node_import_read(wishes.inventory, &inventory) : EXIT_DONE;
    if (status == EXIT_DONE && wishes.rules)
        status = choose_rules(&wishes);
    wishes.inventory_text = buffer_span(&inventory);
    if (status == EXIT_DONE)
        status = bring_up(&wishes, dir);
    buffer_release(&inventory);
    buffer_release(&wishes.triggers.rules);
    return status;
}
