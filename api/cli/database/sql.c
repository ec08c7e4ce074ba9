/* sql.c - cms sql: the mariadb client on the configured database. */
#include "cli/command.h"
#include "cli/database/client.h"
#include "common/text.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct option options[] = { { 0 } };

static const struct command_syntax syntax = {
    .help = "Usage: cms sql [QUERY]\n"
            "Open the mariadb client on the configured database. With QUERY, print its rows,\n"
            "separated by tabs and without a header.\n\n"
            "Example: cms sql 'SELECT host, SUM(count) FROM log GROUP BY host'\n",
    .options = options,
};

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
        client_become(argv, rows[1]);
    signal(SIGINT, SIG_IGN); /* Ctrl-C is for the client, which stops its query */
    if (escape_output) {
        close(rows[1]);
        copy_printable(rows[0]);
    }
    return await_client(pid);
}

static int open_as_daemons(struct client *client, struct cms_error *err)
{
    struct database_settings settings;
    struct config_file *file = login_read_settings(&settings, err);
    char *password = NULL;
    int result = -1;

    if (file && (!settings.password_file || (password = config_read_secret(settings.password_file, err))))
        result = client_open(client, &settings, password, "SELECT 1 FROM schema_migration LIMIT 0", err);
    free(password);
    config_file_destroy(file);
    return result;
}

int command_sql(int argc, char **argv)
{
    struct client client;
    struct cms_error err;

    while (command_next_option(argc, argv, &syntax) != -1)
        continue;
    if (argc - optind > 1)
        return command_misuse("the query must be one argument: put it in quotes");
    const char *query = argv[optind];
    if (query && !*query)
        return command_misuse("the query is empty");
    if (open_as_daemons(&client, &err) < 0)
        return command_fail("%s", err.text);
    if (!query)
        return run_client((const char *[]){ client.program, client.login, NULL }, false);
    /* --quick streams the rows; --binary-mode turns off the client's own commands, such as \! for a shell. */
    return run_client((const char *[]){ client.program, client.login, "--batch", "--skip-column-names",
                                        "--quick", "--binary-mode", "--execute", query, NULL },
                      isatty(STDOUT_FILENO));
}
