#include "cli/output.h"

#include "cli/command.h"
#include "cli/session.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FLUSH_SIZE = 64 << 10,
    COMMAND_NOT_FOUND = 127
};

static bool is_set(const char *name)
{
    const char *value = getenv(name);

    return value && *value;
}

void output_open(struct output *output, enum output_style style)
{
    bool dumb = span_is(span_of(getenv("TERM")), "dumb");

    *output =
        (struct output){ .fd = STDOUT_FILENO, .terminal = style != OUTPUT_DATA && isatty(STDOUT_FILENO) };
    output->coloured = output->terminal && !dumb && !is_set("NO_COLOR");
    if (output->terminal && style == OUTPUT_PAGED)
        output->wants_pager = getenv("PAGER") ? is_set("PAGER") : !dumb && is_set("TERM");
}

static bool spawn_pager(int input, pid_t *pid)
{
    const char *pager = getenv("PAGER");
    char *command = (char *)(pager ? pager : "command -v less >/dev/null && exec less; exec cat");
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t defaults;

    setenv("LESS", "FRX", 0); /* quit if it fits the screen, pass colours, and leave the text there */
    sigemptyset(&defaults);
    sigaddset(&defaults, SIGPIPE);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &defaults);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    int failure =
        posix_spawn(pid, "/bin/sh", &actions, &attributes, (char *[]){ "sh", "-c", command, NULL }, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure == 0;
}

/* At the first write, so that an empty answer or an error opens no pager. */
static void start_pager(struct output *output)
{
    int ends[2];

    output->wants_pager = false;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return;
    if (spawn_pager(ends[0], &output->pager))
        output->fd = ends[1];
    else
        close(ends[1]);
    close(ends[0]);
}

static int end_pager(struct output *output)
{
    int status = 0;

    close(output->fd);
    while (waitpid(output->pager, &status, 0) < 0 && errno == EINTR)
        continue;
    if (WIFEXITED(status) && WEXITSTATUS(status) == COMMAND_NOT_FOUND) {
        command_warn("cannot run $PAGER; set it to a pager, or to nothing");
        return -1;
    }
    return 0;
}

static void write_all(struct output *output, struct span rest)
{
    while (rest.len && output_is_open(output)) {
        ssize_t written = session_is_stopped() ? 0 : write(output->fd, rest.data, rest.len);
        if (written > 0)
            rest = span_after(rest, (size_t)written);
        else if (written == 0)
            output->errnum = EINTR;
        else if (errno == EAGAIN) /* someone else made the descriptor non-blocking */
            poll(&(struct pollfd){ .fd = output->fd, .events = POLLOUT }, 1, -1);
        else if (errno != EINTR)
            output->errnum = errno;
    }
}

bool output_flush(struct output *output)
{
    if (output->text.failed && output_is_open(output))
        output->errnum = ENOMEM;
    if (output->wants_pager && buffer_len(&output->text) && !session_is_stopped())
        start_pager(output);
    write_all(output, buffer_span(&output->text));
    buffer_clear(&output->text);
    return output_is_open(output);
}

void output_add(struct output *output, const char *colour, struct span bytes)
{
    bool paint = colour && output->coloured;

    if (paint)
        buffer_printf(&output->text, "\033[%sm", colour);
    text_add_printable(&output->text, bytes);
    if (paint)
        buffer_add_text(&output->text, "\033[m");
}

void output_end_line(struct output *output)
{
    buffer_add_char(&output->text, '\n');
    if (buffer_len(&output->text) >= FLUSH_SIZE && output->fd != OUTPUT_KEEP)
        output_flush(output);
}

void output_check_reader(struct output *output)
{
    struct pollfd reader = { .fd = output->fd };

    if (output_is_open(output) && poll(&reader, 1, 0) == 1 && reader.revents & (POLLERR | POLLHUP))
        output->errnum = EPIPE;
}

int output_close(struct output *output)
{
    output_flush(output);
    buffer_release(&output->text);
    if (output->fd != STDOUT_FILENO && end_pager(output) < 0)
        return -1;
    if (output_is_open(output) || output->errnum == EPIPE || output->errnum == EINTR)
        return 0;
    command_warn("standard output: %s", strerror(output->errnum));
    return -1;
}
