#include "cli/stack/launch.h"

#include "cli/command.h"
#include "cli/node.h"
#include "cli/secret.h"
#include "cli/stack/agent.h"
#include "cli/stack/daemons.h"
#include "cli/stack/mariadb.h"

#include <stdio.h>
#include <unistd.h>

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
    "    { name = \"stack\"; file = \"" STACK_TOKEN "\"; role = \"admin\"; },\n" \
    "    { name = \"page\"; file = \"" STACK_READER_TOKEN "\"; role = \"reader\"; }\n" \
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

static int settle_token(const char *name, struct cms_error *err)
{
    char secret[SECRET_SIZE], line[SECRET_SIZE + 1];

    if (stack_has(name))
        return 0;
    if (secret_draw(secret, err) < 0)
        return -1;
    snprintf(line, sizeof(line), "%s\n", secret);
    return stack_write(name, span_of(line), 0600, err);
}

static int settle_files(const struct stack *stack, struct launch *wishes, struct cms_error *err)
{
    if (settle_token(STACK_TOKEN, err) < 0 || settle_token(STACK_READER_TOKEN, err) < 0)
        return -1;
    if ((stack_has(STACK_CONFIG) ? ports_reconcile : write_config)(stack, &wishes->ports, err) < 0)
        return -1;
    if (triggers_reconcile(stack, &wishes->triggers, err) < 0 ||
        (wishes->agent && stack_agent_configure(err) < 0))
        return -1;
    return mirrors_reconcile(stack, &wishes->mirrors, err);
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
static int start_triggers(const struct stack *stack, const struct launch *wishes)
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

int launch_stack(const struct stack *stack, struct launch *wishes)
{
    struct cms_error err;

    if (settle_files(stack, wishes, &err) < 0)
        return command_fail("%s", err.text);
    int started = daemons_start(stack, &wishes->mirrors);
    if (started < 0)
        return EXIT_TROUBLE;
    /* First, so that the rules know the nodes from their first record on. */
    int status =
        wishes->inventory ? import_inventory(stack, wishes->inventory, wishes->inventory_text) : EXIT_DONE;
    int triggers_started = start_triggers(stack, wishes);
    int agent_started = triggers_started < 0 ? -1 : start_agent(stack);
    if (agent_started < 0)
        return EXIT_TROUBLE;
    wishes->is_up = true;
    wishes->started = started + triggers_started + agent_started;
    return status;
}
