#include "logmgr/query/sorter.h"

#include "server/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    READ_BYTES = 32 << 10,
    WRITE_BYTES = 256 << 10,
    RUN_OVERHEAD = 256,
    SPARE_DISK_BYTES = 1 << 30
};

struct item_header {
    int64_t time, block;
    int32_t tie;
    uint32_t payload_len;
};

struct run {
    struct sort_key key; /* of the item at the front */
    struct span payload;
    struct buffer bytes;
    size_t next;               /* in bytes: the item after the front one */
    off_t file_next, file_end; /* what a spilled run has not read yet */
    size_t memory;             /* 0 for a spilled run */
};

/* A binary heap of runs by their front keys. */
struct heap {
    struct run **runs;
    size_t count, capacity;
};

struct sorter {
    const char *spill_dir;
    size_t memory, max_memory;
    struct heap heap;
    bool front_is_taken; /* the first run must move on before the heap is used */
    int fd;
    off_t file_size;
};

void sort_run_add(struct buffer *run, struct sort_key key, struct span payload)
{
    struct item_header header = { key.time, key.block, key.tie, (uint32_t)payload.len };

    buffer_add(run, &header, sizeof(header));
    buffer_add_span(run, payload);
}

static void heap_push(struct heap *heap, struct run *run)
{
    heap->runs = memory_grow(heap->runs, heap->count, &heap->capacity, sizeof(*heap->runs));
    size_t at = heap->count++;
    for (; at > 0 && sort_key_less(&run->key, &heap->runs[(at - 1) / 2]->key); at = (at - 1) / 2)
        heap->runs[at] = heap->runs[(at - 1) / 2];
    heap->runs[at] = run;
}

static void heap_replace_first(struct heap *heap, struct run *run)
{
    size_t at = 0;

    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        child +=
            child + 1 < heap->count && sort_key_less(&heap->runs[child + 1]->key, &heap->runs[child]->key);
        if (!sort_key_less(&heap->runs[child]->key, &run->key))
            break;
        heap->runs[at] = heap->runs[child];
    }
    heap->runs[at] = run;
}

static void run_destroy(struct sorter *sorter, struct run *run)
{
    sorter->memory -= run->memory;
    buffer_release(&run->bytes);
    free(run);
}

static void heap_release(struct sorter *sorter, struct heap *heap)
{
    for (size_t i = 0; i < heap->count; i++)
        run_destroy(sorter, heap->runs[i]);
    free(heap->runs);
}

struct sorter *sorter_create(const char *spill_dir, size_t max_memory)
{
    struct sorter *sorter = memory_alloc(1, sizeof(*sorter));

    sorter->spill_dir = spill_dir;
    sorter->max_memory = max_memory;
    sorter->fd = -1;
    return sorter;
}

void sorter_destroy(struct sorter *sorter)
{
    int saved_errno = errno;

    if (!sorter)
        return;
    heap_release(sorter, &sorter->heap);
    if (sorter->fd >= 0)
        close(sorter->fd);
    free(sorter);
    errno = saved_errno;
}

static int file_failure(const struct sorter *sorter, struct cms_error *err)
{
    return cms_error_set(err, errno, "sorting a large result in %s: %s", sorter->spill_dir, strerror(errno));
}

/* Makes sure that needed bytes from next on are in memory. */
static int run_fill(struct sorter *sorter, struct run *run, size_t needed, struct cms_error *err)
{
    if (buffer_len(&run->bytes) - run->next >= needed)
        return 0;
    buffer_consume(&run->bytes, run->next);
    run->next = 0;
    size_t len =
        MIN(MAX(needed, READ_BYTES) - buffer_len(&run->bytes), (size_t)(run->file_end - run->file_next));
    errno = EIO;
    if (pread(sorter->fd, memory_require(buffer_reserve(&run->bytes, len)), len, run->file_next) !=
            (ssize_t)len ||
        buffer_len(&run->bytes) + len < needed)
        return file_failure(sorter, err);
    buffer_commit(&run->bytes, len);
    run->file_next += (off_t)len;
    return 0;
}

/* Returns 1, 0 at the run's end, or -1. */
static int run_advance(struct sorter *sorter, struct run *run, struct cms_error *err)
{
    struct item_header header;

    if (run->next == buffer_len(&run->bytes) && run->file_next == run->file_end)
        return 0;
    if (run_fill(sorter, run, sizeof(header), err) < 0)
        return -1;
    memcpy(&header, (char *)memory_require(buffer_data(&run->bytes)) + run->next, sizeof(header));
    if (run_fill(sorter, run, sizeof(header) + header.payload_len, err) < 0)
        return -1;
    run->key = (struct sort_key){ header.time, header.block, header.tie };
    const char *item = (char *)memory_require(buffer_data(&run->bytes)) + run->next;
    run->payload = span_make(item + sizeof(header), header.payload_len);
    run->next += sizeof(header) + header.payload_len;
    return 1;
}

