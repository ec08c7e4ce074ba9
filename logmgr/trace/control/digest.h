/* digest.h - what a snapshot holds, in a few lines. */
#ifndef TRACE_CONTROL_DIGEST_H
#define TRACE_CONTROL_DIGEST_H

#include "common/buffer.h"

/* Zeroed at first; the caller releases text. */
struct digest {
    struct buffer text; /* printable, without a last newline */
    size_t lines;
    uint64_t events;
    bool is_damaged; /* text has the cause */
};

/* Reads the traces of the kernel and of user space that lie under path. */
void digest_read(struct digest *digest, const char *path);

#endif
