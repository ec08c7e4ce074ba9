/* try.c - cms trigger check and test. The daemon's program does the work, so that a rule is tried by the very
 * code that will run it. */
#include "cli/command.h"
#include "cli/stack/process.h"
#include "cli/trigger/trigger.h"
#include "common/buffer.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct command_syntax check_syntax = {
    .help = "Usage: cms trigger check FILE...\n"
            "Find mistakes in rule files, or folders of them, and run the rules' own examples.\n"
            "It needs no daemon. The exit status is 0 if all is well, and else 2.\n\n"
            "Example:\n"
            "  cms trigger check /etc/cms/rules && cms trigger reload\n",
};

static const struct option test_options[] = {
    { "since", required_argument, NULL, OPTION_FIRST },
    { "until", required_argument, NULL, OPTION_FIRST + 1 },
    { "json", no_argument, NULL, OPTION_FIRST + 2 },
    { "input", required_argument, NULL, OPTION_FIRST + 3 },
    { "format", required_argument, NULL, OPTION_FIRST + 4 },
    { "year", required_argument, NULL, OPTION_FIRST + 5 },
    { "tz", required_argument, NULL, OPTION_FIRST + 6 },
    { "host", required_argument, NULL, 'w' },
    { 0 },
};

static const struct command_syntax test_syntax = {
    .help = "Usage: cms trigger test [OPTION]... FILE...\n"
            "Show what the rules would have done over the stored log. Nothing is run or changed.\n"
            "The exit status is 0 if anything fired, 1 if not, and 2 on an error.\n\n"
            "      --since TIME     from 2026-12-24, 13:05, today or an age: 30d\n"
            "      --until TIME     and before this\n"
            "      --json           the records that the firings would have been\n"
            "      --input LOGFILE  over this file instead, taken as trusted; needs no daemon\n"
            "      --format F, --year Y, --tz ZONE, -w HOST\n"
            "                       read that file as cms import would\n\n"
            "Example:\n"
            "  cms trigger test gpu.conf --since 30d\n",
    .options = test_options,
    .once = "since until input format year tz host",
};

/* argv[0] is filled in. Returns only if it fails. */
static int become_daemon_program(const char **argv)
{
    char program[PATH_MAX];
    struct cms_error err;

    if (process_find_program(TRIGGER_PROGRAM, program, &err) < 0)
        return command_fail("%s", err.text);
    argv[0] = program;
    signal(SIGPIPE, SIG_DFL);
    execv(program, (char *const *)argv);
    int status = command_fail("cannot run %s: %m", program);
    argv[0] = NULL;
    return status;
}

/* The options are read here too, for our own --help, --config and words about a bad one. */
static int pass_on(int argc, char **argv, const struct command_syntax *syntax, const char *mode)
{
    const char **passed = calloc((size_t)argc + 5, sizeof(*passed));
    size_t count = 1;

    if (!passed)
        return command_fail("out of memory");
    for (int code; (code = command_next_option(argc, argv, syntax)) != -1;)
        if (code == 'w')
            command_host();
    passed[count++] = mode;
    if (command_config()) {
        passed[count++] = "--config";
        passed[count++] = command_config();
    }
    for (int i = 1; i < argc; i++)
        passed[count++] = argv[i];
    int status = optind < argc ? become_daemon_program(passed) : command_misuse("name a rule file");
    free(passed);
    return status;
}

int command_trigger_check(int argc, char **argv)
{
    return pass_on(argc, argv, &check_syntax, "--check-rules");
}

int command_trigger_test(int argc, char **argv)
{
    return pass_on(argc, argv, &test_syntax, "--test");
}

int trigger_check_quietly(const char *path)
{
    pid_t child = fork();
    int status;

    if (child == 0) {
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
        _exit(become_daemon_program((const char *[]){ NULL, "--check-rules", path, NULL }));
    }
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return command_fail("cannot check %s: %m", path);
    return status == 0 ? EXIT_DONE : EXIT_TROUBLE;
}
