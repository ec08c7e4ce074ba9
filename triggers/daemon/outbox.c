#include "triggers/daemon/outbox.h"

#include "common/clock.h"
#include "common/record_json.h"
#include "common/take.h"
#include "lib/delivery.h"
#include "lib/handle.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/thread.h"

#include <stdio.h>

enum {
    BATCH_BYTES = 4 << 20,
    WAITING_BYTES_MAX = 64 << 20
};

struct batch {
    struct buffer lines;
    char client[DELIVERY_ID_SIZE];
    int64_t number;
};

struct outbox {
    void (*on_sent)(void *context);
    void *context;
    pthread_t thread;
    struct waiter waiter;
    /* A copy, whose choice of manager the followers do not move: only the same one knows a repeated batch. */
    struct service managers;
    struct delivery delivery;
    struct outage outage;
    /* New at each start: with a restored copy of the state, old numbers would pass for repeats. */
    char client[DELIVERY_ID_SIZE];

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct buffer waiting;
    struct batch sealed; /* does not change while it has lines */
    int64_t batches;
    bool may_send, stopping;
};

static bool send_sealed(struct outbox *outbox)
{
    struct exchange_request request = { "POST", "/v1/log", .body = buffer_span(&outbox->sealed.lines) };
    struct cms_error err;

    memcpy(outbox->delivery.client, outbox->sealed.client, DELIVERY_ID_SIZE);
    do {
        outbox->delivery.batch = (uint64_t)outbox->sealed.number;
        if (delivery_try(&outbox->delivery, &request, NO_DEADLINE, &err) == DELIVERY_TAKEN) {
            outage_end(&outbox->outage);
            return true;
        }
        if (!outbox->waiter.cancelled)
            outage_begin(&outbox->outage, err.text);
    } while (delivery_pause(&outbox->delivery, NO_DEADLINE) == 0 && !outbox->waiter.cancelled);
    return false;
}

static bool await_batch(struct outbox *outbox)
{
    pthread_mutex_lock(&outbox->lock);
    while (!outbox->may_send && !outbox->stopping)
        pthread_cond_wait(&outbox->changed, &outbox->lock);
    bool has_batch = !outbox->stopping;
    pthread_mutex_unlock(&outbox->lock);
    return has_batch;
}

static void *run(void *context)
{
    struct outbox *outbox = context;

    while (await_batch(outbox) && send_sealed(outbox)) {
        pthread_mutex_lock(&outbox->lock);
        buffer_clear(&outbox->sealed.lines);
        outbox->may_send = false;
        pthread_mutex_unlock(&outbox->lock);
        outbox->on_sent(outbox->context);
    }
    return NULL;
}

struct outbox *outbox_create(struct cms *cms, void (*on_sent)(void *context), void *context,
                             struct cms_error *err)
{
    struct outbox *outbox = memory_alloc(1, sizeof(*outbox));

    *outbox = (struct outbox){ .on_sent = on_sent,
                               .context = context,
                               .outage.subject = "logging",
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .changed = PTHREAD_COND_INITIALIZER };
    outbox->managers = cms->managers;
    if (delivery_init(&outbox->delivery, &outbox->managers, &outbox->waiter, err) < 0 ||
        waiter_open(&outbox->waiter, err) < 0) {
        free(outbox);
        return NULL;
    }
    memcpy(outbox->client, outbox->delivery.client, DELIVERY_ID_SIZE);
    outbox->thread = thread_start("outbox", run, outbox);
    return outbox;
}

void outbox_destroy(struct outbox *outbox)
{
    if (!outbox)
        return;
    pthread_mutex_lock(&outbox->lock);
    outbox->stopping = true;
    pthread_cond_signal(&outbox->changed);
    pthread_mutex_unlock(&outbox->lock);
    waiter_cancel(&outbox->waiter);
    pthread_join(outbox->thread, NULL);
    waiter_close(&outbox->waiter);
    delivery_release(&outbox->delivery);
    buffer_release(&outbox->waiting);
    buffer_release(&outbox->sealed.lines);
    free(outbox);
}

