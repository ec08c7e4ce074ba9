#include "logmgr/trace/summary/threads.h"

struct thread *threads_find(const struct threads *threads, int32_t tid)
{
    struct thread *thread;

    HASH_FIND_INT(threads->table, &tid, thread);
    return thread;
}

struct thread *threads_get(struct threads *threads, int32_t tid, int64_t now)
{
    struct thread *thread = threads_find(threads, tid);

    if (!thread) {
        if (!(thread = calloc(1, sizeof(*thread))))
            return NULL;
        thread->tid = tid;
        HASH_ADD_INT(threads->table, tid, thread);
    }
    thread->seen = now;
    return thread;
}

static int larger_first(int64_t a, int64_t b, const struct thread *left, const struct thread *right)
{
    return a != b ? (a < b) - (a > b) : (left->tid > right->tid) - (left->tid < right->tid);
}

static int busiest_first(const void *left, const void *right, void *context)
{
    const struct thread *a = *(struct thread *const *)left, *b = *(struct thread *const *)right;
    enum period period = *(enum period *)context;

    return larger_first(a->cpu_ns[period], b->cpu_ns[period], a, b);
}

static int latest_first(const void *left, const void *right)
{
    const struct thread *a = *(struct thread *const *)left, *b = *(struct thread *const *)right;

    return larger_first(a->seen, b->seen, a, b);
}

static struct thread **make_list(const struct threads *threads)
{
    return calloc(HASH_COUNT(threads->table) + 1, sizeof(struct thread *));
}

int threads_trim(struct threads *threads)
{
    size_t count = 0;

    if (HASH_COUNT(threads->table) < THREADS_MAX)
        return 0;
    struct thread **list = make_list(threads);
    if (!list)
        return -1;
    for (struct thread *thread = threads->table; thread; thread = thread->hh.next)
        list[count++] = thread;
    qsort(list, count, sizeof(struct thread *), latest_first);
    qsort_r(list + count / 2, count - count / 2, sizeof(struct thread *), busiest_first,
            &(enum period){ WHOLE });
    for (size_t i = count - count / 4; i < count && threads->table; i++) {
        threads->forgotten++;
        threads->forgotten_ns += list[i]->cpu_ns[WHOLE];
        HASH_DEL(threads->table, list[i]);
        free(list[i]);
    }
    free(list);
    return 0;
}

struct thread **threads_rank(const struct threads *threads, enum period period, size_t *count)
{
    struct thread **list = make_list(threads);

    *count = 0;
    if (!list)
        return NULL;
    for (struct thread *thread = threads->table; thread; thread = thread->hh.next)
        if (thread->cpu_ns[period])
            list[(*count)++] = thread;
    qsort_r(list, *count, sizeof(struct thread *), busiest_first, &period);
    return list;
}

void threads_begin_second(struct threads *threads)
{
    for (struct thread *thread = threads->table; thread; thread = thread->hh.next)
        thread->cpu_ns[SECOND] = 0;
}

void threads_release(struct threads *threads)
{
    struct thread *thread = threads->table;

    HASH_CLEAR(hh, threads->table);
    while (thread) {
        struct thread *next = thread->hh.next;
        free(thread);
        thread = next;
    }
}

void thread_rename(struct thread *thread, const char *name)
{
    size_t len = strnlen(name, sizeof(thread->name) - 1);

    if (len) {
        memmove(thread->name, name, len);
        thread->name[len] = '\0';
    }
}
