/* scanner.h - walks the sound frames of one file and steps over damage, in bounded memory.
 * Ownership: spans borrow from the scanner until its next call. Threads: one at a time.
 * Errors: -1 with the file's path in err; the call may be repeated. */
#ifndef LOGMGR_JOURNAL_SCANNER_H
#define LOGMGR_JOURNAL_SCANNER_H

#include "common/buffer.h"
#include "logmgr/journal/format.h"
#include "server/folder.h"

enum {
    SCANNER_READ_SIZE = 256 * 1024 /* more than the largest record */
};

/* A zeroed one is closed. */
struct scanner {
    uint64_t offset;  /* where the next frame is looked for; the owner may move it to any frame */
    uint64_t limit;   /* nothing beyond it is read; the owner may raise it */
    uint64_t damaged; /* bytes stepped over so far */

    const struct folder *folder;
    struct segment_name name;
    uint64_t salt;
    int fd;
    struct buffer window;
    uint64_t window_offset;
};

struct frame {
    struct frame_header header;
    uint64_t records_offset;
    struct span marks;
};

/* Starts at the first frame, with the file's size as the limit. errno is ENOENT if there is no such file. */
int scanner_open(struct scanner *scanner, const struct folder *folder, const char *name, uint64_t salt,
                 struct cms_error *err);
void scanner_close(struct scanner *scanner);

/* Returns 1, or 0 if the header is damaged. */
int scanner_read_header(struct scanner *scanner, struct segment_header *header, struct cms_error *err);
/* Finds the next sound frame that ends after a position. Returns 1, or 0 at the limit. */
int scanner_next(struct scanner *scanner, uint64_t position, struct frame *frame, struct cms_error *err);
/* The bytes from an offset on: at least the wanted number, unless the limit or the file's end comes first. */
int scanner_view(struct scanner *scanner, uint64_t offset, size_t wanted, struct span *bytes,
                 struct cms_error *err);
/* Gives back a large window. */
void scanner_rest(struct scanner *scanner);

#endif
