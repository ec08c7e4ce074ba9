/* mount_query.h - statvfs() with a deadline. Each call has a thread, and a path has one call at a time in the
 * whole process, so a mount that hangs for ever costs one thread. Thread-safe. */
#ifndef AGENT_MONITORS_MOUNT_QUERY_H
#define AGENT_MONITORS_MOUNT_QUERY_H

#include <stdint.h>
#include <sys/statvfs.h>

struct mount_query;

/* Begins a call, or joins the one that has not returned yet, whose deadline then stands. */
struct mount_query *mount_query_begin(const char *path, int64_t deadline);
/* Waits for it, and lets it go. Returns 0, the call's error number, or -1 if it has not returned. */
int mount_query_end(struct mount_query *query, struct statvfs *result);

#endif