void outbox_add_line(struct outbox *outbox, struct span line)
{
    pthread_mutex_lock(&outbox->lock);
    bool has_room = buffer_len(&outbox->waiting) < WAITING_BYTES_MAX;
    if (has_room)
        buffer_add_span(&outbox->waiting, line);
    memory_require_buffer(&outbox->waiting);
    pthread_mutex_unlock(&outbox->lock);
    if (!has_room)
        report_limited("too many records wait for the manager; dropping one");
}

void outbox_add(struct outbox *outbox, const struct record *record)
{
    struct buffer line = { 0 };

    record_add_json_line(&line, record);
    memory_require_buffer(&line);
    outbox_add_line(outbox, buffer_span(&line));
    buffer_release(&line);
}

bool outbox_wants_save(struct outbox *outbox)
{
    pthread_mutex_lock(&outbox->lock);
    bool wants = !outbox->may_send && (buffer_len(&outbox->waiting) || buffer_len(&outbox->sealed.lines));
    pthread_mutex_unlock(&outbox->lock);
    return wants;
}

static size_t count_lines(struct span lines)
{
    struct span line;
    size_t count = 0;

    while (take_line(&lines, &line))
        count++;
    return count;
}

size_t outbox_count(struct outbox *outbox)
{
    pthread_mutex_lock(&outbox->lock);
    size_t count =
        count_lines(buffer_span(&outbox->waiting)) + count_lines(buffer_span(&outbox->sealed.lines));
    pthread_mutex_unlock(&outbox->lock);
    return count;
}

const struct outage *outbox_outage(const struct outbox *outbox)
{
    return &outbox->outage;
}

static void seal(struct outbox *outbox)
{
    struct span lines = buffer_span(&outbox->waiting);

    if (lines.len > BATCH_BYTES)
        lines.len = (size_t)((const char *)memrchr(lines.data, '\n', BATCH_BYTES) - lines.data) + 1;
    buffer_add_span(&outbox->sealed.lines, lines);
    memory_require_buffer(&outbox->sealed.lines);
    buffer_consume(&outbox->waiting, lines.len);
    memcpy(outbox->sealed.client, outbox->client, DELIVERY_ID_SIZE);
    outbox->sealed.number = ++outbox->batches;
}

void outbox_save(struct outbox *outbox, struct buffer *out)
{
    pthread_mutex_lock(&outbox->lock);
    if (!buffer_len(&outbox->sealed.lines) && buffer_len(&outbox->waiting))
        seal(outbox);
    checkpoint_add_bytes(out, span_of(outbox->sealed.client));
    checkpoint_add_number(out, outbox->sealed.number);
    checkpoint_add_bytes(out, buffer_span(&outbox->sealed.lines));
    checkpoint_add_bytes(out, buffer_span(&outbox->waiting));
    pthread_mutex_unlock(&outbox->lock);
}

void outbox_confirm_save(struct outbox *outbox)
{
    pthread_mutex_lock(&outbox->lock);
    outbox->may_send = buffer_len(&outbox->sealed.lines) > 0;
    pthread_cond_signal(&outbox->changed);
    pthread_mutex_unlock(&outbox->lock);
}

void outbox_restore(struct outbox *outbox, struct checkpoint_reader *reader)
{
    struct span client = checkpoint_take_bytes(reader);

    pthread_mutex_lock(&outbox->lock);
    snprintf(outbox->sealed.client, DELIVERY_ID_SIZE, "%.*s", (int)client.len, client.data);
    outbox->sealed.number = checkpoint_take_number(reader);
    buffer_add_span(&outbox->sealed.lines, checkpoint_take_bytes(reader));
    buffer_add_span(&outbox->waiting, checkpoint_take_bytes(reader));
    pthread_mutex_unlock(&outbox->lock);
}
