/* down.c - cms down: stops a private stack. */
#include "cli/command.h"
#include "cli/stack/daemons.h"

#include <stdio.h>

static const struct option options[] = { { "dir", required_argument, NULL, OPTION_FIRST }, { 0 } };

static const struct command_syntax syntax = {
    .help = "Usage: cms down [--dir DIR]\n"
            "Stop the daemons and the MariaDB that cms up started. The data and settings stay.\n\n"
            "  --dir DIR   the stack's folder (default: that of --config or $CMS_CONFIG,\n"
            "              else ~/.local/state/cms)\n\n"
            "Example: cms down --dir /tmp/trial && rm -r /tmp/trial\n",
    .options = options,
};

int command_down(int argc, char **argv)
{
    struct stack stack;
    struct cms_error err;
    const char *dir = NULL;

    while (command_next_option(argc, argv, &syntax) != -1)
        dir = optarg;
    if (optind < argc)
        return command_misuse("unexpected argument '%s'", argv[optind]);
    if (stack_open(&stack, dir, &err) < 0)
        return command_fail("%s", err.text);
    int stopped = daemons_stop();
    if (stopped < 0)
        return EXIT_TROUBLE;
    printf("The stack in %s is %s.\n", stack.dir, stopped ? "down" : "already down");
    return EXIT_DONE;
}
