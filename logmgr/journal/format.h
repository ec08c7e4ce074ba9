/* format.h - the journal's files, byte by byte. Numbers are little-endian, checksums are XXH3.
 *
 *   state                 a state header, twice (state_file.h)
 *   marks                 a segment header and one frame that holds every mark
 *   0000010000000000.seg  a segment header and frames; the name is the number of its first record
 *
 * A frame is one append: a frame header, the encoded records and the encoded marks.
 * Every header is a tag, the format version, 64-bit words and a checksum. Later versions must keep the size
 * of each header, so that this one can tell them from damage. */
#ifndef LOGMGR_JOURNAL_FORMAT_H
#define LOGMGR_JOURNAL_FORMAT_H

#include "common/error.h"
#include "common/span.h"

#include <stdint.h>

#define HEADER_SIZE(words) (4 + 4 + 8 * (words) + 8)
#define FRAME_TAG "CMSF"

enum {
    JOURNAL_FORMAT = 1,
    EPOCH_SHIFT = 40,
    SEGMENT_HEADER_SIZE = HEADER_SIZE(5),
    FRAME_HEADER_SIZE = HEADER_SIZE(4),
    STATE_HEADER_SIZE = HEADER_SIZE(6),
};

struct journal_identity {
    uint64_t id;
    /* Seeds the checksums of frame headers and never leaves the folder. So the search for the next frame
     * after damage cannot mistake a sender's message for one. */
    uint64_t salt;
};

struct segment_header {
    struct journal_identity identity;
    uint64_t first;
    uint64_t previous_end; /* the position after the last record of earlier segments; 0 if none had any */
    int64_t created;
};

struct frame_header {
    uint64_t first;
    uint32_t count;
    uint32_t records_len;
    uint64_t marks_len;
    uint64_t checksum; /* frame_checksum() */
};

struct journal_state {
    struct journal_identity identity;
    uint64_t epoch;       /* the highest that may be in use */
    uint64_t stored;      /* a hint: the database has the last word */
    uint64_t records_end; /* records up to here were synced, so their absence is a loss */
    uint64_t replay_from; /* the file marks covers the segments before this position */
};

void segment_header_encode(char out[SEGMENT_HEADER_SIZE], const struct segment_header *header);
void frame_header_encode(char out[FRAME_HEADER_SIZE], const struct frame_header *header, uint64_t salt);
void state_header_encode(char out[STATE_HEADER_SIZE], const struct journal_state *state);

/* Each returns 1; 0 if the bytes do not start with a sound header; or -1 for a newer format. */
int segment_header_decode(struct span bytes, struct segment_header *header, struct cms_error *err);
int frame_header_decode(struct span bytes, struct frame_header *header, uint64_t salt, struct cms_error *err);
int state_header_decode(struct span bytes, struct journal_state *state, struct cms_error *err);

/* records_hash is XXH3_64bits() of the records, which a reader may have taken in pieces. */
uint64_t frame_checksum(uint64_t records_hash, struct span marks);

struct segment_name {
    char text[24];
};

struct segment_name segment_name(uint64_t first);
bool segment_name_parse(const char *name, uint64_t *first);

#endif
