#include "cli/stack/process.h"

#include "cli/command.h"
#include "cli/stack/stack.h"
#include "common/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STOP_SECONDS = 60,
    REAP_MSEC = 100,
    PAUSE_USEC = 5000,
    LINES_SHOWN = 5,
    LOCK_FD = STDERR_FILENO + 1,
};

struct file_name {
    char text[64];
};

static struct file_name file_name(const char *folder, const char *name, const char *extension)
{
    struct file_name path;
    snprintf(path.text, sizeof(path.text), "%s/%s.%s", folder, name, extension);
    return path;
}

void process_pause(void)
{
    usleep(PAUSE_USEC);
}

static void reset_signals(void)
{
    sigset_t none;

    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* A record lock survives exec, and the daemon's own children do not inherit it. Closing any descriptor of
 * the file would drop it, so it is taken only when one is left. */
static bool take_lock(const char *name)
{
    struct flock lock = { .l_type = F_WRLCK };

    closefrom(LOCK_FD);
    return open(file_name("run", name, "lock").text, O_RDWR | O_CREAT | O_NOFOLLOW, 0600) == LOCK_FD &&
           fcntl(LOCK_FD, F_SETLK, &lock) == 0;
}

static _Noreturn void become(const char *name, const char *const *argv, int input_fd, int log_fd)
{
    if (input_fd < 0)
        input_fd = open("/dev/null", O_RDONLY);
    reset_signals();
    if (setsid() >= 0 && dup2(input_fd, STDIN_FILENO) >= 0 && dup2(log_fd, STDOUT_FILENO) >= 0 &&
        dup2(log_fd, STDERR_FILENO) >= 0 && take_lock(name))
        execv(argv[0], (char *const *)argv);
    fprintf(stderr, "cannot run %s: %s\n", argv[0], strerror(errno));
    _exit(EXIT_TROUBLE);
}

int process_start(struct process *process, const char *const *argv, int input_fd, struct cms_error *err)
{
    struct file_name log = file_name("log", process->name, "log");
    int log_fd = open(log.text, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

    if (log_fd < 0)
        return cms_error_set(err, errno, "cannot open the stack's %s: %m", log.text);
    process->log_start = lseek(log_fd, 0, SEEK_END);
    process->pid = fork();
    if (process->pid == 0)
        become(process->name, argv, input_fd, log_fd);
    if (process->pid < 0)
        cms_error_set(err, errno, "cannot start %s: %m", process->name);
    close(log_fd);
    return process->pid < 0 ? -1 : 0;
}

int process_check(const struct process *process, bool wait, struct cms_error *err)
{
    int status;
    pid_t ended = waitpid(process->pid, &status, wait ? 0 : WNOHANG);

    if (ended <= 0)
        return ended == 0 ? 0 : cms_error_set(err, errno, "cannot wait for %s: %m", process->name);
    if (WIFSIGNALED(status))
        return cms_error_set(err, ECHILD, "%s was ended by a signal: %s", process->name,
                             strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) != 0)
        return cms_error_set(err, ECHILD, "%s failed with status %d", process->name, WEXITSTATUS(status));
    return 1;
}

/* Passes over the first skip lines that are worth showing, prints the others if asked, and counts all.
 * MariaDB surrounds the cause with notes. */
static int read_log(FILE *log, off_t start, int skip, bool print)
{
    char line[1024];
    int count = 0;

    fseeko(log, start, SEEK_SET);
    while (fgets(line, sizeof(line), log)) {
        line[strcspn(line, "\n")] = '\0';
        if (*line && !strstr(line, "[Note]") && ++count > skip && print)
            command_warn("  %s", line);
    }
    return count;
}

void process_show_log(const struct process *process, const char *stack_dir)
{
    struct file_name name = file_name("log", process->name, "log");
    FILE *log = fopen(name.text, "re");
    int count = log ? read_log(log, process->log_start, 0, false) : 0;

    if (count > 0) {
        command_warn("from %s/%s:", stack_dir, name.text);
        read_log(log, process->log_start, count - LINES_SHOWN, true);
    }
    if (log)
        fclose(log);
}

pid_t process_find(const char *name, struct cms_error *err)
{
    struct flock lock = { .l_type = F_WRLCK };
    int fd = open(file_name("run", name, "lock").text, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    pid_t pid = 0;

    if (fd < 0 && errno == ENOENT)
        return 0;
    if (fd < 0 || fcntl(fd, F_GETLK, &lock) < 0)
        pid = cms_error_set(err, errno, "cannot tell whether %s is running: %m", name);
    else if (lock.l_type != F_UNLCK && lock.l_pid <= 0)
        pid = cms_error_set(err, EPERM, "%s is running on another machine or in another container", name);
    else if (lock.l_type != F_UNLCK)
        pid = lock.l_pid;
    if (fd >= 0)
        close(fd);
    return pid;
}

bool process_is_us(const char *name)
{
    struct stat held, lock;

    return fstat(LOCK_FD, &held) == 0 && stat(file_name("run", name, "lock").text, &lock) == 0 &&
           held.st_dev == lock.st_dev && held.st_ino == lock.st_ino;
}

int process_publish(const char *name, pid_t pid, struct cms_error *err)
{
    char line[16];
    snprintf(line, sizeof(line), "%d\n", (int)pid);
    return stack_write(file_name("run", name, "pid").text, span_of(line), 0644, err);
}

static bool ends_within(const char *name, pid_t pid, int seconds)
{
    int64_t deadline = clock_steady() + seconds * USEC_PER_SEC;

    while (process_find(name, NULL) == pid) {
        if (clock_steady() > deadline)
            return false;
        process_pause();
    }
    /* The lock goes a moment before the pid does. A container's first process may never reap it. */
    deadline = clock_steady() + REAP_MSEC * USEC_PER_MSEC;
    while (waitpid(pid, NULL, WNOHANG) <= 0 && kill(pid, 0) == 0 && clock_steady() < deadline)
        process_pause();
    return true;
}

static int end(const char *name, pid_t pid, struct cms_error *err)
{
    if (kill(pid, SIGTERM) < 0 && errno != ESRCH)
        return cms_error_set(err, errno, "cannot stop %s (pid %d): %m", name, (int)pid);
    kill(pid, SIGCONT);
    if (ends_within(name, pid, STOP_SECONDS))
        return 0;
    command_warn("%s did not stop within %d seconds, so it is killed", name, STOP_SECONDS);
    kill(pid, SIGKILL);
    if (ends_within(name, pid, STOP_SECONDS))
        return 0;
    return cms_error_set(err, ETIMEDOUT, "%s (pid %d) does not end", name, (int)pid);
}

int process_stop(const char *name, struct cms_error *err)
{
    pid_t pid = process_find(name, err);

    if (pid < 0 || (pid > 0 && end(name, pid, err) < 0))
        return -1;
    unlink(file_name("run", name, "pid").text);
    return pid > 0;
}
