/* tail_private.h - the tail of one manager, as tail_all.c steers it. */
#ifndef LIB_TAIL_PRIVATE_H
#define LIB_TAIL_PRIVATE_H

#include "lib/held.h"
#include "lib/stream.h"
#include "lib/tail.h"

struct tail {
    struct cms_stream stream;
    struct service *service;
    const struct endpoint *manager; /* the one whose journal the cursor is in, once one has answered */
    const struct endpoint *only;    /* the one to ask first and last, or NULL for any */
    struct buffer filter, limit;    /* encoded parameters */
    struct buffer position;         /* the cursor of the last line read, which held lines may precede */
    /* The earlier matches have no cursors, so they are held back until the first cursor comes: a lost
     * connection can then drop them and start again. Too many to hold are passed on, and then it cannot. */
    struct held held;
    bool overflowed;
    struct buffer line;
    bool in_outage, has_answered;
    struct stream_retry retry;
    bool wants_places;
    struct buffer places; /* a cursor for every journal, just after the earlier matches */
};

/* Replaces the text, and ends it with a NUL. */
void tail_set_text(struct buffer *buffer, struct span text);

#endif
