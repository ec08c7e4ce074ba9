/* trigger.c - cms trigger: finds the subcommand and runs it. */
#include "cli/trigger/trigger.h"

#include "cli/command.h"

static const struct subcommand commands[] = {
    { "check", command_trigger_check },   { "test", command_trigger_test },
    { "list", command_trigger_list },     { "history", command_trigger_history },
    { "reload", command_trigger_reload }, { "mute", command_trigger_mute },
    { "unmute", command_trigger_unmute }, { 0 },
};

static const char help[] = "Usage: cms trigger COMMAND [OPTION]...\n"
                           "Try rules, and see and steer those that are in force.\n\n"
                           "  check FILE      find mistakes, and run the rules' own examples\n"
                           "  test FILE       show what would have fired; runs nothing\n"
                           "  list            the rules in force, and how often each has fired\n"
                           "  history [NAME]  firings, and what came of their actions\n"
                           "  reload          read the rule files again\n"
                           "  mute NAME       keep a rule from firing for a time\n"
                           "  unmute NAME     end that early\n\n"
                           "cms trigger COMMAND --help has a command's options.\n\n"
                           "Example:\n"
                           "  cms trigger test gpu.conf --since 30d\n";

int command_trigger(int argc, char **argv)
{
    return command_run_subcommand(argc, argv, help, commands);
}
