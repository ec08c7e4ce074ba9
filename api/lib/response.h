/* response.h - taking an HTTP/1.1 response apart into its status and the lines of its body, with no I/O.
 * A zeroed struct is ready for a response. */
#ifndef LIB_RESPONSE_H
#define LIB_RESPONSE_H

#include "common/buffer.h"
#include "common/error.h"

enum response_step {
    RESPONSE_FAILED = -1, /* ECONNRESET if it was cut short, EPROTO if it is no HTTP */
    RESPONSE_END,
    RESPONSE_LINE,
    RESPONSE_AGAIN /* more bytes are needed */
};

struct response {
    struct buffer input; /* the caller appends what arrives */
    bool closed;         /* the caller sets this when no more will */
    int status;          /* 0 until the status line is in */
    uint64_t change;     /* the header Cms-Change, or 0 */

    /* The rest is private. */
    int state, framing;
    uint64_t left; /* of the chunk or the body */
    size_t head_len;
    struct buffer body;
    size_t body_used, body_searched;
};

/* The line has no newline, is not empty, and lasts until the next call. */
enum response_step response_next(struct response *response, struct span *line, struct cms_error *err);
void response_release(struct response *response);

#endif
