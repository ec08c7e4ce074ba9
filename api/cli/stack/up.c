/* up.c - cms up: starts a private MariaDB and the daemons. */
#include "cli/command.h"
#include "cli/node.h"
#include "cli/stack/agent.h"
#include "cli/stack/daemons.h"
#include "cli/stack/mariadb.h"
#include "cli/stack/ports.h"
#include "cli/stack/triggers.h"
#include "cli/trigger/trigger.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    TOKEN_BYTES = 32,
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
            "Run again, it starts only what is not running, with the settings in DIR/cms.conf.\n\n"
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
};

/* clang-format off */
#define CONFIG_FORMAT \
    "# Settings of this stack; see cms.conf(5). Paths count from this folder. cms up keeps your changes.\n" \
    "client = {\n" \
    "  managers = [ \"unix:" STACK_MANAGER_SOCKET "\" ];\n" \
    "  mirrors = [ " MIRROR_ADDRESS("1") " ];\n" \
    "  triggers = [ \"unix:" TRIGGERS_SOCKET "\" ];\n" \
    "};\n" \
    "database = {\n" \
    "  socket = \"" STACK_DATABASE_SOCKET "\";\n" \
    "  name = \"" MARIADB_DATABASE "\";\n" \
    "  user = \"" MARIADB_USER "\";\n" \
    "};\n" \
    "access = {\n" \
    "  audit_storage = false; # imports and compactions add no record of their own, so counts match your files\n" \
    "  tokens = (\n" \
    "    { name = \"stack\"; file = \"" STACK_TOKEN "\"; role = \"admin\"; }\n" \
    "  );\n" \
    "};\n" \
    "logmgr = {\n" \
    "  listen = [ \"unix:" STACK_MANAGER_SOCKET "\", \"127.0.0.1:%d\" ];\n" \
    "  inputs = (\n" \
    "    { type = \"udp\"; port = %d; },\n" \
    "    { type = \"tcp\"; port = %d; },\n" \
    "    { type = \"relp\"; port = %d; }\n" \
    "  );\n" \
    "  journal = {\n" \
    "    dir = \"journal\";\n" \
    "  };\n" \
    "  store = {\n" \
    "  };\n" \
    "  search = {\n" \
    "  };\n" \
    "};\n" \
    "stated = {\n" \
    "  mirrors = (\n" \
    "    " MIRROR_GROUP("1") "\n" \
    "  );\n" \
    "};\n" \
    "triggerd = {\n" \
    "  listen = [ \"unix:" TRIGGERS_SOCKET "\" ];\n" \
    "  rules = [ \"rules/*.conf\" ];\n" \
    "  state_dir = \"triggerd\";\n" \
    "%s" \
    "};\n"
/* clang-format on */

/* Whoever starts a stack expects its rules' programs to run as themselves, and root is no exception. */
#define ROOT_RUNS_PROGRAMS "  user = \"root\";\n"

struct wishes {
    const char *dir, *inventory, *rules;
    bool agent;
    struct ports ports;
    struct mirrors mirrors;
    struct triggers triggers;
};

static int write_config(const struct stack *stack, struct ports *ports, struct cms_error *err)
{
    char text[sizeof(CONFIG_FORMAT) + sizeof(ROOT_RUNS_PROGRAMS) + 32];
    const int *port = ports->number;

    if (ports_pick(ports, stack->is_default, err) < 0)
        return -1;
    snprintf(text, sizeof(text), CONFIG_FORMAT, port[PORT_HTTP], port[PORT_SYSLOG], port[PORT_SYSLOG],
             port[PORT_RELP], geteuid() == 0 ? ROOT_RUNS_PROGRAMS : "");
    return stack_write(STACK_CONFIG, span_of(text), 0644, err);
}

static int write_token(struct cms_error *err)
{
    unsigned char random[TOKEN_BYTES];
    char line[2 * TOKEN_BYTES + 2];

    if (getentropy(random, sizeof(random)) < 0)
        return cms_error_set(err, errno, "cannot make a token: %m");
    for (size_t i = 0; i < TOKEN_BYTES; i++)
        snprintf(line + 2 * i, sizeof(line) - 2 * i, "%02x\n", random[i]);
    return stack_write(STACK_TOKEN, span_of(line), 0600, err);
}

static int settle_files(const struct stack *stack, struct wishes *wishes, struct cms_error *err)
{
    if (!stack_has(STACK_TOKEN) && write_token(err) < 0)
        return -1;
    if ((stack_has(STACK_CONFIG) ? ports_reconcile : write_config)(stack, &wishes->ports, err) < 0)
        return -1;
    if (triggers_reconcile(stack, &wishes->triggers, err) < 0 ||
        (wishes->agent && stack_agent_configure(err) < 0))
        return -1;
    return mirrors_reconcile(stack, &wishes->mirrors, err);
}

static void print_shell_word(const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+,:@";
    const char *quote = text[strspn(text, plain)] ? "'" : "";

    fputs(quote, stdout);
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\'", stdout);
        putchar(*text);
    }
    fputs(quote, stdout);
}

