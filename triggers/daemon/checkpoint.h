/* checkpoint.h - a file of checksummed entries, of which the first is whole and the others add to it; and the
 * parts inside an entry. Threads: one at a time for each file. */
#ifndef TRIGGERS_DAEMON_CHECKPOINT_H
#define TRIGGERS_DAEMON_CHECKPOINT_H

#include "common/buffer.h"
#include "server/folder.h"

enum {
    CHECKPOINT_VERSION = 2
};

/* Zeroed but for folder and name at first. */
struct checkpoint {
    const struct folder *folder;
    const char *name;
    uint64_t size, first_size; /* 0 until it is replaced, and again after any failure */
    uint64_t seed;             /* of the later entries' checksums */
};

/* These return once the entry survives a power cut. After a failure the earlier ones are still there. */
int checkpoint_replace(struct checkpoint *file, struct span entry, struct cms_error *err);
/* Only while its size is known. */
int checkpoint_append(struct checkpoint *file, struct span entry, struct cms_error *err);
/* Gives the entries, each for checkpoint_take_bytes(), without a last one that a crash has cut short.
 * Returns 1, or 0 if there is no such file. A damaged (EBADMSG) or newer one is an error. */
int checkpoint_load(const struct checkpoint *file, struct buffer *entries, struct cms_error *err);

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
