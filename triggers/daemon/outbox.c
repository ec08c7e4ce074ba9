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

/* The way to one manager. Only the same one knows a repeated batch, so each is saved with its manager. */
struct chute {
    struct outbox *outbox;
    struct service manager;
    pthread_t thread;
    struct waiter waiter;
    struct delivery delivery;

    /* The batch, under the outbox's lock. It does not change while it may be sent. */
    struct buffer lines;
    char client[DELIVERY_ID_SIZE];
    int64_t number;
    bool may_send;
    bool is_in_doubt; /* the manager may have it */
    bool is_stuck;    /* it has failed, and cannot go elsewhere */
};

struct outbox {
    void (*on_change)(void *context);
    void *context;
    struct chute *chutes;
    size_t count;
    struct outage outage;
    /* New at each start: with a restored copy of the state, old numbers would pass for repeats. */
    char client[DELIVERY_ID_SIZE];

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct buffer waiting;
    size_t current;  /* the chute for the next batch */
    size_t failures; /* in a row */
    int64_t batches;
    bool stopping;
};

static void empty(struct chute *chute)
{
    buffer_clear(&chute->lines);
    chute->may_send = chute->is_in_doubt = chute->is_stuck = false;
}

static void put_back(struct chute *chute)
{
    struct buffer later = chute->outbox->waiting;

    buffer_add_span(&chute->lines, buffer_span(&later));
    memory_require_buffer(&chute->lines);
    chute->outbox->waiting = chute->lines;
    chute->lines = later;
    empty(chute);
}

static void note_taken(struct chute *chute)
{
    struct outbox *outbox = chute->outbox;

    empty(chute);
    outbox->failures = 0;
    for (size_t i = 0; i < outbox->count; i++)
        if (outbox->chutes[i].is_stuck)
            return;
    outage_end(&outbox->outage);
}

/* Later records go to the next manager, and so does this batch unless it is in doubt. */
static void note_failure(struct chute *chute, const char *cause)
{
    struct outbox *outbox = chute->outbox;

    chute->is_in_doubt |= chute->delivery.in_doubt != NULL;
    chute->is_stuck = chute->is_in_doubt || outbox->count == 1;
    if (chute->is_stuck || ++outbox->failures >= outbox->count)
        outage_begin(&outbox->outage, cause);
    if (chute == &outbox->chutes[outbox->current])
        outbox->current = (outbox->current + 1) % outbox->count;
    if (!chute->is_stuck)
        put_back(chute);
}

static bool try_batch(struct chute *chute)
{
    struct exchange_request request = { "POST", "/v1/log", .body = buffer_span(&chute->lines) };
    struct cms_error err;

    memcpy(chute->delivery.client, chute->client, DELIVERY_ID_SIZE);
    chute->delivery.batch = (uint64_t)chute->number;
    bool is_taken = delivery_try(&chute->delivery, &request, NO_DEADLINE, &err) == DELIVERY_TAKEN;
    pthread_mutex_lock(&chute->outbox->lock);
    if (is_taken)
        note_taken(chute);
    else if (!chute->outbox->stopping)
        note_failure(chute, err.text);
    pthread_mutex_unlock(&chute->outbox->lock);
    return is_taken;
}

static bool await_batch(struct chute *chute)
{
    struct outbox *outbox = chute->outbox;

    pthread_mutex_lock(&outbox->lock);
    while (!chute->may_send && !outbox->stopping)
        pthread_cond_wait(&outbox->changed, &outbox->lock);
    bool has_batch = !outbox->stopping;
    pthread_mutex_unlock(&outbox->lock);
    return has_batch;
}

static void *run(void *context)
{
    struct chute *chute = context;

    for (int64_t pause = 0; await_batch(chute);) {
        pause = try_batch(chute) ? 0 : waiter_back_off(pause);
        chute->outbox->on_change(chute->outbox->context);
        if (pause)
            waiter_wait(&chute->waiter, NULL, clock_steady() + pause, NULL);
    }
    return NULL;
}

static int open_chute(struct outbox *outbox, const struct service *managers, struct cms_error *err)
{
    struct chute *chute = &outbox->chutes[outbox->count];

    chute->outbox = outbox;
    chute->manager = *managers;
    chute->manager.endpoints += outbox->count;
    chute->manager.count = 1;
    chute->manager.preferred = 0;
    if (delivery_init(&chute->delivery, &chute->manager, &chute->waiter, err) < 0 ||
        waiter_open(&chute->waiter, err) < 0)
        return -1;
    chute->thread = thread_start("outbox", run, chute);
    outbox->count++;
    return 0;
}

struct outbox *outbox_create(struct cms *cms, void (*on_change)(void *context), void *context,
                             struct cms_error *err)
{
    struct outbox *outbox = memory_alloc(1, sizeof(*outbox));

    *outbox = (struct outbox){ .on_change = on_change,
                               .context = context,
                               .chutes = memory_alloc(cms->managers.count, sizeof(*outbox->chutes)),
                               .outage.subject = "logging",
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .changed = PTHREAD_COND_INITIALIZER };
    int result = delivery_draw_id(outbox->client, err);
    while (result == 0 && outbox->count < cms->managers.count)
        result = open_chute(outbox, &cms->managers, err);
    if (result == 0)
        return outbox;
    outbox_destroy(outbox);
    return NULL;
}

