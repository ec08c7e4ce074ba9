#include "logmgr/trace/app/reducer.h"

#include "common/text.h"
#include "logmgr/trace/app/tally.h"
#include "logmgr/trace/event.h"

#include <errno.h>
#include <signal.h>

#include <uthash.h>

#define OPEN_FIRST_TOLD (10 * NSEC_PER_SEC)

enum {
    DEPTH_MAX = 32,
    THREADS_MAX = 4096 /* of one user */
};

struct open_region {
    int64_t began, told_after;
    char name[APP_NAME_MAX + 1];
};

struct thread {
    int32_t tid, pid, rank;
    char job[36], program[20];
    int64_t time;   /* of its last event */
    bool is_active; /* since the last flush */
    bool has_ended; /* before the last flush, so it can have no more events */
    size_t depth, too_deep;
    struct open_region regions[DEPTH_MAX];
    UT_hash_handle hh;
};

struct entry {
    struct tally tally;
    UT_hash_handle hh;
};

/* Each has limits of its own, so that none can crowd out another. */
struct user {
    uint32_t uid;
    struct thread *threads;
    struct entry *entries;
    UT_hash_handle hh;
};

struct app_reducer {
    app_record_handler *handler;
    void *context;
    struct user *users;
};

#define FREE_TABLE(head)                                                                                     \
    do {                                                                                                     \
        __typeof__(head) item = (head), next_item;                                                           \
        HASH_CLEAR(hh, head);                                                                                \
        for (; item; item = next_item) {                                                                     \
            next_item = item->hh.next;                                                                       \
            free(item);                                                                                      \
        }                                                                                                    \
    } while (0)

static struct span cut_name(const char *name)
{
    return text_cut(span_of(name), APP_NAME_MAX);
}

static void copy_text(char *to, size_t size, struct span text)
{
    text = text_cut(text, size - 1);
    memset(to, 0, size);
    if (text.len)
        memcpy(to, text.data, text.len);
}

static void count_event(struct user *user, const struct app_event *event)
{
    struct tally_key key;
    struct entry *entry;

    memset(&key, 0, sizeof(key));
    key.uid = user->uid;
    key.kind = event->kind;
    copy_text(key.job, sizeof(key.job), span_of(event->job));
    copy_text(key.name, sizeof(key.name), cut_name(event->name));
    HASH_FIND(hh, user->entries, &key, sizeof(key), entry);
    if (!entry && HASH_COUNT(user->entries) >= APP_TALLIES_MAX) {
        copy_text(key.job, sizeof(key.job), span_of(NULL));
        copy_text(key.name, sizeof(key.name), span_of("(other)"));
        HASH_FIND(hh, user->entries, &key, sizeof(key), entry);
    }
    if (!entry && (entry = calloc(1, sizeof(*entry)))) {
        entry->tally.key = key;
        HASH_ADD(hh, user->entries, tally.key, sizeof(key), entry);
    }
    if (entry)
        tally_add(&entry->tally, event);
}

static void count_region(struct user *user, const struct thread *thread, const struct open_region *region,
                         enum app_kind kind, int64_t time)
{
    count_event(user, &(struct app_event){ kind, time, user->uid, thread->pid, thread->tid, thread->rank, 0,
                                           thread->program, thread->job, region->name,
                                           (double)(time - region->began) });
}

static struct thread *find_thread(struct user *user, const struct app_event *event)
{
    struct thread *thread;

    HASH_FIND(hh, user->threads, &event->tid, sizeof(event->tid), thread);
    if (!thread && HASH_COUNT(user->threads) < THREADS_MAX && (thread = calloc(1, sizeof(*thread)))) {
        thread->tid = event->tid;
        HASH_ADD(hh, user->threads, tid, sizeof(thread->tid), thread);
    }
    if (!thread)
        return NULL;
    if (thread->pid != event->pid)
        thread->depth = thread->too_deep = 0;
    thread->pid = event->pid;
    thread->rank = event->rank;
    thread->is_active = true;
    copy_text(thread->job, sizeof(thread->job), span_of(event->job));
    copy_text(thread->program, sizeof(thread->program), span_of(event->program));
    return thread;
}

static void begin_region(struct thread *thread, const struct app_event *event)
{
    if (thread->depth == DEPTH_MAX) {
        thread->too_deep++;
        return;
    }
    struct open_region *region = &thread->regions[thread->depth++];
    region->began = event->time;
    region->told_after = OPEN_FIRST_TOLD;
    copy_text(region->name, sizeof(region->name), cut_name(event->name));
}

