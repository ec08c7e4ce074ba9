#include "lib/sender.h"

#include "common/clock.h"
#include "lib/delivery.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>

#include <utlist.h>

/* How long a batch gathers records that nobody waits for. Each batch costs the manager a sync. */
#define LINGER (20 * USEC_PER_MSEC)

enum {
    BATCH_SIZE = 1 << 20
};

struct batch {
    struct buffer lines;
    uint64_t records;
    bool sealed; /* the thread is sending it, without the lock */
    struct batch *prev, *next;
};

struct sender {
    struct waiter waiter;
    struct delivery delivery; /* the thread's own */
    pthread_t thread;

    pthread_mutex_t lock; /* of all below; never held across I/O */
    pthread_cond_t work, progress;
    struct batch *batches; /* oldest first */
    size_t bytes;
    uint64_t added, settled, lost; /* records; the settled are safe or lost */
    unsigned waiting;
    bool started, stopping, gave_up;
    int loss_errno;
    struct cms_error loss, delay; /* why records were refused; why the last attempt failed */
};

struct sender *sender_create(struct service *service, struct cms_error *err)
{
    struct sender *sender = malloc(sizeof(*sender));

    if (!sender) {
        cms_error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    *sender = (struct sender){ .lock = PTHREAD_MUTEX_INITIALIZER,
                               .work = PTHREAD_COND_INITIALIZER,
                               .progress = PTHREAD_COND_INITIALIZER };
    if (waiter_open(&sender->waiter, err) < 0 ||
        delivery_init(&sender->delivery, service, &sender->waiter, err) < 0) {
        sender_destroy(sender);
        return NULL;
    }
    return sender;
}

static void drop_batch(struct sender *sender, struct batch *batch)
{
    DL_DELETE(sender->batches, batch);
    sender->bytes -= buffer_len(&batch->lines);
    buffer_release(&batch->lines);
    free(batch);
}

void sender_destroy(struct sender *sender)
{
    int saved_errno = errno;

    if (sender && sender->started) {
        if (!sender->gave_up)
            sender_flush(sender, NULL);
        pthread_mutex_lock(&sender->lock);
        sender->stopping = true;
        pthread_cond_signal(&sender->work);
        pthread_mutex_unlock(&sender->lock);
        waiter_cancel(&sender->waiter);
        pthread_join(sender->thread, NULL);
    }
    if (sender) {
        while (sender->batches)
            drop_batch(sender, sender->batches);
        delivery_release(&sender->delivery);
        waiter_close(&sender->waiter);
    }
    free(sender);
    errno = saved_errno;
}

/* Returns the batch to send next, sealed, or NULL when it is time to stop. */
static struct batch *await_batch(struct sender *sender)
{
    pthread_mutex_lock(&sender->lock);
    while (!sender->stopping && !sender->batches)
        pthread_cond_wait(&sender->work, &sender->lock);

