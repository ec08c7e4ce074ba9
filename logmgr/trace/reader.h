/* reader.h - one pass over an LTTng kernel trace, in time order. Its memory does not grow with the events. */
#ifndef TRACE_READER_H
#define TRACE_READER_H

#include "common/error.h"
#include "logmgr/trace/event.h"

/* What the trace says of itself; "" where it is silent. It is filled in before the first event. */
struct trace_info {
    char host[256], kernel[128];
    int64_t complete_since; /* when the last of its streams began, or 0; known only at the end */
};

/* Returns 0 to go on, 1 to stop early, or -1 with the reason in err. */
typedef int trace_handler(const struct trace_event *event, void *context, struct cms_error *err);

/* path is the folder with the metadata file, or any above it that holds one kernel trace, such as a session's
 * with or without rotated chunks. Returns 0, or -1 with a reason that names path; the handler may have seen
 * events by then. errno is ENOENT if there is no kernel trace, ENOTUNIQ if there are several, and EBADMSG if
 * it is damaged. */
int trace_read(const char *path, struct trace_info *info, trace_handler *handler, void *context,
               struct cms_error *err);

#endif
