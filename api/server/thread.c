#include "server/thread.h"

#include "server/report.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    BACKGROUND_NICENESS = 5
};

pthread_t thread_start(const char *name, void *(*run)(void *context), void *context)
{
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, run, context);

    if (failure) {
        report("cannot start the %s thread: %s", name, strerror(failure));
        abort();
    }
    pthread_setname_np(thread, name);
    return thread;
}

void thread_lower_priority(void)
{
    /* On Linux a nice value belongs to one thread. */
    setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + BACKGROUND_NICENESS);
}
