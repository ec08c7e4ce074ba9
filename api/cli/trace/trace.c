/* trace.c - cms trace: finds the subcommand and runs it. Those that read traces are the program cms-trace. */
#include "cli/command.h"
#include "cli/trace/steer.h"
#include "common/find_program.h"

#include <stdlib.h>
#include <unistd.h>

static int become_trace_program(int argc, char **argv)
{
    char program[PATH_MAX];
    struct cms_error err;
    size_t count = 0;

    if (process_find_program("cms-trace", program, &err) < 0)
        return command_fail("%s", err.text);
    const char **passed = calloc((size_t)argc + 4, sizeof(*passed));
    if (!passed)
        return command_fail("out of memory");
    passed[count++] = program;
    if (command_config()) {
        passed[count++] = "--config";
        passed[count++] = command_config();
    }
    for (int i = 0; i < argc; i++)
        passed[count++] = argv[i];
    execv(program, (char *const *)passed);
    int status = command_fail("cannot run %s: %m", program);
    free(passed);
    return status;
}

static const struct subcommand commands[] = {
    { "summarize", become_trace_program },
    { "path", become_trace_program },
    { "start", command_trace_steer },
    { "stop", command_trace_steer },
    { "snapshot", command_trace_steer },
    { "status", command_trace_steer },
    { 0 },
};

static const char help[] = "Usage: cms trace COMMAND [OPTION]...\n"
                           "Find out from the events of the kernel and of programs why a job is slow.\n\n"
                           "  summarize TRACE  CPU time, latencies, system calls, interrupts and disk I/O\n"
                           "  path TRACE...    what held a thread up, also across hosts\n"
                           "  start            trace nodes from one moment on, or switch more events on\n"
                           "  stop             stop that, or switch some events off\n"
                           "  snapshot         write out the nodes' flight recorders\n"
                           "  status           what the nodes are tracing\n"
                           "\ncms trace COMMAND --help has a command's options.\n\n"
                           "Example:\n"
                           "  cms trace summarize ~/lttng-traces/slow-job\n";

int command_trace(int argc, char **argv)
{
    return command_run_subcommand(argc, argv, help, commands);
}