/* An end without a begin is of a region that began before the tracing did. */
static void end_region(struct user *user, struct thread *thread, const struct app_event *event)
{
    size_t found = thread->depth;

    if (thread->too_deep) {
        thread->too_deep--;
        return;
    }
    while (found && !span_is(cut_name(event->name), thread->regions[found - 1].name))
        found--;
    while (found && thread->depth >= found)
        count_region(user, thread, &thread->regions[--thread->depth], APP_END, event->time);
}

static void add_boundary(struct user *user, const struct app_event *event)
{
    struct thread *thread = find_thread(user, event);

    if (!thread) {
        count_event(user, &(struct app_event){ .kind = APP_LOST, .time = event->time, .value = 1 });
        return;
    }
    /* CPUs are rotated one by one, so a thread that moves can leave an older event in a newer chunk. */
    if (event->time < thread->time)
        return;
    thread->time = event->time;
    if (event->kind == APP_BEGIN)
        begin_region(thread, event);
    else
        end_region(user, thread, event);
}

void app_reducer_add(struct app_reducer *reducer, const struct app_event *event)
{
    struct user *user;

    HASH_FIND(hh, reducer->users, &event->uid, sizeof(event->uid), user);
    if (!user) {
        if (!(user = calloc(1, sizeof(*user))))
            return;
        user->uid = event->uid;
        HASH_ADD(hh, reducer->users, uid, sizeof(user->uid), user);
    }
    if (event->kind == APP_LOST) /* or a region's begin could meet a later one's end */
        FREE_TABLE(user->threads);
    if (event->kind == APP_BEGIN || event->kind == APP_END)
        add_boundary(user, event);
    else
        count_event(user, event);
}

static void count_open_regions(struct user *user, struct thread *thread, int64_t now, bool is_last)
{
    for (struct open_region *region = thread->regions; region < thread->regions + thread->depth; region++) {
        int64_t age = now - region->began;
        if (age > 0 && (is_last || age >= region->told_after))
            count_region(user, thread, region, APP_BEGIN, now);
        while (age >= region->told_after && region->told_after < INT64_MAX / 2)
            region->told_after *= 2;
    }
}

/* A process that has just ended may yet have events in the next chunk. */
static void review_threads(struct user *user, int64_t now, bool is_last)
{
    struct thread *thread, *next;

    HASH_ITER (hh, user->threads, thread, next) {
        if (!thread->is_active && (!thread->depth || thread->has_ended)) {
            HASH_DEL(user->threads,
                     thread); /* NOLINT(clang-analyzer-unix.Malloc): uthash keeps its head right */
            free(thread);
            continue;
        }
        thread->is_active = false;
        thread->has_ended = thread->pid <= 0 || (tgkill(thread->pid, thread->tid, 0) < 0 && errno != EPERM);
        if (!thread->has_ended)
            count_open_regions(user, thread, now, is_last);
    }
}

/* Open regions first, and the longest of them: a snapshot shows only a few lines. */
static int compare_entries(const struct entry *a, const struct entry *b)
{
    if (a->tally.key.kind != b->tally.key.kind)
        return (int)a->tally.key.kind - (int)b->tally.key.kind;
    return a->tally.key.kind > APP_END
               ? 0
               : (a->tally.total < b->tally.total) - (a->tally.total > b->tally.total);
}

void app_reducer_flush(struct app_reducer *reducer, int64_t now, bool is_last)
{
    for (struct user *user = reducer->users; user; user = user->hh.next) {
        review_threads(user, now * 1000, is_last);
        HASH_SORT(user->entries, compare_entries);
        for (const struct entry *entry = user->entries; entry; entry = entry->hh.next)
            tally_tell(&entry->tally, reducer->handler, reducer->context);
        FREE_TABLE(user->entries);
    }
}

struct app_reducer *app_reducer_create(app_record_handler *handler, void *context)
{
    struct app_reducer *reducer = malloc(sizeof(*reducer));

    if (reducer)
        *reducer = (struct app_reducer){ handler, context, NULL };
    return reducer;
}

void app_reducer_destroy(struct app_reducer *reducer)
{
    for (struct user *user = reducer->users; user; user = user->hh.next) {
        FREE_TABLE(user->threads);
        FREE_TABLE(user->entries);
    }
    FREE_TABLE(reducer->users);
    free(reducer);
}
