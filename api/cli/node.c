/* node.c - cms node: finds the subcommand and runs it. */
#include "cli/node.h"

#include "cli/command.h"

static const struct subcommand commands[] = {
    { "show", command_node_show },     { "history", command_node_history },
    { "watch", command_node_watch },   { "set", command_node_set },
    { "clear", command_node_clear },   { "note", command_node_note },
    { "run", command_node_run },       { "ping", command_node_ping },
    { "import", command_node_import }, { 0 },
};

static const char help[] = "Usage: cms node COMMAND [OPTION]...\n"
                           "Show or change what is known of nodes.\n\n"
                           "  show NODESET       names, place, hardware, state and each source's opinion\n"
                           "  history NODESET    changes of state and notes, oldest first\n"
                           "  watch [NODESET]    the same, as they happen\n"
                           "  set NODESET        give a state, a reason or attributes\n"
                           "  clear NODESET      drop an opinion\n"
                           "  note NODESET TEXT  add a note to the history\n"
                           "  run NODESET NAME   have the nodes' agents run one of their actions\n"
                           "  ping NODESET       see whether their agents answer\n"
                           "  import FILE        add nodes to the inventory\n\n"
                           "cms node COMMAND --help has a command's options.\n\n"
                           "Example:\n"
                           "  cms node set nid00017 --state drain --reason 'bad DIMM'\n";

int command_node(int argc, char **argv)
{
    return command_run_subcommand(argc, argv, help, commands);
}
