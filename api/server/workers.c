#include "server/workers.h"

#include "common/clock.h"
#include "server/memory.h"

#include <utlist.h>

#define IDLE_LIMIT (30 * USEC_PER_SEC)
enum {
    STACK_SIZE = 2 << 20
};

struct worker {
    struct workers *pool;
    pthread_cond_t wake;
    void (*job)(void *argument); /* NULL while it is idle */
    void *argument;
    struct worker *prev, *next;
};

struct workers {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct worker *idle; /* the latest first, so that those left over from a burst stay unused and end */
    size_t threads, running, max_threads;
    bool closing;
    bool has_ended;
    pthread_t ended; /* each thread that ends joins the one that ended before it */
};

struct workers *workers_create(size_t max_threads)
{
    struct workers *pool = memory_alloc(1, sizeof(*pool));

    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    pool->max_threads = max_threads;
    return pool;
}

/* Called with the lock held. */
static bool await_job(struct worker *worker)
{
    struct workers *pool = worker->pool;
    int64_t deadline = clock_steady() + IDLE_LIMIT;

    worker->job = NULL;
    DL_PREPEND(pool->idle, worker);
    if (--pool->running == 0)
        pthread_cond_broadcast(&pool->changed);
    while (!worker->job && !pool->closing && clock_wait(&worker->wake, &pool->lock, deadline) == 0)
        continue;
    if (!worker->job)
        DL_DELETE(pool->idle, worker);
    return worker->job;
}

/* Called with the lock held, and releases it. */
static void retire(struct worker *worker)
{
    struct workers *pool = worker->pool;
    bool has_previous = pool->has_ended;
    pthread_t previous = pool->ended;

    pool->has_ended = true;
    pool->ended = pthread_self();
    pool->threads--;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_destroy(&worker->wake);
    free(worker);
    if (has_previous)
        pthread_join(previous, NULL);
}

static void *work(void *argument)
{
    struct worker *worker = argument;

    pthread_setname_np(pthread_self(), "worker");
    for (;;) {
        worker->job(worker->argument);
        pthread_mutex_lock(&worker->pool->lock);
        if (!await_job(worker))
            break;
        pthread_mutex_unlock(&worker->pool->lock);
    }
    retire(worker);
    return NULL;
}

static bool start_worker(struct workers *pool, void (*job)(void *argument), void *argument)
{
    struct worker *worker = memory_alloc(1, sizeof(*worker));
    pthread_attr_t attributes;
    pthread_t thread;

    *worker = (struct worker){ .pool = pool, .job = job, .argument = argument };
    pthread_cond_init(&worker->wake, NULL);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    bool started = pthread_create(&thread, &attributes, work, worker) == 0;
    pthread_attr_destroy(&attributes);
    if (started)
        pool->threads++;
    else
        free(worker);
    return started;
}

bool workers_run(struct workers *pool, void (*job)(void *argument), void *argument)
{
    pthread_mutex_lock(&pool->lock);
    struct worker *worker = pool->idle;
    if (worker) {
        DL_DELETE(pool->idle, worker);
        worker->job = job;
        worker->argument = argument;
        pthread_cond_signal(&worker->wake);
    }
    bool taken = worker || (pool->threads < pool->max_threads && start_worker(pool, job, argument));
    pool->running += taken;
    pthread_mutex_unlock(&pool->lock);
    return taken;
}

bool workers_wait(struct workers *pool, int64_t deadline)
{
    pthread_mutex_lock(&pool->lock);
    while (pool->running && clock_wait(&pool->changed, &pool->lock, deadline) == 0)
        continue;
    bool quiet = !pool->running;
    pthread_mutex_unlock(&pool->lock);
    return quiet;
}

void workers_destroy(struct workers *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    for (struct worker *worker = pool->idle; worker; worker = worker->next)
        pthread_cond_signal(&worker->wake);
    while (pool->threads)
        pthread_cond_wait(&pool->changed, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    if (pool->has_ended)
        pthread_join(pool->ended, NULL);
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
