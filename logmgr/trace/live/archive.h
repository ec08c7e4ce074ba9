/* archive.h - the finished chunks of a session that something else rotates. */
#ifndef TRACE_LIVE_ARCHIVE_H
#define TRACE_LIVE_ARCHIVE_H

#include "logmgr/trace/live/live.h"

struct archive {
    const char *session; /* the folder that holds, or will hold, "archives" */
    uint64_t max_disk;   /* bytes of finished chunks; 0: any */
    bool deletes;        /* each chunk once it is summarized */
};

/* Applies the disk budget, and summarizes the oldest chunk that has not been. Returns 1, 0 if there is none,
 * or -1. */
int archive_step(const struct archive *archive, struct live *live, struct cms_error *err);

#endif
