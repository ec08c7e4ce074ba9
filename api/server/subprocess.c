#include "server/subprocess.h"

#include "common/clock.h"
#include "common/take.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STREAMS = 3,
    READ_BYTES = 64 << 10,
    PIPE_BYTES_MAX = 1 << 20,
    LOOK_MS = 20,
    STREAM_LOOK_MS = 250, /* such a program runs for days, beside jobs */
    QUOTED_BYTES = 150
};

struct child {
    const struct subprocess *subprocess;
    struct subprocess_result *result;
    pid_t pid;
    struct pollfd outputs[2];
    int tether[2];
};

static void close_descriptor(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* The input is a file in memory, so a program that does not read it can neither block us nor raise SIGPIPE.
 */
static int open_input(struct span input)
{
    int fd = memfd_create("input", MFD_CLOEXEC);

    for (size_t done = 0; fd >= 0 && done < input.len;) {
        ssize_t written = pwrite(fd, input.data + done, input.len - done, (off_t)done);
        if (written < 0)
            close_descriptor(&fd);
        done += (size_t)written;
    }
    return fd;
}

static int open_output(struct pollfd *ours)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    *ours = (struct pollfd){ .fd = ends[0], .events = POLLIN };
    return ends[1];
}

/* Returns an error number. */
static int spawn(struct child *child, const int streams[STREAMS])
{
    const struct subprocess *subprocess = child->subprocess;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    int errnum = 0;

    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; errnum == 0 && i < STREAMS; i++)
        errnum = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
#if __GLIBC_PREREQ(2, 34)
    if (errnum == 0) /* ours close on exec anyway, but a library's may not */
        errnum = posix_spawn_file_actions_addclosefrom_np(&actions, STREAMS);
#endif
    if (errnum == 0)
        errnum =
            posix_spawnp(&child->pid, subprocess->argv[0], &actions, &attributes, (char **)subprocess->argv,
                         subprocess->environment ? (char **)subprocess->environment : environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return errnum;
}

/* In the child of a threaded process, so it makes only system calls. Returns only if it fails. */
static void become_program(const struct subprocess *subprocess, const int streams[STREAMS])
{
    const struct account *user = subprocess->user;
    sigset_t none;

    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    /* Only its owner can open a pipe again, as a script does that writes to /dev/stderr. */
    for (int i = 0; i < STREAMS; i++)
        if (dup2(streams[i], i) < 0 || fchown(i, user->uid, user->gid) < 0)
            return;
#if __GLIBC_PREREQ(2, 34)
    close_range(STREAMS, ~0U, CLOSE_RANGE_CLOEXEC);
#endif
    if (setpgid(0, 0) == 0 && chdir("/") == 0 && setgroups((size_t)user->group_count, user->groups) == 0 &&
        setgid(user->gid) == 0 && setuid(user->uid) == 0)
        execve(subprocess->argv[0], (char **)subprocess->argv, (char **)subprocess->environment);
}

/* posix_spawn() cannot change the user. Returns an error number, which the child sends through a pipe. */
static int spawn_as_user(struct child *child, const int streams[STREAMS])
{
    int ends[2], errnum = 0;

    if (pipe2(ends, O_CLOEXEC) < 0)
        return errno;
    if ((child->pid = fork()) == 0) {
        become_program(child->subprocess, streams);
        errnum = errno;
        _exit(write(ends[1], &errnum, sizeof(errnum)) < 0 ? UINT8_MAX : EXIT_FAILURE);
    }
    if (child->pid < 0)
        errnum = errno;
    close(ends[1]);
    if (child->pid > 0 && TEMP_FAILURE_RETRY(read(ends[0], &errnum, sizeof(errnum))) > 0)
        TEMP_FAILURE_RETRY(waitpid(child->pid, NULL, 0));
    close(ends[0]);
    return errnum;
}

static int start(struct child *child)
{
    if (child->subprocess->dies_with_us && pipe2(child->tether, O_CLOEXEC) < 0)
        return errno;
    int streams[STREAMS] = { open_input(child->subprocess->input), -1, -1 };
    for (int i = 1; i < STREAMS && streams[i - 1] >= 0; i++)
        streams[i] = open_output(&child->outputs[i - 1]);
    int errnum =
        streams[STREAMS - 1] < 0 ? errno : (child->subprocess->user ? spawn_as_user : spawn)(child, streams);
    for (int i = 0; i < STREAMS; i++)
        close_descriptor(&streams[i]);
    return errnum;
}

/* When one end of a pipe is closed, Linux signals the owner of the other. Both ends are ours alone, so our
 * death kills the group, of which PR_SET_PDEATHSIG would reach only the leader. */
