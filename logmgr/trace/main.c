/* main.c - cms-trace: the one program that reads traces. cms trace and cms-agent run it. */
#include "cli/command.h"
#include "cli/session.h"
#include "logmgr/trace/commands.h"

#include <sys/resource.h>

static const struct subcommand commands[] = {
    { "summarize", trace_command_summarize },
    { "path", trace_command_path },
    { "chunks", trace_command_chunks },
    { "perf", trace_command_perf },
    { "apply", trace_command_apply },
    { "inspect", trace_command_inspect },
    { "record", trace_command_record },
    { "follow-apps", trace_command_follow_apps },
    { "follow-kernel", trace_command_follow_kernel },
    { "end-kernel", trace_command_end_kernel },
    { 0 },
};

static const char help[] = "Usage: cms-trace [--config FILE] COMMAND [OPTION]...\n"
                           "Read and reduce traces, for cms trace and cms-agent.\n\n"
                           "  summarize TRACE  CPU time, latencies, system calls, interrupts and disk I/O\n"
                           "  path TRACE...    what held a thread up, also across hosts\n"
                           "  chunks FOLDER    summarize a session's rotated chunks as they finish\n"
                           "  perf             summarize this machine's scheduler, without LTTng\n"
                           "\ncms-trace COMMAND --help has a command's options.\n\n"
                           "Example:\n"
                           "  cms-trace summarize ~/lttng-traces/slow-job\n";

/* A trace has a stream for each CPU and channel, and all are open at once. */
static void allow_many_files(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

int main(int argc, char **argv)
{
    allow_many_files();
    command_prepare_process();
    /* Messages name the command as users type it. */
    argv[0] = "trace";
    command_begin(argv[0]);
    return session_finish(command_run_subcommand(argc, argv, help, commands));
}
