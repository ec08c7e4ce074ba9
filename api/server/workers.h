/* workers.h - threads for jobs that may block for long. A job never waits for another: it gets an idle
 * thread or a new one. Threads that stay idle end. Thread-safe. */
#ifndef SERVER_WORKERS_H
#define SERVER_WORKERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct workers;

struct workers *workers_create(size_t max_threads);
/* Waits for the running jobs. NULL is fine. */
void workers_destroy(struct workers *pool);

/* Returns false, with the job not run, if no thread is to be had. */
bool workers_run(struct workers *pool, void (*job)(void *argument), void *argument);
/* Waits until no job runs, or clock_steady() reaches the deadline. Returns whether none runs. */
bool workers_wait(struct workers *pool, int64_t deadline);

#endif