static void set_tether(const struct child *child, bool is_armed)
{
    for (size_t i = 0; i < ARRAY_SIZE(child->tether) && child->tether[i] >= 0; i++) {
        fcntl(child->tether[i], F_SETOWN, -child->pid);
        fcntl(child->tether[i], F_SETSIG, SIGKILL);
        fcntl(child->tether[i], F_SETFL, is_armed ? O_ASYNC : 0);
    }
}

/* Returns whether anything came. */
static bool read_outputs(struct child *child, int wait_ms)
{
    struct buffer *buffers[] = { &child->result->output, &child->result->errors };
    char bytes[READ_BYTES];

    bool has_come = poll(child->outputs, ARRAY_SIZE(child->outputs), wait_ms) > 0;
    for (size_t i = 0; has_come && i < ARRAY_SIZE(buffers); i++) {
        if (!child->outputs[i].revents)
            continue;
        ssize_t got = read(child->outputs[i].fd, bytes, sizeof(bytes));
        size_t room = child->subprocess->max_output - buffer_len(buffers[i]);
        if (got > 0)
            buffer_add(buffers[i], bytes, MIN((size_t)got, room));
        else if (got == 0 || errno != EINTR)
            close_descriptor(&child->outputs[i].fd);
        child->result->is_cut |= (got > 0 && (size_t)got > room) || buffers[i]->failed;
    }
    if (child->subprocess->take_output)
        child->subprocess->take_output(&child->result->output, child->subprocess->context);
    return has_come;
}

/* Returns 0 once it has ended by itself, or why it was killed. */
static int await_end(struct child *child, int *status)
{
    const struct subprocess *subprocess = child->subprocess;
    int64_t deadline = clock_steady() + subprocess->timeout;
    int look_ms = subprocess->take_output ? STREAM_LOOK_MS : LOOK_MS;

    while (waitpid(child->pid, status, WNOHANG) == 0) {
        bool is_cancelled = subprocess->cancelled && *subprocess->cancelled;
        if (is_cancelled || clock_steady() >= deadline) {
            kill(-child->pid, SIGKILL);
            kill(child->pid, SIGKILL); /* it may have left its group */
            while (waitpid(child->pid, status, 0) < 0 && errno == EINTR)
                continue;
            return is_cancelled ? ECANCELED : ETIMEDOUT;
        }
        read_outputs(child, child->outputs[0].fd < 0 && child->outputs[1].fd < 0 ? 1 : look_ms);
    }
    /* What it wrote last is in the pipes, but a process that it left behind may write for ever. */
    for (int i = 0; i <= PIPE_BYTES_MAX / READ_BYTES && read_outputs(child, 0); i++)
        continue;
    return 0;
}

static int explain(const char *program, const struct subprocess_result *result, int errnum,
                   struct cms_error *err)
{
    struct span errors = buffer_span(&result->errors), line = { "", 0 };
    const char *colon = take_line(&errors, &line) && line.len ? ": " : "";
    struct buffer quoted = { 0 };

    text_add_printable(&quoted, text_cut(line, QUOTED_BYTES));
    if (errnum)
        cms_error_set(err, errnum, "%s was killed, as %s", program,
                      errnum == ETIMEDOUT ? "it took too long" : "it is no longer needed");
    else if (result->signal)
        cms_error_set(err, ECHILD, "%s died of signal %d%s%s", program, result->signal, colon,
                      buffer_text(&quoted));
    else
        cms_error_set(err, ECHILD, "%s exited with %d%s%s", program, result->exit_code, colon,
                      buffer_text(&quoted));
    buffer_release(&quoted);
    return -1;
}

int subprocess_run(const struct subprocess *subprocess, struct subprocess_result *result,
                   struct cms_error *err)
{
    struct child child = { subprocess, result, 0, { { .fd = -1 }, { .fd = -1 } }, { -1, -1 } };
    int status = W_EXITCODE(UINT8_MAX, 0), start_error = start(&child);
    int errnum = 0;

    if (!start_error) {
        set_tether(&child, true);
        errnum = await_end(&child, &status);
        set_tether(&child, false);
    }
    for (size_t i = 0; i < ARRAY_SIZE(child.outputs); i++) {
        close_descriptor(&child.outputs[i].fd);
        close_descriptor(&child.tether[i]);
    }
    result->exit_code = !start_error && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    result->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (start_error)
        return cms_error_set(err, start_error, "cannot run %s: %s", subprocess->argv[0],
                             strerror(start_error));
    return errnum || result->exit_code ? explain(subprocess->argv[0], result, errnum, err) : 0;
}

void subprocess_result_release(struct subprocess_result *result)
{
    buffer_release(&result->output);
    buffer_release(&result->errors);
    *result = (struct subprocess_result){ 0 };
}
