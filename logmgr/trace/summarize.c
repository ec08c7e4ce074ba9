/* summarize.c - cms trace summarize. */
#include "cli/command.h"
#include "logmgr/trace/commands.h"
#include "logmgr/trace/reader.h"

#include <stdio.h>

static const struct command_syntax syntax = {
    .help = "Usage: cms trace summarize TRACE\n"
            "Count the events of an LTTng kernel trace.\n\n"
            "Example:\n"
            "  cms trace summarize ~/lttng-traces/slow-job\n",
};

static int count_event(const struct trace_event *event, void *count, struct cms_error *err)
{
    (void)err;
    *(size_t *)count += event->kind != TRACE_LOST;
    return 0;
}

int trace_command_summarize(int argc, char **argv)
{
    struct trace_info info;
    struct cms_error err;
    size_t count = 0;

    command_next_option(argc, argv, &syntax);
    if (argc - optind != 1)
        return command_misuse("name one trace");
    if (trace_read(argv[optind], &info, count_event, &count, &err) < 0)
        return command_fail("%s", err.text);
    printf("%zu events\n", count);
    return EXIT_DONE;
}
