#include "server/uplink_queue.h"

#include "common/clock.h"
#include "common/text.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/switchboard_report.h"

#include <inttypes.h>
#include <stdio.h>

#include <uthash.h>

#define KEEP_TIME (300 * USEC_PER_SEC)
enum {
    KEEP_BYTES = 128 << 20,
    REQUEST_BYTES = 1 << 20,
    BEAT_FRAME_BYTES = 48 /* the keys of its line, and its age */
};

struct item {
    char *key;  /* the node for a beat; the node and the task for a result */
    char *json; /* the beat, or a result's whole line */
    bool is_beat;
    int64_t time;
    uint64_t number;
    UT_hash_handle hh; /* which also keeps them in order */
};

struct uplink_queue {
    pthread_mutex_t lock;
    struct item *items, *last;
    size_t bytes;
};

struct uplink_queue *uplink_queue_create(void)
{
    struct uplink_queue *queue = memory_alloc(1, sizeof(*queue));

    pthread_mutex_init(&queue->lock, NULL);
    return queue;
}

static void free_item(struct item *item)
{
    free(item->key);
    free(item->json);
    free(item);
}

static void drop(struct uplink_queue *queue, struct item *item)
{
    HASH_DEL(queue->items, item); /* NOLINT(clang-analyzer-unix.Malloc): inside uthash */
    queue->bytes -= strlen(item->json);
    free_item(item);
}

void uplink_queue_destroy(struct uplink_queue *queue)
{
    while (queue->items)
        drop(queue, queue->items); /* NOLINT(clang-analyzer-unix.Malloc): uthash moves the head */
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

/* The last item is never dropped, so numbers go on from it. */
static void add(struct uplink_queue *queue, const struct item *given)
{
    struct item *item = memory_alloc(1, sizeof(*item)), *old;
    int64_t oldest = clock_steady() - KEEP_TIME;

    *item = *given;
    pthread_mutex_lock(&queue->lock);
    item->number = queue->last ? queue->last->number + 1 : 1;
    HASH_FIND_STR(queue->items, item->key, old);
    if (old && (!old->is_beat || old->time > item->time)) {
        free_item(item);
    } else {
        if (old)
            drop(queue, old);
        HASH_ADD_STR(queue->items, key, item);
        queue->bytes += strlen(item->json);
        queue->last = item;
    }
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): uthash moves the head */
    while (queue->items != queue->last && (queue->items->time < oldest || queue->bytes > KEEP_BYTES))
        drop(queue, queue->items);
    pthread_mutex_unlock(&queue->lock);
}

/* With all digits: rounded, the largest numbers would be out of range for the next hop. */
static char *dump(const json_t *json)
{
    return memory_require(json_dumps(json, JSON_COMPACT));
}

void uplink_queue_add_beat(struct uplink_queue *queue, const char *node, const json_t *beat, int64_t heard)
{
    char *json = dump(beat);

    /* It may have grown on its way, and the next hop would refuse the whole report. */
    if (strlen(node) + strlen(json) + BEAT_FRAME_BYTES > AGENT_BEAT_MAX) {
        report_limited("the beat of %s is not passed on: it is over %d KiB", node, AGENT_BEAT_MAX >> 10);
        free(json);
        return;
    }
    add(queue, &(struct item){ .key = memory_copy_text(node), .json = json, .is_beat = true, .time = heard });
}

static char *dump_result(const char *node, const char *task, json_t *result, const char *error)
{
    struct buffer clean = { 0 };

    text_add_clean(&clean, span_of(error));
    json_t *line = memory_require(json_pack("{ss ss so* ss*}", "node", node, "task", task, "result", result,
                                            "error", error || !result ? buffer_text(&clean) : NULL));
    char *text = dump(line);
    json_decref(line);
    buffer_release(&clean);
    return text;
}

void uplink_queue_add_result(struct uplink_queue *queue, const char *node, const char *task, json_t *result,
                             const char *error)
{
    struct item item = { .json = dump_result(node, task, result, error), .time = clock_steady() };

    /* The next hop would refuse the whole report. */
    if (strlen(item.json) > AGENT_LINE_MAX) {
        free(item.json);
        item.json = dump_result(node, task, NULL, "the task ran, but its result is over 256 KiB");
    }
    if (asprintf(&item.key, "%s %s", node, task) < 0)
        memory_require(NULL);
    add(queue, &item);
}

bool uplink_queue_is_used(struct uplink_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    bool is_used = queue->last;
    pthread_mutex_unlock(&queue->lock);
    return is_used;
}

bool uplink_queue_read(struct uplink_queue *queue, uint64_t *position, struct buffer *out)
{
    const struct item *item = NULL;
    bool has_results = false;

    pthread_mutex_lock(&queue->lock);
    int64_t now = clock_steady();
    for (const struct item *at = queue->last; at && at->number > *position; at = at->hh.prev)
        item = at;
    for (; item && buffer_len(out) < REQUEST_BYTES; item = item->hh.next) {
        *position = item->number;
        if (item->time < now - KEEP_TIME)
            continue;
        if (item->is_beat)
            buffer_printf(out, "{\"node\":\"%s\",\"age_ms\":%" PRId64 ",\"beat\":", item->key,
                          (now - item->time) / USEC_PER_MSEC);
        buffer_add_text(out, item->json);
        buffer_add_text(out, item->is_beat ? "}\n" : "\n");
        has_results |= !item->is_beat;
    }
    pthread_mutex_unlock(&queue->lock);
    memory_require_buffer(out);
    return item || has_results;
}
