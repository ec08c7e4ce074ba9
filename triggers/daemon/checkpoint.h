/* checkpoint.h - a file that is replaced whole, with a version and a checksum, and the parts inside it.
 * Threads: one at a time for each file. */
#ifndef TRIGGERS_DAEMON_CHECKPOINT_H
#define TRIGGERS_DAEMON_CHECKPOINT_H

#include "common/buffer.h"
#include "server/folder.h"

/* Returns once the bytes survive a power cut. After a failure the old ones are still there. */
int checkpoint_save(const struct folder *folder, const char *name, struct span bytes, struct cms_error *err);
/* Returns 1, or 0 if there is no such file. A damaged or newer one is an error, and stays where it is. */
int checkpoint_load(const struct folder *folder, const char *name, struct buffer *bytes,
                    struct cms_error *err);

void checkpoint_add_number(struct buffer *out, int64_t number);
void checkpoint_add_bytes(struct buffer *out, struct span bytes);
/* The same, for bytes that are appended between these two calls. */
size_t checkpoint_begin_bytes(struct buffer *out);
void checkpoint_end_bytes(struct buffer *out, size_t begun);

/* Past the end, failed is set and all parts are 0 or empty. */
struct checkpoint_reader {
    struct span rest;
    bool failed;
};

int64_t checkpoint_take_number(struct checkpoint_reader *reader);
struct span checkpoint_take_bytes(struct checkpoint_reader *reader);

#endif
