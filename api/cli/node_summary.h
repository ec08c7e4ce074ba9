/* node_summary.h - the page of cms nodes: a line for each state and reason, the worst state first.
 * A zeroed struct is an empty summary. No memory ends the process. */
#ifndef CLI_NODE_SUMMARY_H
#define CLI_NODE_SUMMARY_H

#include "cli/output.h"

#include <cms/stream.h>

struct node_summary {
    bool whole; /* if not set, the rarest reasons of each state share a line, so that all fits a screen */
    struct buffer groups;
};

/* Takes a row of /v1/nodes?summary=1. */
void node_summary_add(struct node_summary *summary, struct cms_row *row);
/* Shows the page, and frees the memory. */
void node_summary_finish(struct node_summary *summary, struct output *output);

#endif
