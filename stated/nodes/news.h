/* news.h - a row of a node's history as a record for the log. */
#ifndef STATED_NODES_NEWS_H
#define STATED_NODES_NEWS_H

#include "stated/nodes/history.h"

/* Appends a line for POST /v1/log, of type node.state or node.note. */
void news_add_record(struct buffer *out, const struct history_row *row);

#endif
