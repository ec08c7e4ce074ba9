/* waiter.h - waiting with a deadline, in a way that another thread or a signal handler can cancel.
 * Deadlines are on clock_steady(). */
#ifndef LIB_WAITER_H
#define LIB_WAITER_H

#include "common/error.h"

#include <poll.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NO_DEADLINE INT64_MAX

struct waiter {
    int fd;
    atomic_bool cancelled;
};

int waiter_open(struct waiter *waiter, struct cms_error *err);
void waiter_close(struct waiter *waiter);
void waiter_cancel(struct waiter *waiter);
/* Undoes that. No thread may cancel it meanwhile. */
void waiter_reset(struct waiter *waiter);

/* Returns when one of two descriptors is ready or the deadline passes, and may return sooner. fds may be
 * NULL, and an fd may be -1. Fails with ECANCELED once cancelled, which a NULL waiter never is. */
int waiter_wait(struct waiter *waiter, const struct pollfd fds[2], int64_t deadline, struct cms_error *err);

/* The same for any number. fds has room for one more. */
int waiter_wait_many(struct waiter *waiter, struct pollfd *fds, size_t count, int64_t deadline,
                     struct cms_error *err);

static inline int64_t deadline_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* The pause before the next retry, after one of pause microseconds (0 at first). */
int64_t waiter_back_off(int64_t pause);

#endif
