#include "common/clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static const char *offset_path;

static void find_offset_path(void)
{
    offset_path = secure_getenv("CMS_CLOCK_FILE");
}

static int64_t read_offset(void)
{
    char text[32] = "";
    int fd = open(offset_path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return 0;
    ssize_t len = read(fd, text, sizeof(text) - 1);
    close(fd);
    return len > 0 ? strtoll(text, NULL, 10) * USEC_PER_SEC : 0;
}

static int64_t read_clock(clockid_t id)
{
    struct timespec now;

    clock_gettime(id, &now);
    return now.tv_sec * USEC_PER_SEC + now.tv_nsec / 1000;
}

int64_t clock_now(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, find_offset_path);
    return read_clock(CLOCK_REALTIME) + (offset_path ? read_offset() : 0);
}

int64_t clock_steady(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int clock_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline)
{
    struct timespec until = { deadline / USEC_PER_SEC, deadline % USEC_PER_SEC * 1000 };

    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &until);
}
