#include "cli/database/client.h"

#include "cli/command.h"
#include "common/database_refusal.h"
#include "common/find_program.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

_Noreturn void client_become(const char *const *argv, int output_fd)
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

/* The client also echoes a statement that fails, so only its last line is passed on. */
static int explain(struct buffer *output, struct cms_error *err)
{
    const char *text = buffer_text(output), *line = text;

    for (const char *at = text; (at = strchr(at, '\n')) && *++at;)
        if (*at != '\n')
            line = at;
    if (!*line || *line == '\n')
        line = "the mariadb client failed without a message";
    return cms_error_set(err, EIO, "%.*s", (int)strcspn(line, "\n"), line);
}

static int converse(const struct client *client, int input_fd, struct buffer *rows, struct cms_error *err)
{
    /* --binary-mode turns off the client's own commands. */
    const char *argv[] = { client->program,       client->login,   "--batch",
                           "--skip-column-names", "--binary-mode", NULL };
    int output[2], status = 1;
    char part[BUFSIZ];

    if (pipe2(output, O_CLOEXEC) < 0)
        return cms_error_set(err, errno, "cannot make a pipe: %m");
    pid_t pid = fork();
    if (pid == 0) {
        dup2(input_fd, STDIN_FILENO);
        dup2(output[1], STDERR_FILENO);
        client_become(argv, output[1]);
    }
    if (pid < 0)
        cms_error_set(err, errno, "cannot start the client: %m");
    close(output[1]);
    for (ssize_t len; (len = read(output[0], part, sizeof(part))) > 0;)
        buffer_add(rows, part, (size_t)len);
    close(output[0]);
    if (pid < 0)
        return -1;
    return waitpid(pid, &status, 0) == pid && status == 0 ? 0 : explain(rows, err);
}

int client_run(const struct client *client, const char *sql, struct buffer *rows, struct cms_error *err)
{
    struct buffer text = { 0 }, unwanted = { 0 };

    buffer_add_text(&text, sql);
    int fd = login_memory_file(&text, err);
    int result = fd < 0 ? -1 : converse(client, fd, rows ? rows : &unwanted, err);
    if (fd >= 0)
        close(fd);
    buffer_release(&text);
    buffer_release(&unwanted);
    return result;
}

/* An error without a line is the login's. 1047 is a Galera node that is joining or cut off, and 2013 one
 * that has just died. Any other is the probe's own, as for an account that may read only the views. */
static bool is_host_error(const char *text)
{
    return !strstr(text, ") at line ") || strstr(text, "ERROR 1047 ") || strstr(text, "ERROR 2013 ");
}

static bool is_absence(const char *text)
{
    return strstr(text, "ERROR 2002 ") || strstr(text, "ERROR 2005 ");
}

int client_open(struct client *client, const struct database_settings *settings, const char *password,
                const char *probe, struct cms_error *err)
{
    struct cms_error cause, told = { "" };

    if (process_find_program("mariadb", client->program, err) < 0)
        return -1;
    for (size_t host = 0; host == 0 || host < settings->host_count; host++) {
        int fd = login_open(settings, password, host, err);
        if (fd < 0)
            return -1;
        snprintf(client->login, sizeof(client->login), "--defaults-file=/proc/self/fd/%d", fd);
        if (!settings->host_count || client_run(client, probe, NULL, &cause) == 0 ||
            !is_host_error(cause.text))
            return 0;
        close(fd);
        database_refusal_explain(settings, &settings->hosts[host], &cause);
        /* A refusal tells more than an absence. */
        if (host == 0 || (is_absence(told.text) && !is_absence(cause.text)))
            told = cause;
    }
    return cms_error_set(err, strstr(told.text, "Access denied") ? EACCES : ENOTCONN, "%s%s", told.text,
                         settings->host_count > 1 ? "; no other host works either" : "");
}
