/* main.c - the cms command: finds the subcommand and runs it. */
#include "cli/command.h"

#include "cli/session.h"
#include "common/buffer.h"

#include <stdio.h>

static const struct command {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
    { "search", "find, count or group stored records", command_search },
    { "tail", "follow new records", command_tail },
    { "log", "add a message, or the lines of standard input", command_log },
    { "import", "add log files as history", command_import },
    { "export", "write records as JSON lines that import reads back", command_export },
    { "nodes", "show what is down, why and since when", command_nodes },
    { "node", "show or change nodes, or import the inventory", command_node },
    { "jobs", "list jobs", command_jobs },
    { "job", "show how a job ended, and what its nodes logged", command_job },
    { "reservations", "list reservations", command_reservations },
    { "trigger", "try, list or mute rules, and show what they did", command_trigger },
    { "trace", "summarize kernel traces, and find what held a thread up", command_trace },
    { "token", "make, list or revoke tokens for access over TCP", command_token },
    { "status", "show the daemons' health, rates and sizes", command_status },
    { "compact", "merge all stored blocks now, and give back the space", command_compact },
    { "sql", "run the mariadb client on the database", command_sql },
    { "database", "prepare a MariaDB or MySQL server for the daemons", command_database },
    { "config", "write the configurations of the head, relays and nodes", command_configure },
    { "up", "start a private database and daemons", command_up },
    { "demo", "the same, with a simulated cluster in them", command_demo },
    { "down", "stop them", command_down },
};

static const struct option options[] = {
    { "version", no_argument, NULL, 'V' },
    { 0 },
};

static const char *describe(struct buffer *help)
{
    buffer_add_text(help,
                    "Usage: cms [--config FILE] COMMAND [OPTION]...\n"
                    "Search, follow and add to a cluster's logs, and keep track of its nodes and jobs.\n\n");
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
        buffer_printf(help, "  %-13s %s\n", commands[i].name, commands[i].summary);
    buffer_add_text(help,
                    "\n      --config FILE  instead of $CMS_CONFIG, the system's or your private stack's\n"
                    "  -h, --help         this text; cms COMMAND --help has a command's options\n"
                    "  -V, --version      the version\n\n"
                    "Exit status: 0 found or done, 1 nothing found, 2 error.\n\n"
                    "Example:\n"
                    "  cms search -p err --since 1h --by host\n");
    return buffer_text(help);
}

static int run(int argc, char **argv)
{
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
        if (strcmp(argv[0], commands[i].name) == 0) {
            command_begin(commands[i].name);
            return commands[i].run(argc, argv);
        }
    }
    return command_misuse("unknown command '%s'", argv[0]);
}

static int dispatch(int argc, char **argv, const char *help)
{
    const struct command_syntax syntax = { .help = help, .options = options, .in_order = 1 };

    if (command_next_option(argc, argv, &syntax) == 'V') {
        puts("cms " CMS_VERSION);
        return EXIT_DONE;
    }
    if (optind == argc) {
        fputs(help, stderr);
        return EXIT_TROUBLE;
    }
    if (strcmp(argv[optind], "help") != 0)
        return run(argc - optind, argv + optind);
    if (optind + 1 < argc)
        return run(2, (char *[]){ argv[optind + 1], "--help", NULL });
    fputs(help, stdout);
    return EXIT_DONE;
}

int main(int argc, char **argv)
{
    static struct buffer help;

    command_prepare_process();
    return session_finish(dispatch(argc, argv, describe(&help)));
}
