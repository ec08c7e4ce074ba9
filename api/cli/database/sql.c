/* sql.c - cms sql: the mariadb client on the configured database. */
#include "cli/command.h"
#include "cli/database/client.h"
#include "cli/output.h"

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

/* The client notices no failed write, and messages, which come from anyone on the cluster, must not steer the
 * terminal. So its rows go through our own output. */
static void copy_rows(FILE *rows, struct output *output, bool to_the_end)
{
    char *line = NULL;
    size_t size = 0;

    for (ssize_t len; (to_the_end || output_is_open(output)) && (len = getline(&line, &size, rows)) > 0;) {
        struct span row = span_make(line, len - (line[len - 1] == '\n'));
        if (output->terminal)
            output_add(output, COLOUR_NONE, row);
        else
            buffer_add_span(&output->text, row);
        output_end_line(output);
        if (output->terminal)
            output_flush(output);
    }
    free(line);
}

/* -1 after saying why. */
static pid_t start_client(const char *const *argv, int output_fd)
{
    pid_t pid = fork();

    if (pid < 0)
        command_warn("cannot start the client: %m");
    if (pid == 0)
        client_become(argv, output_fd);
    signal(SIGINT, SIG_IGN); /* Ctrl-C is for the client, which stops its query */
    return pid;
}

/* The client's own status for an error is 1, which for us would mean "nothing found". */
static int await_client(pid_t pid)
{
    int status;

    return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0 ? EXIT_DONE : EXIT_TROUBLE;
}

/* Once nobody takes the rows, a lone statement is ended. Of several, the later ones must still run. */
static int run_batch(const char *const *argv, bool is_lone)
{
    struct output output;
    int ends[2];
    FILE *rows = pipe2(ends, O_CLOEXEC) == 0 ? fdopen(ends[0], "r") : NULL;

    if (!rows)
        return command_fail("cannot make a pipe: %m");
    pid_t pid = start_client(argv, ends[1]);
    close(ends[1]);
    output_open(&output, OUTPUT_TEXT);
    copy_rows(rows, &output, !is_lone);
    bool is_ended = is_lone && !output_is_open(&output) && pid > 0 && kill(pid, SIGKILL) == 0;
    fclose(rows);
    int status = await_client(pid);
    return output_close(&output) < 0 ? EXIT_TROUBLE : is_ended ? EXIT_DONE : status;
}

static bool is_one_statement(const char *query)
{
    const char *end = strchrnul(query, ';');

    return !end[strspn(end, "; \t\r\n")];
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
    const char *const plain[] = { client.program, client.login, NULL };
    if (!query)
        return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) ? await_client(start_client(plain, -1))
                                                             : run_batch(plain, false);
    /* --quick streams the rows; --binary-mode turns off the client's own commands, such as \! for a shell. */
    return run_batch((const char *[]){ client.program, client.login, "--batch", "--skip-column-names",
                                       "--quick", "--binary-mode", "--execute", query, NULL },
                     is_one_statement(query));
}
