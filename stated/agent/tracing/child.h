/* child.h - running cms-trace, which has the libraries that the agent does without. Thread-safe. */
#ifndef AGENT_TRACING_CHILD_H
#define AGENT_TRACING_CHILD_H

#include "server/subprocess.h"
#include "stated/agent/tracing/settings.h"

#include <jansson.h>

struct child_order {
    const struct tracing_settings *settings;
    const char *node, *folder;
    const char *command;
    json_t *events; /* an array, or NULL */
    int64_t at;     /* by this node's clock, or 0 */
};

/* how has the timeout, and may have cancelled and take_output. Unless result is NULL, it is set on success to
 * the object that was printed. */
int child_run(const struct child_order *order, struct subprocess how, json_t **result, struct cms_error *err);

#endif
