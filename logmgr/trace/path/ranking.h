/* ranking.h - a path's time, summed by what it is put down to. */
#ifndef TRACE_PATH_RANKING_H
#define TRACE_PATH_RANKING_H

#include "logmgr/trace/path/walk.h"

struct path_share {
    struct path_label label;
    int64_t total_ns, max_ns;
    size_t count;
};

/* The largest first. The caller frees them. */
struct path_share *path_rank(const struct path *path, size_t *count);

/* The same by kind alone. */
struct path_share *path_rank_kinds(const struct path *path, size_t *count);

#endif