static void describe(const struct stack *stack, const struct wishes *wishes, int started)
{
    static const char *const labels[PORT_KINDS] = {
        [PORT_SYSLOG] = "syslog, UDP and TCP", [PORT_RELP] = "RELP", [PORT_HTTP] = "HTTP"
    };
    const struct ports *ports = &wishes->ports;

    printf("The stack in %s is %s.\n", stack->dir, started ? "up" : "already up");
    for (int kind = 0; kind < PORT_KINDS; kind++)
        if (ports->number[kind])
            printf("  %-20s port %d\n", labels[kind], ports->number[kind]);
    printf("  %-20s %d\n", "state mirrors", wishes->mirrors.count);
    if (wishes->rules)
        printf("  %-20s %s\n", "rules", wishes->rules);
    if (stack_has(AGENT_CONFIG))
        printf("  %-20s %s/" AGENT_CONFIG "\n", "agent", stack->dir);
    if (!stack->is_current) {
        fputs("To use it: export CMS_CONFIG=", stdout);
        print_shell_word(stack->config);
        putchar('\n');
    }
}

/* Were one closed, a file that we open would take its place, and be handed to a daemon or written to. */
static void fill_standard_descriptors(void)
{
    int fd;

    while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
}

static bool has_duplicate(const struct ports *ports)
{
    for (int a = 0; a < PORT_KINDS; a++)
        for (int b = 0; b < a; b++)
            if (ports->number[a] && ports->number[a] == ports->number[b])
                return true;
    return false;
}

static void take_option(struct wishes *wishes, int code)
{
    static const char *const port_options[PORT_KINDS] = {
        [PORT_SYSLOG] = "--syslog-port", [PORT_RELP] = "--relp-port", [PORT_HTTP] = "--http-port"
    };

    if (code == OPTION_DIR)
        wishes->dir = optarg;
    else if (code == OPTION_INVENTORY)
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

static int import_inventory(const struct stack *stack, const char *path, struct span text)
{
    struct cms_error err;
    struct cms *cms = cms_open(stack->config, &err);

    fflush(stdout);
    int status = cms ? node_import_send(cms, path, text) : command_fail("%s", err.text);
    cms_close(cms);
    return status;
}

/* Returns whether it had to be started, or -1. */
static int start_triggers(const struct stack *stack, const struct wishes *wishes)
{
    int started = wishes->triggers.are_configured ? daemons_start_triggers(stack) : 0;
    struct cms_error err;

    if (started < 0)
        command_warn("the rest of the stack is up, but no rule runs");
    if (started != 0 || !wishes->rules)
        return started;
    struct cms *cms = cms_open(stack->config, &err);
    struct cms_stream *answer = cms ? cms_trigger_reload(cms, &err) : NULL;
    bool is_loaded = answer && cms_stream_next(answer, -1, &err) == CMS_ROW;
    if (!is_loaded)
        command_warn("%s", err.text);
    cms_stream_close(answer);
    cms_close(cms);
    return is_loaded ? 0 : -1;
}

/* Likewise. */
static int start_agent(const struct stack *stack)
{
    int started = stack_has(AGENT_CONFIG) ? daemons_start_agent(stack) : 0;

    if (started < 0)
        command_warn("the rest of the stack is up, but no agent runs");
    if (started > 0)
        stack_agent_await_node(stack);
    return started;
}

static int choose_rules(struct wishes *wishes)
{
    struct cms_error err;

    if (triggers_choose(&wishes->triggers, wishes->rules, &err) < 0)
        return command_fail("%s", err.text);
    return trigger_check_quietly(wishes->rules);
}

static int bring_up(struct wishes *wishes, struct span inventory)
{
    struct stack stack;
    struct cms_error err;

    if (stack_create(&stack, wishes->dir, &err) < 0 || settle_files(&stack, wishes, &err) < 0)
        return command_fail("%s", err.text);
    int started = daemons_start(&stack, &wishes->mirrors);
    if (started < 0)
        return EXIT_TROUBLE;
    /* First, so that the rules know the nodes from their first record on. */
    int status = wishes->inventory ? import_inventory(&stack, wishes->inventory, inventory) : EXIT_DONE;
    int triggers_started = start_triggers(&stack, wishes);
    int agent_started = triggers_started < 0 ? -1 : start_agent(&stack);
    if (agent_started < 0)
        return EXIT_TROUBLE;
    describe(&stack, wishes, started + triggers_started + agent_started);
    return status;
}

int command_up(int argc, char **argv)
{
    struct wishes wishes = { 0 };
    struct buffer inventory = { 0 };

    for (int code; (code = command_next_option(argc, argv, &syntax)) != -1;)
        take_option(&wishes, code);
    if (optind < argc)
        return command_misuse("unexpected argument '%s'", argv[optind]);
    if (has_duplicate(&wishes.ports))
        return command_misuse("syslog, RELP and HTTP need different ports");
    fill_standard_descriptors();
    /* First, since their paths count from the user's folder, and a bad file should start nothing. */
    int status = wishes.inventory ? node_import_read(wishes.inventory, &inventory) : EXIT_DONE;
    if (status == EXIT_DONE && wishes.rules)
        status = choose_rules(&wishes);
    if (status == EXIT_DONE)
        status = bring_up(&wishes, buffer_span(&inventory));
    buffer_release(&inventory);
    buffer_release(&wishes.triggers.rules);
    return status;
}
