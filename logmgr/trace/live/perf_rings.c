#include "logmgr/trace/live/perf_rings.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    RING_SIZE = 512 << 10 /* 13,000 records; what kernel.perf_event_mlock_kb allows for each CPU */
};

struct ring {
    int fd;
    uint32_t cpu;
    struct perf_event_mmap_page *page;
};

struct perf_rings {
    size_t count, map_size;
    struct ring rings[];
};

/* As perf_event_open(2) lays out the records that are asked for. A trailer ends each. */
struct raw_record {
    struct perf_event_header header;
    union {
        struct {
            int32_t pid, tid;
        } other;
        struct {
            int32_t pid, tid;
            char name[TRACE_COMM_SIZE];
        } comm;
        struct {
            int32_t pid, parent_pid, tid, parent_tid;
        } fork;
        struct {
            uint64_t id, count;
        } lost;
    };
};

struct trailer {
    int32_t pid, tid;
    int64_t time;
};

static int explain_refusal(struct cms_error *err)
{
    int errnum = errno;
    char level[16] = "unknown";

    if (errnum != EACCES && errnum != EPERM)
        return cms_error_set(
            err, errnum,
            "this kernel gives no context-switch records (Linux 4.3 and later do): perf_event_open: %m");
    FILE *setting = fopen("/proc/sys/kernel/perf_event_paranoid", "re");
    if (setting && fgets(level, sizeof(level), setting))
        level[strcspn(level, "\n")] = '\0';
    if (setting)
        fclose(setting);
    return cms_error_set(
        err, errnum,
        "perf may not watch every CPU (%s): that needs root, CAP_PERFMON or kernel.perf_event_paranoid "
        "at most 0 (it is %s), and a container may forbid it",
        strerror(errnum), level);
}

static int open_ring(struct perf_rings *rings, uint32_t cpu, struct cms_error *err)
{
    struct perf_event_attr attributes = {
        .size = sizeof(attributes),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .sample_id_all = 1,
        .context_switch = 1,
        .comm = 1,
        .task = 1,
        .exclude_kernel = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    int fd = (int)syscall(SYS_perf_event_open, &attributes, -1, (int)cpu, -1, PERF_FLAG_FD_CLOEXEC);

    if (fd < 0)
        return errno == ENODEV ? 0 : explain_refusal(err); /* an offline CPU */
    void *page = mmap(NULL, rings->map_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (page == MAP_FAILED) {
        cms_error_set(err, errno, "cannot map perf's buffer (see kernel.perf_event_mlock_kb): %m");
        close(fd);
        return -1;
    }
    rings->rings[rings->count++] = (struct ring){ fd, cpu, page };
    return 0;
}

struct perf_rings *perf_rings_open(struct cms_error *err)
{
    uint32_t cpus = (uint32_t)MIN(MAX(sysconf(_SC_NPROCESSORS_CONF), 1), TRACE_CPUS_MAX);
    struct perf_rings *rings = calloc(1, sizeof(*rings) + cpus * sizeof(struct ring));

    if (!rings) {
        cms_error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    rings->map_size = (size_t)getpagesize() + RING_SIZE;
    for (uint32_t cpu = 0; cpu < cpus; cpu++) {
        if (open_ring(rings, cpu, err) < 0) {
            perf_rings_close(rings);
            return NULL;
        }
    }
    return rings;
}

void perf_rings_close(struct perf_rings *rings)
{
    for (size_t i = 0; rings && i < rings->count; i++) {
        munmap(rings->rings[i].page, rings->map_size);
        close(rings->rings[i].fd);
    }
    free(rings);
}

static void copy_out(const struct ring *ring, uint64_t position, void *to, size_t size)
{
    const char *data = (const char *)ring->page + ring->page->data_offset;
    size_t offset = position % RING_SIZE, before_end = MIN(size, RING_SIZE - offset);

    memcpy(to, data + offset, before_end);
    memcpy((char *)to + before_end, data, size - before_end);
}

static bool decode(const struct raw_record *raw, struct perf_note *note)
{
    switch (raw->header.type) {
    case PERF_RECORD_SWITCH_CPU_WIDE:
        note->kind = raw->header.misc & PERF_RECORD_MISC_SWITCH_OUT ? PERF_NOTE_OUT : PERF_NOTE_IN;
        note->preempted = raw->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
        note->other = raw->other.tid;
        return true;
    case PERF_RECORD_FORK:
        note->kind = PERF_NOTE_FORK;
        note->tid = raw->fork.tid;
        note->other = raw->fork.parent_tid;
        return true;
    case PERF_RECORD_COMM:
        note->kind = PERF_NOTE_NAME;
        note->tid = raw->comm.tid;
        memcpy(note->name, raw->comm.name, sizeof(note->name) - 1);
        return true;
    case PERF_RECORD_LOST:
        note->kind = PERF_NOTE_LOST;
        note->lost = raw->lost.count;
        return true;
    default:
        return false;
    }
}

static void drain(const struct ring *ring, int64_t until, struct buffer *notes)
{
    uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE), tail = ring->page->data_tail;

    while (tail < head) {
        struct raw_record raw;
        struct trailer trailer;
        copy_out(ring, tail, &raw, sizeof(raw));
        copy_out(ring, tail + raw.header.size - sizeof(trailer), &trailer, sizeof(trailer));
        if (trailer.time > until)
            break;
        struct perf_note note = {
            .time = trailer.time, .order = (uint32_t)buffer_len(notes), .cpu = ring->cpu, .tid = trailer.tid
        };
        if (decode(&raw, &note))
            buffer_add(notes, &note, sizeof(note));
        tail += raw.header.size;
    }
    __atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE);
}

static int earlier_first(const void *left, const void *right)
{
    const struct perf_note *a = left, *b = right;

    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

int perf_rings_take(struct perf_rings *rings, int64_t until, struct buffer *notes)
{
    buffer_clear(notes);
    for (size_t i = 0; i < rings->count; i++)
        drain(&rings->rings[i], until, notes);
    if (buffer_len(notes))
        qsort(buffer_data(notes), buffer_len(notes) / sizeof(struct perf_note), sizeof(struct perf_note),
              earlier_first);
    return notes->failed ? -1 : 0;
}