    int64_t deadline = clock_steady() + LINGER;
    while (!sender->stopping && !sender->waiting && !sender->batches->next && !sender->batches->sealed &&
           clock_wait(&sender->work, &sender->lock, deadline) == 0)
        continue;
    struct batch *batch = sender->stopping ? NULL : sender->batches;
    if (batch)
        batch->sealed = true;
    pthread_mutex_unlock(&sender->lock);
    return batch;
}

static void settle(struct sender *sender, struct batch *batch, uint64_t lost, const struct cms_error *cause)
{
    int errnum = errno;

    pthread_mutex_lock(&sender->lock);
    if (lost) {
        sender->lost += lost;
        sender->loss = *cause;
        sender->loss_errno = errnum;
    }
    sender->delay.text[0] = '\0';
    sender->settled += batch->records;
    drop_batch(sender, batch);
    pthread_cond_broadcast(&sender->progress);
    pthread_mutex_unlock(&sender->lock);
}

static uint64_t count_rejected(struct cms_row *answer, struct cms_error *cause)
{
    const char *errors = cms_row_text(answer, "errors");

    cms_error_set(cause, EINVAL, "%s", errors ? errors : "no cause given");
    return (uint64_t)cms_row_number(answer, "rejected");
}

static void attempt(struct sender *sender, struct batch *batch)
{
    const struct exchange_request request = { .method = "POST",
                                              .path = "/v1/log",
                                              .body = buffer_span(&batch->lines) };
    struct cms_error cause;
    enum delivery_result result = delivery_try(&sender->delivery, &request, NO_DEADLINE, &cause);

    if (result == DELIVERY_TAKEN) {
        settle(sender, batch, count_rejected(&sender->delivery.answer, &cause), &cause);
    } else if (result == DELIVERY_REFUSED) {
        settle(sender, batch, batch->records, &cause);
    } else {
        pthread_mutex_lock(&sender->lock);
        sender->delay = cause;
        pthread_mutex_unlock(&sender->lock);
        delivery_pause(&sender->delivery, NO_DEADLINE);
    }
}

static void *run(void *sender)
{
    struct batch *batch;

    pthread_setname_np(pthread_self(), "cms-sender");
    while ((batch = await_batch(sender)))
        attempt(sender, batch);
    return NULL;
}

/* The thread inherits our mask, and must take none of the program's signals. */
static int start_thread(struct sender *sender, struct cms_error *err)
{
    sigset_t all, saved;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    errno = pthread_create(&sender->thread, NULL, run, sender);
    sender->started = errno == 0;
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return sender->started ? 0 : cms_error_set(err, errno, "cannot start the sending thread: %m");
}

static int fail_lost(const struct sender *sender, struct cms_error *err)
{
    return cms_error_set(err, sender->loss_errno, "%" PRIu64 " record%s refused: %s", sender->lost,
                         sender->lost == 1 ? " was" : "s were", sender->loss.text);
}

static const char *delay_cause(const struct sender *sender)
{
    return sender->delay.text[0] ? sender->delay.text : "the log manager has not answered yet";
}

/* Waits until the count of settled records reaches the goal. */
static int await_settled(struct sender *sender, uint64_t goal, struct cms_error *err)
{
    int64_t deadline = clock_steady() + sender->delivery.service->timeout;
    int cancel_state;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state); /* or it would end with our lock */
    sender->waiting++;
    pthread_cond_signal(&sender->work);
    while (sender->settled < goal && clock_wait(&sender->progress, &sender->lock, deadline) == 0)
        continue;
    sender->waiting--;
    pthread_setcancelstate(cancel_state, NULL);

    if (sender->settled >= goal)
        return sender->lost ? fail_lost(sender, err) : 0;
    uint64_t unsent = sender->added - sender->settled;
    sender->gave_up = true;
    return cms_error_set(err, ETIMEDOUT, "timed out with %" PRIu64 " record%s not yet safe: %s", unsent,
                         unsent == 1 ? "" : "s", delay_cause(sender));
}

static int make_room(struct sender *sender, size_t len, bool wait, struct cms_error *err)
{
    if (wait && sender->lost)
        return fail_lost(sender, err);
    while (sender->bytes + len > SENDER_BUFFER_MAX) {
        if (!wait)
            return cms_error_set(err, ENOBUFS,
                                 "the buffer is full (%d MiB), so the record was not logged: %s",
                                 SENDER_BUFFER_MAX >> 20, delay_cause(sender));
        if (await_settled(sender, sender->settled + 1, err) < 0)
            return -1;
    }
    return 0;
}

static int append(struct sender *sender, struct span line, struct cms_error *err)
{
    struct batch *batch = sender->batches ? sender->batches->prev : NULL;
    bool is_new = !sender->batches || batch->sealed || buffer_len(&batch->lines) + line.len > BATCH_SIZE;

    if (is_new)
        batch = calloc(1, sizeof(*batch));
    if (!batch || !buffer_reserve(&batch->lines, line.len)) {
        free(is_new ? batch : NULL);
        return cms_error_set(err, ENOMEM, "out of memory");
    }
    buffer_add_span(&batch->lines, line);
    batch->records++;
    if (is_new) {
        DL_APPEND(sender->batches, batch);
        pthread_cond_signal(&sender->work);
    }
    sender->bytes += line.len;
    sender->added++;
    sender->gave_up = false;
    return 0;
}

int sender_add(struct sender *sender, struct span line, bool wait, struct cms_error *err)
{
    if (line.len > SENDER_LINE_MAX)
        return cms_error_set(err, EMSGSIZE, "the record's names and fields take over %d MiB",
                             SENDER_LINE_MAX >> 20);
    pthread_mutex_lock(&sender->lock);
    bool failed = (!sender->started && start_thread(sender, err) < 0) ||
                  make_room(sender, line.len, wait, err) < 0 || append(sender, line, err) < 0;
    pthread_mutex_unlock(&sender->lock);
    return failed ? -1 : 0;
}

int sender_flush(struct sender *sender, struct cms_error *err)
{
    pthread_mutex_lock(&sender->lock);
    int result = await_settled(sender, sender->added, err);
    pthread_mutex_unlock(&sender->lock);
    return result;
}
