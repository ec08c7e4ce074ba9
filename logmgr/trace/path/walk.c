/* walk.c - walks back in time from the end of the span. It knows the hosts only by their answers. */
#include "logmgr/trace/path/walk.h"

#include "server/memory.h"

#include <stdio.h>

/* Events with equal stamps can make threads seem to wake each other in a circle. */
#define STEPS_IN_PLACE_MAX 10000

/* The explanation of one wait. */
struct frame {
    uint32_t host;
    struct path_subject subject;
    int64_t time;             /* on the host's clock: what to ask about next */
    int64_t floor;            /* on the common clock: where the wait began */
    struct path_label waiter; /* the last thread met, to which a handler's time is put down */
};

struct walk {
    struct path *path;
    struct frame *frames;
    size_t depth, capacity;
    int64_t now; /* on the common clock: all that is later is explained */
};

const char *path_kind_name(enum path_kind kind)
{
    static const char *const names[] = {
        [PATH_UNKNOWN] = "unknown",     [PATH_RUNNING] = "running", [PATH_RUNNABLE] = "runnable",
        [PATH_INTERRUPT] = "interrupt", [PATH_TIMER] = "timer",     [PATH_DISK] = "disk",
        [PATH_NETWORK] = "network",     [PATH_WAITING] = "waiting",
    };
    return names[kind];
}

static uint32_t intern(struct walk *walk, const char *text)
{
    return memory_intern(&walk->path->texts, span_of(text));
}

static void push(struct walk *walk, struct frame frame)
{
    walk->frames = memory_grow(walk->frames, walk->depth, &walk->capacity, sizeof(frame));
    walk->frames[walk->depth++] = frame;
}

/* A host's time on the common clock, but not before the frame's wait began. */
static int64_t within(const struct walk *walk, const struct frame *frame, uint32_t host, int64_t time)
{
    if (time == PATH_LONG_AGO)
        return frame->floor;
    int64_t common = path_clock_correct(&walk->path->cluster->clocks[host], time);
    return common > frame->floor ? common : frame->floor;
}

/* Explains the time from start until now. */
static void explain(struct walk *walk, const struct frame *frame, int64_t start,
                    const struct path_answer *answer)
{
    struct path *path = walk->path;
    struct path_segment segment = {
        .start = start,
        .end = walk->now < path->end ? walk->now : path->end,
        .label = { .host = frame->host, .name = intern(walk, "") },
        .cpu = answer->cpu,
    };
    if (start < walk->now)
        walk->now = start;
    if (start >= segment.end)
        return;
    if (frame->waiter.host == frame->host)
        segment.label = frame->waiter;
    segment.label.kind = answer->kind;
    segment.label.detail = intern(walk, answer->detail);

    struct path_segment *later = path->count ? &path->segments[path->count - 1] : NULL;
    if (later && later->cpu == segment.cpu && !memcmp(&later->label, &segment.label, sizeof(segment.label))) {
        later->start = start;
        return;
    }
    path->segments = memory_grow(path->segments, path->count, &path->capacity, sizeof(segment));
    path->segments[path->count++] = segment;
}

static void follow_waker(struct walk *walk, struct frame *frame, const struct path_answer *answer)
{
    struct frame waker = *frame;
    waker.subject = answer->next;
    waker.time = answer->end;
    waker.floor = within(walk, frame, frame->host, answer->start);
    /* A wait that outlasts the span is explained from its end, and what lies beyond the span is dropped. */
    if (answer->end > frame->time)
        walk->now = within(walk, frame, frame->host, answer->end);
    frame->time = answer->start;
    push(walk, waker);
}

static void follow_packet(struct walk *walk, struct frame *frame, const struct path_origin *origin,
                          struct path_answer *answer)
{
    snprintf(answer->detail, sizeof(answer->detail), "from %s", path_host_of(walk->path, origin->host));
    explain(walk, frame, within(walk, frame, origin->host, origin->time), answer);
    frame->host = origin->host;
    frame->subject = origin->sender;
    frame->time = origin->time;
}

static void step(struct walk *walk, struct frame *frame)
{
    const struct path_cluster *cluster = walk->path->cluster;
    struct path_answer answer = path_host_ask(cluster->hosts[frame->host], frame->subject, frame->time);
    const struct path_origin *origin =
        answer.packet >= 0 ? &cluster->origins[frame->host][answer.packet] : NULL;
    if (answer.tid)
        frame->waiter =
            (struct path_label){ .tid = answer.tid, .host = frame->host, .name = intern(walk, answer.name) };

    if (answer.kind == PATH_WAITING && answer.end > frame->time && walk->depth > 1) {
        /* It seems to have acted in its sleep. */
        answer.kind = PATH_UNKNOWN;
        answer.next = frame->subject;
        snprintf(answer.detail, sizeof(answer.detail), "missing events");
    }
    if (answer.kind == PATH_WAITING) {
        follow_waker(walk, frame, &answer);
    } else if (origin && origin->known) {
        follow_packet(walk, frame, origin, &answer);
    } else {
        explain(walk, frame, within(walk, frame, frame->host, answer.start), &answer);
        frame->subject = answer.next;
        frame->time = answer.start;
    }
}

static void reverse(struct path *path)
{
    for (size_t i = 0; i < path->count / 2; i++) {
        struct path_segment early = path->segments[path->count - 1 - i];
        path->segments[path->count - 1 - i] = path->segments[i];
        path->segments[i] = early;
    }
}

void path_walk(struct path *path, const struct path_cluster *cluster, const struct path_thread *thread,
               int64_t since, int64_t until)
{
    *path = (struct path){
        .cluster = cluster,
        .thread = *thread,
        .start = since > thread->start ? since : thread->start,
        .end = until < thread->end ? until : thread->end,
    };
    struct walk walk = { .path = path, .now = path->end };
    uint32_t host = (uint32_t)cluster->reference;
    push(&walk, (struct frame){ host, thread->subject, path->end, path->start, { .host = UINT32_MAX } });
    for (size_t in_place = 0; walk.depth > 0;) {
        struct frame *frame = &walk.frames[walk.depth - 1];
        int64_t before = walk.now;
        if (walk.now <= frame->floor) {
            walk.depth--;
            continue;
        }
        if (in_place > STEPS_IN_PLACE_MAX)
            frame->subject.type = PATH_NOBODY;
        step(&walk, frame);
        in_place = walk.now < before ? 0 : in_place + 1;
    }
    free(walk.frames);
    reverse(path);
}

void path_release(struct path *path)
{
    free(path->segments);
    string_table_release(&path->texts);
}
