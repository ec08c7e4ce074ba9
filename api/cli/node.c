/* node.c - cms node: finds the subcommand and runs it. */
#include "cli/node.h"

#include "cli/command.h"

#include <stdio.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
} commands[] = {
    { "show", command_node_show },     { "history", command_node_history }, { "watch", command_node_watch },
    { "set", command_node_set },       { "clear", command_node_clear },     { "note", command_node_note },
    { "import", command_node_import },
};

static const struct command_syntax syntax = {
    .help = "Usage: cms node COMMAND [OPTION]...\n"
            "Show or change what is known of nodes.\n\n"
            "  show NODESET       names, place, hardware, state and each source's opinion\n"
            "  history NODESET    changes of state and notes, oldest first\n"
            "  watch [NODESET]    the same, as they happen\n"
            "  set NODESET        give a state, a reason or attributes\n"
            "  clear NODESET      drop an opinion\n"
            "  note NODESET TEXT  add a note to the history\n"
            "  import FILE        add nodes to the inventory\n\n"
            "cms node COMMAND --help has a command's options.\n\n"
            "Example:\n"
            "  cms node set nid00017 --state drain --reason 'bad DIMM'\n",
    .in_order = 1,
};

int command_node(int argc, char **argv)
{
    char title[32];

    command_next_option(argc, argv, &syntax);
    if (optind == argc)
        return command_misuse("name a command: show, history, watch, set, clear, note or import");
    argc -= optind;
    argv += optind;
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
        if (strcmp(argv[0], commands[i].name) == 0) {
            snprintf(title, sizeof(title), "node %s", commands[i].name);
            command_begin(title);
            return commands[i].run(argc, argv);
        }
    }
    return command_misuse("unknown command '%s'", argv[0]);
}
