#include "lib/waiter.h"

#include "common/clock.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define FIRST_PAUSE (50 * USEC_PER_MSEC)
#define LONGEST_PAUSE USEC_PER_SEC

int waiter_open(struct waiter *waiter, struct cms_error *err)
{
    atomic_init(&waiter->cancelled, false);
    waiter->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return waiter->fd < 0 ? cms_error_set(err, errno, "cannot make an event descriptor: %m") : 0;
}

void waiter_close(struct waiter *waiter)
{
    if (waiter->fd >= 0)
        close(waiter->fd);
}

void waiter_cancel(struct waiter *waiter)
{
    int saved_errno = errno;

    atomic_store(&waiter->cancelled, true);
    eventfd_write(waiter->fd, 1);
    errno = saved_errno;
}

void waiter_reset(struct waiter *waiter)
{
    eventfd_t count;

    if (atomic_exchange(&waiter->cancelled, false))
        eventfd_read(waiter->fd, &count);
}

int waiter_wait_many(struct waiter *waiter, struct pollfd *fds, size_t count, int64_t deadline,
                     struct cms_error *err)
{
    int64_t now = clock_steady(), left = deadline > now ? deadline - now : 0;
    struct timespec timeout = { left / USEC_PER_SEC, left % USEC_PER_SEC * 1000 };

    fds[count] = (struct pollfd){ .fd = waiter ? waiter->fd : -1, .events = POLLIN };
    if (ppoll(fds, count + 1, deadline == NO_DEADLINE ? NULL : &timeout, NULL) < 0 && errno != EINTR)
        return cms_error_set(err, errno, "cannot wait: %m");
    if (waiter && atomic_load(&waiter->cancelled))
        return cms_error_set(err, ECANCELED, "cancelled");
    return 0;
}

int waiter_wait(struct waiter *waiter, const struct pollfd fds[2], int64_t deadline, struct cms_error *err)
{
    struct pollfd all[3];

    if (fds) {
        all[0] = fds[0];
        all[1] = fds[1];
    }
    return waiter_wait_many(waiter, all, fds ? 2 : 0, deadline, err);
}

int64_t waiter_back_off(int64_t pause)
{
    return pause == 0 ? FIRST_PAUSE : 2 * pause < LONGEST_PAUSE ? 2 * pause : LONGEST_PAUSE;
}
