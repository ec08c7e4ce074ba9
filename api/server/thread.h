/* thread.h - a daemon's threads. */
#ifndef SERVER_THREAD_H
#define SERVER_THREAD_H

#include <pthread.h>

/* The name, of at most 15 bytes, shows in top and perf. Ends the process if no thread can be had. */
pthread_t thread_start(const char *name, void *(*run)(void *context), void *context);

/* Makes the calling thread give way to ingest, for the rest of its life. */
void thread_lower_priority(void);

#endif