void outbox_destroy(struct outbox *outbox)
{
    if (!outbox)
        return;
    pthread_mutex_lock(&outbox->lock);
    outbox->stopping = true;
    pthread_cond_broadcast(&outbox->changed);
    pthread_mutex_unlock(&outbox->lock);
    for (struct chute *chute = outbox->chutes; chute < outbox->chutes + outbox->count; chute++) {
        waiter_cancel(&chute->waiter);
        pthread_join(chute->thread, NULL);
        waiter_close(&chute->waiter);
        delivery_release(&chute->delivery);
        buffer_release(&chute->lines);
    }
    buffer_release(&outbox->waiting);
    free(outbox->chutes);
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

static bool can_seal(const struct outbox *outbox)
{
    return buffer_len(&outbox->waiting) && outbox->count &&
           !buffer_len(&outbox->chutes[outbox->current].lines);
}

bool outbox_wants_save(struct outbox *outbox)
{
    pthread_mutex_lock(&outbox->lock);
    bool wants = can_seal(outbox);
    for (size_t i = 0; i < outbox->count; i++)
        wants |= buffer_len(&outbox->chutes[i].lines) && !outbox->chutes[i].may_send;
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
    size_t count = count_lines(buffer_span(&outbox->waiting));
    for (size_t i = 0; i < outbox->count; i++)
        count += count_lines(buffer_span(&outbox->chutes[i].lines));
    pthread_mutex_unlock(&outbox->lock);
    return count;
}

const struct outage *outbox_outage(const struct outbox *outbox)
{
    return &outbox->outage;
}

static void seal(struct outbox *outbox)
{
    struct chute *chute = &outbox->chutes[outbox->current];
    struct span lines = buffer_span(&outbox->waiting);

    if (lines.len > BATCH_BYTES)
        lines.len = (size_t)((const char *)memrchr(lines.data, '\n', BATCH_BYTES) - lines.data) + 1;
    buffer_add_span(&chute->lines, lines);
    memory_require_buffer(&chute->lines);
    buffer_consume(&outbox->waiting, lines.len);
    memcpy(chute->client, outbox->client, DELIVERY_ID_SIZE);
    chute->number = ++outbox->batches;
}

/* A batch's label is "CLIENT ADDRESS". One without an address ends the list. */
static void save_batch(const struct chute *chute, struct buffer *out)
{
    size_t label = checkpoint_begin_bytes(out);

    if (buffer_len(&chute->lines))
        buffer_printf(out, "%s %s", chute->client, chute->manager.endpoints->text);
    checkpoint_end_bytes(out, label);
    checkpoint_add_number(out, chute->number);
    checkpoint_add_bytes(out, buffer_span(&chute->lines));
}

void outbox_save(struct outbox *outbox, struct buffer *out)
{
    pthread_mutex_lock(&outbox->lock);
    if (can_seal(outbox))
        seal(outbox);
    for (size_t i = 0; i < outbox->count; i++)
        if (buffer_len(&outbox->chutes[i].lines))
            save_batch(&outbox->chutes[i], out);
    save_batch(&(struct chute){ 0 }, out);
    checkpoint_add_bytes(out, buffer_span(&outbox->waiting));
    pthread_mutex_unlock(&outbox->lock);
}

void outbox_confirm_save(struct outbox *outbox)
{
    pthread_mutex_lock(&outbox->lock);
    for (size_t i = 0; i < outbox->count; i++)
        outbox->chutes[i].may_send = buffer_len(&outbox->chutes[i].lines) > 0;
    pthread_cond_broadcast(&outbox->changed);
    pthread_mutex_unlock(&outbox->lock);
}

/* An only manager may have a new address. */
static struct chute *find_free_chute(struct outbox *outbox, struct span address)
{
    for (struct chute *chute = outbox->chutes; chute < outbox->chutes + outbox->count; chute++)
        if (!buffer_len(&chute->lines) &&
            (outbox->count == 1 || span_is(address, chute->manager.endpoints->text)))
            return chute;
    return NULL;
}

/* Returns whether another follows. */
static bool restore_batch(struct outbox *outbox, struct checkpoint_reader *reader)
{
    struct span address = checkpoint_take_bytes(reader), client = take_until(&address, ' ');
    int64_t number = checkpoint_take_number(reader);
    struct span lines = checkpoint_take_bytes(reader);
    bool has_address = take_char(&address, ' ');
    struct chute *chute = lines.len ? find_free_chute(outbox, address) : NULL;

    if (chute) {
        snprintf(chute->client, DELIVERY_ID_SIZE, "%.*s", (int)client.len, client.data);
        chute->number = number;
        chute->is_in_doubt = true;
    }
    /* Those of a manager that is no longer listed go to another. */
    buffer_add_span(chute ? &chute->lines : &outbox->waiting, lines);
    return has_address;
}

void outbox_restore(struct outbox *outbox, struct checkpoint_reader *reader)
{
    pthread_mutex_lock(&outbox->lock);
    while (restore_batch(outbox, reader))
        continue;
    buffer_add_span(&outbox->waiting, checkpoint_take_bytes(reader));
    pthread_mutex_unlock(&outbox->lock);
}
