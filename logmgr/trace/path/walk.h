/* walk.h - a thread's critical path: its time, with each wait replaced by what ended that wait. */
#ifndef TRACE_PATH_WALK_H
#define TRACE_PATH_WALK_H

#include "common/string_table.h"
#include "logmgr/trace/path/cluster.h"

/* What time is put down to. It has no padding, so it can be compared as bytes. */
struct path_label {
    int64_t tid; /* 0 for a handler that no thread of its host waits for */
    uint32_t host;
    enum path_kind kind;
    uint32_t name, detail; /* for path_text() */
};

struct path_segment {
    int64_t start, end; /* on the reference host's clock */
    struct path_label label;
    int cpu; /* or -1 */
};

struct path {
    const struct path_cluster *cluster; /* borrowed */
    struct path_thread thread;
    int64_t start, end;
    struct path_segment *segments; /* in order; each starts where the last ended, and none is empty */
    size_t count, capacity;
    struct string_table texts;
};

/* The thread is one of the reference host's. The path spans the part of its life within since..until. */
void path_walk(struct path *path, const struct path_cluster *cluster, const struct path_thread *thread,
               int64_t since, int64_t until);
void path_release(struct path *path);

const char *path_kind_name(enum path_kind kind);

static inline const char *path_text(const struct path *path, uint32_t number)
{
    return string_table_get(&path->texts, number).data;
}

static inline const char *path_host_of(const struct path *path, size_t host)
{
    return path_host_name(path->cluster->hosts[host]);
}

#endif
