#include "server/daemon_process.h"

#include "common/clock.h"
#include "common/endpoint.h"
#include "common/standard_streams.h"
#include "server/memory.h"
#include "server/report.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    NOTIFY_PATIENCE_SECONDS = 5
};

static char *notify_socket; /* NULL unless a service manager listens */

static sigset_t awaited_signals(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    return signals;
}

/* The programs that we run must not speak for us. */
static void take_notify_socket(void)
{
    const char *name = getenv("NOTIFY_SOCKET");

    if (name && *name)
        notify_socket = memory_copy_text(name);
    unsetenv("NOTIFY_SOCKET");
}

void process_prepare(void)
{
    sigset_t signals = awaited_signals();
    struct rlimit files;

    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* were it ignored, we could not learn how a child ended */
    standard_streams_reserve();
    take_notify_socket();
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

/* By the time, systemd tells this reload from an earlier one. */
static void notify_reloading(void)
{
    char state[64];

    snprintf(state, sizeof(state), "RELOADING=1\nMONOTONIC_USEC=%" PRId64, clock_steady());
    process_notify(state);
}

int process_await_signal(void)
{
    static int number;
    sigset_t signals = awaited_signals();

    if (number == SIGHUP)
        process_notify("READY=1");
    while ((number = sigwaitinfo(&signals, NULL)) < 0)
        continue;
    if (number == SIGHUP)
        notify_reloading();
    return number;
}

/* A name that starts with @ is in the abstract namespace. */
static int connect_to_supervisor(int fd, const char *name)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    size_t len = strnlen(name, sizeof(address.sun_path));

    if (*name != '@')
        return endpoint_connect_unix(fd, name);
    memcpy(address.sun_path + 1, name + 1, len - 1);
    return connect(fd, (const struct sockaddr *)&address, offsetof(struct sockaddr_un, sun_path) + len);
}

/* It waits for room in the socket's queue, which can be full while a machine boots. */
void process_notify(const char *state)
{
    const struct timeval patience = { .tv_sec = NOTIFY_PATIENCE_SECONDS };

    if (!notify_socket)
        return;
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) < 0 ||
        connect_to_supervisor(fd, notify_socket) < 0 ||
        TEMP_FAILURE_RETRY(send(fd, state, strlen(state), 0)) < 0)
        report("cannot notify the service manager at %s: %s", notify_socket, strerror(errno));
    if (fd >= 0)
        close(fd);
}

int process_write_pid_file(const char *path, struct cms_error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0644);
    int failure = fd < 0 || dprintf(fd, "%d\n", getpid()) < 0 ? errno : 0;

    if (fd >= 0)
        close(fd);
    return failure ? cms_error_set(err, failure, "cannot write %.180s: %s", path, strerror(failure)) : 0;
}

void process_remove_pid_file(const char *path)
{
    char line[32];
    FILE *file = fopen(path, "re");

    if (!file)
        return;
    if (fgets(line, sizeof(line), file) && strtol(line, NULL, 10) == getpid())
        unlink(path);
    fclose(file);
}
