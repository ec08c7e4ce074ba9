/* sql.c - cms sql: the mariadb client on the configured database. */
#include "cli/command.h"
#include "cli/stack/process.h"
#include "cli/stack/sql_login.h"
#include "common/text.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LOGIN_SIZE = 64
};

static const struct option options[] = { { 0 } };

static const struct command_syntax syntax = {
    .help = "Usage: cms sql [QUERY]\n"
            "Open the mariadb client on the configured database. With QUERY, print its rows,\n"
            "separated by tabs and without a header.\n\n"
            "Example: cms sql 'SELECT host, SUM(count) FROM log GROUP BY host'\n",
    .options = options,
};

static _Noreturn void become_client(const char *const *argv, int output_fd)
{
    /* These would override or add to the configuration. */
    static const char *const variables[] = { "MYSQL_HOST", "MYSQL_PWD", "MYSQL_TCP_PORT", "MYSQL_UNIX_PORT" };

    for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
        unsetenv(variables[i]);
    signal(SIGPIPE, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (output_fd < 0 || dup2(output_fd, STDOUT_FILENO) >= 0)
        execv(argv[0], (char *const *)argv);
    _exit(command_fail("cannot run %s: %m", argv[0]));
}

/* Messages come from anyone on the cluster, and must not steer the terminal. */
static void copy_printable(int fd)
{
    FILE *rows = fdopen(fd, "r");
    struct buffer out = { 0 };
    char *line = NULL;
    size_t size = 0;

    for (ssize_t len; rows && (len = getline(&line, &size, rows)) > 0; buffer_clear(&out)) {
        text_add_printable(&out, span_make(line, len - (line[len - 1] == '\n')));
        puts(buffer_text(&out));
    }
    buffer_release(&out);
    free(line);
    if (rows)
        fclose(rows);
}

/* The client's own status for an error is 1, which for us would mean "nothing found". */
static int await_client(pid_t pid)
{
    int status;

    if (waitpid(pid, &status, 0) < 0)
        return command_fail("cannot wait for the client: %m");
    bool reader_left = WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE;
    return status == 0 || reader_left ? EXIT_DONE : EXIT_TROUBLE;
}

static int run_client(const char *const *argv, bool escape_output)
{
    int rows[2] = { -1, -1 };

    if (escape_output && pipe2(rows, O_CLOEXEC) < 0)
        return command_fail("cannot make a pipe: %m");
    signal(SIGCHLD, SIG_DFL);
    pid_t pid = fork();
    if (pid < 0)
        return command_fail("cannot start the client: %m");
    if (pid == 0)
        become_client(argv, rows[1]);
    signal(SIGINT, SIG_IGN); /* Ctrl-C is for the client, which stops its query */
    if (escape_output) {
        close(rows[1]);
        copy_printable(rows[0]);
    }
    return await_client(pid);
}

/* It names a table, since a Galera node that is cut off answers other queries. */
static bool host_works(const char *program, const char *login)
{
    const char *argv[] = { program, login, "--execute", "SELECT 1 FROM schema_migration LIMIT 0", NULL };
    int status = 1;

    signal(SIGCHLD, SIG_DFL);
    pid_t pid = fork();
    if (pid == 0) {
        int nowhere = open("/dev/null", O_WRONLY);
        dup2(nowhere, STDERR_FILENO);
        become_client(argv, nowhere);
    }
    return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0;
}

/* Sets the client's option for the first host that works, or else for the last, whose error it then shows. */
static int choose_host(const char *program, char login[LOGIN_SIZE], struct cms_error *err)
{
    for (size_t index = 0;; index++) {
        bool is_last;
        int fd = sql_login_open(command_config(), index, &is_last, err);
        if (fd < 0)
            return -1;
        snprintf(login, LOGIN_SIZE, "--defaults-file=/proc/self/fd/%d", fd);
        if (is_last || host_works(program, login))
            return 0;
        close(fd);
    }
}

int command_sql(int argc, char **argv)
{
    char program[PATH_MAX], login[LOGIN_SIZE];
    struct cms_error err;

    while (command_next_option(argc, argv, &syntax) != -1)
        continue;
    if (argc - optind > 1)
        return command_misuse("the query must be one argument: put it in quotes");
    const char *query = argv[optind];
    if (query && !*query)
        return command_misuse("the query is empty");
    if (process_find_program("mariadb", program, &err) < 0 || choose_host(program, login, &err) < 0)
        return command_fail("%s", err.text);
    if (!query)
        return run_client((const char *[]){ program, login, NULL }, false);
    /* --quick streams the rows; --binary-mode turns off the client's own commands, such as \! for a shell. */
    return run_client((const char *[]){ program, login, "--batch", "--skip-column-names", "--quick",
                                        "--binary-mode", "--execute", query, NULL },
                      isatty(STDOUT_FILENO));
}
