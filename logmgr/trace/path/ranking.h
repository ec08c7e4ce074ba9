/* ranking.h - a path's time, summed by what it is put down to. */
#ifndef TRACE_PATH_RANKING_H
#define TRACE_PATH_RANKING_H

#include "logmgr/trace/path/walk.h"

struct path_share {
    struct path_label label;
    int64_t total_ns, max_ns;
    size_t count;
};

enum path_grouping {
    PATH_BY_THREAD,
    PATH_BY_NAME, /* threads of one name together; the labels have no tid */
    PATH_BY_KIND, /* the labels have nothing but a kind */
};

/* The largest first. The caller frees them. */
struct path_share *path_rank(const struct path *path, enum path_grouping grouping, size_t *count);

#endif
