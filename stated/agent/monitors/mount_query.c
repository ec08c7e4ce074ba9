#include "stated/agent/monitors/mount_query.h"

#include "common/clock.h"
#include "server/memory.h"

#include <errno.h>
#include <unistd.h>

#include <utlist.h>

struct mount_query {
    struct mount_query *next;
    char *path;
    int64_t deadline;
    int users, outcome;
    struct statvfs result;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t returned = PTHREAD_COND_INITIALIZER;
static struct mount_query *running;

/* Under the lock. */
static void let_go(struct mount_query *query)
{
    if (--query->users)
        return;
    free(query->path);
    free(query);
}

static void *call(void *context)
{
    struct mount_query *query = context;
    int outcome = TEMP_FAILURE_RETRY(statvfs(query->path, &query->result)) < 0 ? errno : 0;

    pthread_mutex_lock(&lock);
    query->outcome = outcome;
    LL_DELETE(running, query);
    let_go(query);
    pthread_cond_broadcast(&returned);
    pthread_mutex_unlock(&lock);
    return NULL;
}

static struct mount_query *start_call(const char *path, int64_t deadline)
{
    struct mount_query *query = memory_alloc(1, sizeof(*query));
    pthread_t thread;

    *query = (struct mount_query){ .path = memory_copy_text(path), .deadline = deadline, .outcome = EAGAIN };
    if (pthread_create(&thread, NULL, call, query) == 0) {
        pthread_detach(thread);
        query->outcome = -1;
        query->users++;
        LL_PREPEND(running, query);
    }
    return query;
}

struct mount_query *mount_query_begin(const char *path, int64_t deadline)
{
    pthread_mutex_lock(&lock);
    struct mount_query *query = running;
    while (query && strcmp(query->path, path) != 0)
        query = query->next;
    if (!query)
        query = start_call(path, deadline);
    query->users++;
    pthread_mutex_unlock(&lock);
    return query;
}

int mount_query_end(struct mount_query *query, struct statvfs *result)
{
    pthread_mutex_lock(&lock);
    while (query->outcome < 0 && clock_wait(&returned, &lock, query->deadline) == 0)
        continue;
    int outcome = query->outcome;
    if (outcome == 0)
        *result = query->result;
    let_go(query);
    pthread_mutex_unlock(&lock);
    return outcome;
}
