/* clock.h - the one source of the current time. Times are microseconds since 1970, UTC. */
#ifndef COMMON_CLOCK_H
#define COMMON_CLOCK_H

#include <pthread.h>
#include <stdint.h>

#define USEC_PER_MSEC INT64_C(1000)
#define USEC_PER_SEC INT64_C(1000000)
#define USEC_PER_DAY (86400 * USEC_PER_SEC)

/* The wall clock. If $CMS_CLOCK_FILE names a file, the seconds written there are added at every call:
 * tests cross midnight that way. */
int64_t clock_now(void);

/* For durations and deadlines; neither the administrator nor a test can step it. */
int64_t clock_steady(void);

/* Waits on a condition until clock_steady() reaches the deadline. Returns 0 or ETIMEDOUT. */
int clock_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline);

#endif
