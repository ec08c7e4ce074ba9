/* scan_run.c - spreads a pass's blocks over worker threads, and delivers their results in order. */
#include "logmgr/query/scan_private.h"

#include "common/clock.h"
#include "server/memory.h"
#include "server/thread.h"

#include <errno.h>
#include <sys/param.h>

#define CANCEL_POLL (50 * USEC_PER_MSEC)

struct slot {
    struct buffer result;
    bool is_done;
};

struct run {
    struct scan *scan;
    const struct scan_pass *pass;
    const struct block_info **plan;
    size_t count;
    size_t max_ahead; /* results that may wait for delivery, which bounds their memory */

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t done, room;
    struct slot *slots;
    size_t claimed, finished, delivered, waiting;
    unsigned started_workers;
    bool is_over, has_failed;
    int failure_errno;
    struct cms_error failure;
};

static void fail_locked(struct run *run, const struct cms_error *err)
{
    if (!run->has_failed && !run->is_over) {
        run->has_failed = true;
        run->failure = *err;
        run->failure_errno = errno;
    }
    run->is_over = true;
}

static bool claim_locked(struct run *run, size_t *index)
{
    while (!run->is_over && run->claimed < run->count && run->waiting >= run->max_ahead)
        pthread_cond_wait(&run->room, &run->lock);
    *index = run->claimed;
    if (run->is_over || run->claimed == run->count)
        return false;
    run->claimed++;
    return true;
}

static void *run_worker(void *context)
{
    struct run *run = context;
    struct cms_error err;
    size_t index;

    thread_lower_priority();
    pthread_mutex_lock(&run->lock);
    unsigned worker = run->started_workers++;
    while (claim_locked(run, &index)) {
        struct slot *slot = &run->slots[index];
        pthread_mutex_unlock(&run->lock);
        int result = scan_visit(run->scan, run->pass, worker, run->plan[index], &slot->result, &err);
        pthread_mutex_lock(&run->lock);
        if (result < 0)
            fail_locked(run, &err);
        slot->is_done = true;
        run->finished++;
        run->waiting += buffer_len(&slot->result) > 0;
        /* Blocks without a result are many and quick: waking the caller for each would cost more. */
        if (run->waiting || run->is_over || run->finished == run->count || run->pass->newest_first)
            pthread_cond_signal(&run->done);
    }
    pthread_mutex_unlock(&run->lock);
    return NULL;
}

static void deliver_locked(struct run *run)
{
    struct buffer *result = &run->slots[run->delivered++].result;
    const struct block_info *next = run->delivered < run->count ? run->plan[run->delivered] : NULL;
    bool was_waiting = buffer_len(result) > 0;
    struct cms_error err;

    pthread_mutex_unlock(&run->lock);
    int outcome = run->pass->deliver ? run->pass->deliver(run->pass->context, result, next, &err) : 0;
    int saved_errno = errno;
    buffer_release(result);
    pthread_mutex_lock(&run->lock);
    errno = saved_errno;
    if (outcome < 0)
        fail_locked(run, &err);
    run->is_over |= outcome > 0;
    run->waiting -= was_waiting;
    if (was_waiting)
        pthread_cond_broadcast(&run->room);
}

static void deliver_all(struct run *run)
{
    struct cancel cancel = scan_get_setup(run->scan)->cancel;
    struct cms_error err;

    pthread_mutex_lock(&run->lock);
    while (!run->is_over && run->delivered < run->count) {
        if (cancel.is_set(cancel.context)) {
            scan_interrupt(run->scan);
            cms_error_set(&err, ECANCELED, "interrupted");
            fail_locked(run, &err);
        } else if (run->slots[run->delivered].is_done) {
            deliver_locked(run);
        } else {
            clock_wait(&run->done, &run->lock, clock_steady() + CANCEL_POLL);
        }
    }
    run->is_over = true;
    pthread_cond_broadcast(&run->room);
    pthread_mutex_unlock(&run->lock);
}

int scan_run(struct scan *scan, const struct scan_pass *pass, struct cms_error *err)
{
    struct run run = { .scan = scan,
                       .pass = pass,
                       .max_ahead = pass->newest_first ? 1 : 2,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .done = PTHREAD_COND_INITIALIZER,
                       .room = PTHREAD_COND_INITIALIZER };

    run.plan = scan_plan(scan, pass, &run.count);
    run.slots = memory_alloc(run.count, sizeof(*run.slots));
    size_t thread_count = MIN(scan_get_setup(scan)->threads, run.count);
    pthread_t *threads = memory_alloc(thread_count, sizeof(*threads));
    for (size_t i = 0; i < thread_count; i++)
        threads[i] = thread_start("search", run_worker, &run);
    deliver_all(&run);
    for (size_t i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = run.delivered; i < run.count; i++)
        buffer_release(&run.slots[i].result);
    free(threads);
    free(run.slots);
    free(run.plan);
    return run.has_failed ? cms_error_set(err, run.failure_errno, "%s", run.failure.text) : 0;
}
