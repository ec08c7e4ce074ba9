#include "logmgr/journal/marks.h"

#include "logmgr/journal/little_endian.h"
#include "server/memory.h"

#include <xxhash.h>

#define HASH_FUNCTION(key, len, hash) ((hash) = (unsigned)XXH3_64bits(key, len))
#define uthash_fatal(message) memory_require(NULL)
#include <uthash.h>

/* An encoded mark is its kind, time, counter and the lengths of key and bytes, and then those two. */
enum {
    HEAD_SIZE = 1 + 8 + 8 + 4 + 4
};

struct saved_mark {
    UT_hash_handle hh; /* in the order of their last use */
    size_t size;
    char encoded[];
};

struct decoded_mark {
    struct journal_mark mark;
    struct span encoded;
};

void mark_encode(struct buffer *out, const struct journal_mark *mark, int64_t now)
{
    char head[HEAD_SIZE], *at = head;

    put_u8(&at, (uint8_t)mark->kind);
    put_u64(&at, (uint64_t)now);
    put_u64(&at, mark->counter);
    put_u32(&at, (uint32_t)mark->key.len);
    put_u32(&at, (uint32_t)mark->bytes.len);
    buffer_add(out, head, sizeof(head));
    buffer_add_span(out, mark->key);
    buffer_add_span(out, mark->bytes);
    memory_require_buffer(out);
}

static bool decode(struct span bytes, struct decoded_mark *out)
{
    const char *at = bytes.data;

    if (bytes.len < HEAD_SIZE)
        return false;
    out->mark.kind = take_u8(&at) == JOURNAL_MARK_COUNTER ? JOURNAL_MARK_COUNTER : JOURNAL_MARK_BYTES;
    take_u64(&at); /* the time decides nothing */
    out->mark.counter = take_u64(&at);
    size_t key_len = take_u32(&at);
    size_t bytes_len = take_u32(&at);
    if (key_len + bytes_len > bytes.len - HEAD_SIZE)
        return false;
    out->mark.key = span_make(at, key_len);
    out->mark.bytes = span_make(at + key_len, bytes_len);
    out->encoded = span_make(bytes.data, HEAD_SIZE + key_len + bytes_len);
    return true;
}

static struct decoded_mark contents(const struct saved_mark *saved)
{
    struct decoded_mark decoded = { 0 };

    decode(span_make(saved->encoded, saved->size), &decoded);
    return decoded;
}

static struct saved_mark *find(struct saved_mark *table, struct span key)
{
    struct saved_mark *saved;

    HASH_FIND(hh, table, key.len ? key.data : "", key.len, saved);
    return saved;
}

/* These two return the memory that the mark takes. */
static size_t add(struct saved_mark **table, const struct decoded_mark *decoded)
{
    struct saved_mark *saved = memory_alloc(1, sizeof(*saved) + decoded->encoded.len);

    saved->size = decoded->encoded.len;
    memcpy(saved->encoded, decoded->encoded.data, saved->size);
    HASH_ADD_KEYPTR(hh, *table, saved->encoded + HEAD_SIZE, decoded->mark.key.len, saved);
    return sizeof(*saved) + saved->size;
}

static size_t forget(struct saved_mark **table, struct saved_mark *saved)
{
    if (!saved)
        return 0;
    size_t size = sizeof(*saved) + saved->size;
    HASH_DEL(*table, saved); /* NOLINT(clang-analyzer-unix.Malloc): it cannot follow uthash's links */
    free(saved);
    return size;
}

static void apply_counter(struct marks *marks, const struct decoded_mark *decoded)
{
    if (marks_is_repeat(marks, &decoded->mark))
        return;
    marks->counters_size -= forget(&marks->counters, find(marks->counters, decoded->mark.key));
    marks->counters_size += add(&marks->counters, decoded);
    while (marks->counters_size > COUNTERS_MAX_BYTES)
        marks->counters_size -= forget(&marks->counters, marks->counters);
}

static void apply_bytes(struct marks *marks, const struct decoded_mark *decoded)
{
    forget(&marks->bytes, find(marks->bytes, decoded->mark.key));
    if (decoded->mark.bytes.len)
        add(&marks->bytes, decoded);
}

void marks_apply(struct marks *marks, struct span encoded)
{
    struct decoded_mark decoded;

    for (; decode(encoded, &decoded); encoded = span_after(encoded, decoded.encoded.len)) {
        if (decoded.mark.kind == JOURNAL_MARK_COUNTER)
            apply_counter(marks, &decoded);
        else
            apply_bytes(marks, &decoded);
        marks->changed = true;
    }
}

bool marks_is_repeat(const struct marks *marks, const struct journal_mark *mark)
{
    const struct saved_mark *saved =
        mark->kind == JOURNAL_MARK_COUNTER ? find(marks->counters, mark->key) : NULL;

    return saved && mark->counter <= contents(saved).mark.counter;
}

void marks_snapshot(struct marks *marks, struct buffer *out)
{
    const struct saved_mark *tables[] = { marks->counters, marks->bytes };

    for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
        for (const struct saved_mark *saved = tables[i]; saved; saved = saved->hh.next)
            buffer_add(out, saved->encoded, saved->size);
    memory_require_buffer(out);
    marks->changed = false;
}

void marks_visit(const struct marks *marks, const char *prefix,
                 void (*visit)(struct span key, struct span bytes, void *context), void *context)
{
    for (const struct saved_mark *saved = marks->bytes; saved; saved = saved->hh.next) {
        struct journal_mark mark = contents(saved).mark;
        if (span_starts_with(mark.key, prefix))
            visit(mark.key, mark.bytes, context);
    }
}

static void release_table(struct saved_mark *table)
{
    struct saved_mark *saved = table, *next;

    HASH_CLEAR(hh, table);
    for (; saved; saved = next) {
        next = saved->hh.next;
        free(saved);
    }
}

void marks_release(struct marks *marks)
{
    release_table(marks->counters);
    release_table(marks->bytes);
    *marks = (struct marks){ 0 };
}
