#include "cli/fold.h"

#include "common/clock.h"
#include "common/nodeset.h"
#include "common/pattern.h"
#include "common/text.h"
#include "common/timestamp.h"

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/* A line that follows a quiet spell waits briefly for company; a storm shows once an interval. */
#define FIRST_WAIT (200 * USEC_PER_MSEC)
#define INTERVAL USEC_PER_SEC

enum {
    SHAPES_MAX = 20000,
    BYTES_MAX = 16 << 20
};

/* The records of one shape, and after merging those of one pattern. */
struct heap {
    struct buffer shape;
    struct buffer message, line; /* of the first record; the line is as it would show alone */
    struct span pattern;
    bool varied; /* the messages differ */
    uint64_t count;
    int64_t first, last;
    struct nodeset *nodes;
    UT_hash_handle by_shape, by_pattern;
};

struct fold {
    struct output *output;
    enum record_form form;
    struct heap *heaps; /* in the order of arrival */
    struct buffer shape;
    size_t bytes;
    int64_t due_at, shown_at;
    bool failed;
};

struct fold *fold_create(struct output *output, enum record_form form)
{
    struct fold *fold = malloc(sizeof(*fold));

    if (fold)
        *fold = (struct fold){ .output = output, .form = form, .due_at = INT64_MAX, .shown_at = -INTERVAL };
    return fold;
}

static void destroy_heap(struct heap *heap)
{
    buffer_release(&heap->shape);
    buffer_release(&heap->message);
    buffer_release(&heap->line);
    nodeset_destroy(heap->nodes);
    free(heap);
}

static void clear(struct fold *fold)
{
    struct heap *heap = fold->heaps;

    HASH_CLEAR(by_shape, fold->heaps);
    for (struct heap *next; heap; heap = next) {
        next = heap->by_shape.next;
        destroy_heap(heap);
    }
    fold->bytes = 0;
    fold->due_at = INT64_MAX;
}

void fold_destroy(struct fold *fold)
{
    if (fold) {
        clear(fold);
        buffer_release(&fold->shape);
    }
    free(fold);
}

static struct heap *add_heap(struct fold *fold, struct cms_row *record, struct span message)
{
    struct heap *heap = malloc(sizeof(*heap));
    struct output alone = { .coloured = fold->output->coloured, .fd = OUTPUT_KEEP };

    if (!heap)
        return NULL;
    show_record(&alone, fold->form, record);
    *heap =
        (struct heap){ .line = alone.text, .first = INT64_MAX, .last = INT64_MIN, .nodes = nodeset_create() };
    buffer_add_span(&heap->shape, buffer_span(&fold->shape));
    buffer_add_span(&heap->message, message);
    const char *key = buffer_text(&heap->shape);
    if (heap->nodes && !heap->shape.failed && !heap->message.failed && !heap->line.failed)
        HASH_ADD_KEYPTR(by_shape, fold->heaps, key, buffer_len(&heap->shape), heap);
    if (!heap->by_shape.tbl) {
        destroy_heap(heap);
        return NULL;
    }
    fold->bytes += buffer_len(&heap->shape) + message.len + buffer_len(&heap->line);
    return heap;
}

static void count_in(struct heap *heap, uint64_t count, int64_t first, int64_t last)
{
    heap->count += count;
    heap->first = first < heap->first ? first : heap->first;
    heap->last = last > heap->last ? last : heap->last;
}

void fold_add(struct fold *fold, struct cms_row *record, int64_t now)
{
    struct span host = span_of(cms_row_text(record, "host")), message;
    int64_t time = cms_row_time(record, "time"), count = cms_row_number(record, "count");
    struct heap *heap;

    message.data = cms_row_message(record, &message.len);
    buffer_clear(&fold->shape);
    pattern_add_shape(&fold->shape, message);
    const char *key = buffer_text(&fold->shape);
    HASH_FIND(by_shape, fold->heaps, key, buffer_len(&fold->shape), heap);
    if (!heap)
        heap = add_heap(fold, record, message);
    fold->failed |= !heap || fold->shape.failed || (host.len && nodeset_add_name(heap->nodes, host) < 0);
    if (heap) {
        count_in(heap, count > 1 ? (uint64_t)count : 1, time, time);
        heap->varied |= !span_equal(message, buffer_span(&heap->message));
    }
    if (fold->failed || fold->bytes > BYTES_MAX || HASH_CNT(by_shape, fold->heaps) >= SHAPES_MAX)
        fold->due_at = now;
    else if (fold->due_at == INT64_MAX)
        fold->due_at =
            now + FIRST_WAIT > fold->shown_at + INTERVAL ? now + FIRST_WAIT : fold->shown_at + INTERVAL;
}

