/* tail.h - following one chosen manager, for daemons that must read every journal. */
#ifndef LIB_TAIL_H
#define LIB_TAIL_H

#include "common/endpoint.h"

#include <cms/query.h>

/* cms_tail(), of one of the handle's managers. With NULL it is the first that answers. */
struct cms_stream *tail_open(struct cms *cms, const struct endpoint *manager, const struct cms_query *query,
                             const char *cursor, struct cms_error *err);

#endif
