/* graph.h - libbabeltrace2's messages from one CTF trace of any domain, in time order. */
#ifndef TRACE_GRAPH_H
#define TRACE_GRAPH_H

#include "common/error.h"
#include "common/string_table.h"

#include <babeltrace2/babeltrace.h>

/* Returns 0 to go on, 1 to stop early, or -1 with the reason in err. The message is borrowed. */
typedef int trace_message_handler(const bt_message *message, void *context, struct cms_error *err);

/* The folders, of which there is at least one, are the chunks of one trace. Returns 0, or -1 with the
 * handler's reason or the library's in plain words (EBADMSG). The reason does not name the trace.
 * Where the library aborts, the process ends with a message and status 2. */
int trace_graph_run(const struct string_table *folders, trace_message_handler *handler, void *context,
                    struct cms_error *err);

#endif