int64_t fold_due_at(const struct fold *fold)
{
    return fold->due_at;
}

static bool cluster(struct fold *fold, struct pattern_set *set)
{
    size_t number = 0;

    for (struct heap *heap = fold->heaps; heap; heap = heap->by_shape.next)
        if (pattern_set_add(set, buffer_span(&heap->shape)) < 0)
            return false;
    if (pattern_set_cluster(set) < 0)
        return false;
    for (struct heap *heap = fold->heaps; heap; heap = heap->by_shape.next)
        heap->pattern = pattern_set_text(set, number++);
    return true;
}

static bool merge(struct heap *into, const struct heap *from)
{
    into->varied = true;
    count_in(into, from->count, from->first, from->last);
    for (size_t i = 0; i < nodeset_count(from->nodes); i++)
        if (nodeset_add_name(into->nodes, nodeset_name(from->nodes, i)) < 0)
            return false;
    return true;
}

/* Returns the table of each pattern's first heap, into which its others were merged. */
static struct heap *merge_by_pattern(struct fold *fold)
{
    struct heap *patterns = NULL, *first;

    for (struct heap *heap = fold->heaps; heap && !fold->failed; heap = heap->by_shape.next) {
        const char *key = heap->pattern.len ? heap->pattern.data : "";
        HASH_FIND(by_pattern, patterns, key, heap->pattern.len, first);
        if (!first)
            HASH_ADD_KEYPTR(by_pattern, patterns, key, heap->pattern.len, heap);
        fold->failed = first ? !merge(first, heap) : !heap->by_pattern.tbl;
    }
    return patterns;
}

static void add_json(struct buffer *out, const struct heap *heap, struct span nodes)
{
    buffer_add_text(out, "{\"pattern\":");
    text_add_json(out, heap->pattern);
    if (!heap->varied) {
        buffer_add_text(out, ",\"message\":");
        text_add_json(out, buffer_span(&heap->message));
    }
    buffer_add_text(out, ",\"count\":");
    buffer_add_number(out, heap->count);
    buffer_add_text(out, ",\"first\":\"");
    timestamp_add(out, heap->first);
    buffer_add_text(out, "\",\"last\":\"");
    timestamp_add(out, heap->last);
    buffer_add_text(out, "\",\"nodes\":");
    text_add_json(out, nodes);
    buffer_add_char(out, '}');
}

static void show_heap(struct fold *fold, const struct heap *heap)
{
    /* Equal messages lose nothing to a pattern's masks. */
    struct span text = heap->varied ? heap->pattern : buffer_span(&heap->message);
    struct buffer nodes = { 0 };

    if (heap->count == 1) {
        buffer_add_span(&fold->output->text, buffer_span(&heap->line));
        return;
    }
    nodeset_fold(heap->nodes, &nodes);
    if (fold->form == FORM_JSON) {
        add_json(&fold->output->text, heap, buffer_span(&nodes));
    } else {
        show_tally(fold->output, heap->count, buffer_span(&nodes));
        output_add(fold->output, COLOUR_NONE, text);
    }
    output_end_line(fold->output);
    buffer_release(&nodes);
}

void fold_show(struct fold *fold, int64_t now)
{
    if (fold->due_at == INT64_MAX)
        return;
    struct pattern_set *set = pattern_set_create();
    fold->failed = fold->failed || !set || !cluster(fold, set);

    struct heap *patterns = merge_by_pattern(fold);
    for (struct heap *heap = patterns; heap && !fold->failed; heap = heap->by_pattern.next)
        show_heap(fold, heap);
    fold->output->text.failed |= fold->failed;
    HASH_CLEAR(by_pattern, patterns);
    pattern_set_destroy(set);
    clear(fold);
    fold->shown_at = now;
}
