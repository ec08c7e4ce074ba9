/* tracer.h - sessions of the node's LTTng daemon, through liblttng-ctl. Each has one channel in a domain. */
#ifndef TRACE_CONTROL_TRACER_H
#define TRACE_CONTROL_TRACER_H

#include "logmgr/trace/control/events.h"

#include <limits.h>

enum tracer_state {
    TRACER_ABSENT,
    TRACER_STOPPED,
    TRACER_RUNNING
};

struct tracer_plan {
    const char *folder;   /* where it writes; NULL for one that overwrites its buffers until a snapshot */
    bool user, kernel;    /* a kernel that cannot be traced is left out */
    uint64_t buffer_size; /* for each CPU, and in user space for each user */
    uint64_t disk_size;   /* of an unrotated chunk, in user space for each user; the oldest events give way */
};

/* Returns a state, or -1. errno is ENOTCONN if there is no daemon. */
int tracer_state(const char *session, struct cms_error *err);
/* Unless it exists. */
int tracer_create(const char *session, const struct tracer_plan *plan, struct cms_error *err);
bool tracer_has_kernel(const char *session);
/* Switches these on, and all others off. Those of a domain that the session lacks are passed over. */
int tracer_set_rules(const char *session, const struct event_rules *rules, struct cms_error *err);

/* Each does nothing to a session that is in that state already. */
int tracer_start(const char *session, struct cms_error *err);
int tracer_stop(const char *session, struct cms_error *err);
int tracer_destroy(const char *session, struct cms_error *err);

/* Ends the current chunk, and waits until it lies whole in the folder chunk. */
int tracer_rotate(const char *session, char chunk[PATH_MAX], struct cms_error *err);
/* Whether a stream has come to its last file, after which LTTng overwrites the first without a word. */
bool tracer_chunk_is_full(const char *chunk);
/* Writes the newest events, of at most max_bytes, somewhere under folder. */
int tracer_snapshot(const char *session, const char *folder, uint64_t max_bytes, struct cms_error *err);

#endif