static int advance_first(struct sorter *sorter, struct heap *heap, struct cms_error *err)
{
    struct run *run = heap->runs[0];
    int more = run_advance(sorter, run, err);

    if (more > 0) {
        heap_replace_first(heap, run);
        return 0;
    }
    if (--heap->count)
        heap_replace_first(heap, heap->runs[heap->count]);
    run_destroy(sorter, run);
    return more;
}

static int drop_taken(struct sorter *sorter, struct cms_error *err)
{
    if (!sorter->front_is_taken)
        return 0;
    sorter->front_is_taken = false;
    return advance_first(sorter, &sorter->heap, err);
}

static int start_run(struct sorter *sorter, struct run *run, struct cms_error *err)
{
    int more = run_advance(sorter, run, err);

    if (more > 0)
        heap_push(&sorter->heap, run);
    else
        run_destroy(sorter, run);
    return more < 0 ? -1 : 0;
}

static int open_spill_file(struct sorter *sorter, struct cms_error *err)
{
    struct buffer path = { 0 };

    buffer_printf(&path, "%s/sort-XXXXXX", sorter->spill_dir);
    buffer_text(&path);
    memory_require_buffer(&path);
    sorter->fd = mkostemp(memory_require(buffer_data(&path)), O_CLOEXEC);
    int result = sorter->fd < 0 ? file_failure(sorter, err) : 0;
    if (result == 0)
        unlink(buffer_text(&path));
    buffer_release(&path);
    return result;
}

/* The journal shares the disk, and no search may take its last room. */
static bool disk_is_tight(int fd)
{
    struct statvfs disk;

    return fstatvfs(fd, &disk) == 0 && disk.f_bavail < disk.f_blocks / 10 &&
           disk.f_bavail * disk.f_frsize < SPARE_DISK_BYTES;
}

static int write_out(struct sorter *sorter, struct buffer *bytes, struct cms_error *err)
{
    memory_require_buffer(bytes);
    if (disk_is_tight(sorter->fd))
        return cms_error_set(err, E2BIG, "too little room in %s to sort so many records: narrow the search",
                             sorter->spill_dir);
    errno = ENOSPC; /* what a short write means */
    if (pwrite(sorter->fd, buffer_data(bytes), buffer_len(bytes), sorter->file_size) !=
        (ssize_t)buffer_len(bytes))
        return file_failure(sorter, err);
    sorter->file_size += (off_t)buffer_len(bytes);
    buffer_clear(bytes);
    return 0;
}

/* Merges all runs that are in memory into one in the file. */
static int spill(struct sorter *sorter, struct cms_error *err)
{
    struct heap all = sorter->heap, in_memory = { 0 };
    struct buffer bytes = { 0 };
    off_t start = sorter->file_size;
    int result = sorter->fd < 0 ? open_spill_file(sorter, err) : 0;

    sorter->heap = (struct heap){ 0 };
    for (size_t i = 0; i < all.count; i++)
        heap_push(all.runs[i]->memory ? &in_memory : &sorter->heap, all.runs[i]);
    free(all.runs);
    while (result == 0 && in_memory.count) {
        sort_run_add(&bytes, in_memory.runs[0]->key, in_memory.runs[0]->payload);
        result = advance_first(sorter, &in_memory, err);
        if (result == 0 && (buffer_len(&bytes) >= WRITE_BYTES || !in_memory.count))
            result = write_out(sorter, &bytes, err);
    }
    heap_release(sorter, &in_memory);
    buffer_release(&bytes);
    if (result < 0)
        return -1;
    struct run *run = memory_alloc(1, sizeof(*run));
    run->file_next = start;
    run->file_end = sorter->file_size;
    return start_run(sorter, run, err);
}

int sorter_add(struct sorter *sorter, struct buffer *run, struct cms_error *err)
{
    if (!buffer_len(run))
        return 0;
    if (drop_taken(sorter, err) < 0 || (sorter->memory > sorter->max_memory && spill(sorter, err) < 0))
        return -1;
    struct run *added = memory_alloc(1, sizeof(*added));
    added->bytes = *run;
    added->memory = buffer_len(run) + RUN_OVERHEAD;
    sorter->memory += added->memory;
    *run = (struct buffer){ 0 };
    return start_run(sorter, added, err);
}

int sorter_next(struct sorter *sorter, int64_t before, struct sort_key *key, struct span *payload,
                struct cms_error *err)
{
    if (drop_taken(sorter, err) < 0)
        return -1;
    if (!sorter->heap.count || sorter->heap.runs[0]->key.time >= before)
        return 0;
    *key = sorter->heap.runs[0]->key;
    *payload = sorter->heap.runs[0]->payload;
    sorter->front_is_taken = true;
    return 1;
}
