/* column.h - byte planes, and the compressed format that SQL's UNCOMPRESS() reads. */
#ifndef LOGMGR_STORE_COLUMN_H
#define LOGMGR_STORE_COLUMN_H

#include "common/buffer.h"

#include <libdeflate.h>

/* Appends a 32-bit little-endian length and a zlib stream; nothing for no bytes. */
void column_compress(struct libdeflate_compressor *compressor, struct span bytes, struct buffer *out);
/* The same for planes of count bytes. Low planes that are noise are left as they are, to be read faster. */
void column_compress_planes(struct libdeflate_compressor *compressor, struct span planes, size_t count,
                            struct buffer *out);
/* Replaces out's contents. False if the bytes are damaged. */
bool column_inflate(struct libdeflate_decompressor *decompressor, struct span bytes, struct buffer *out);

/* Replaces out's contents with at least min_planes planes. */
void column_split(const uint64_t *numbers, size_t count, size_t min_planes, struct buffer *out);

/* Inflated planes. */
struct column {
    const uint8_t *planes;
    uint32_t count, width;
};

static inline uint64_t column_get(struct column column, size_t row)
{
    uint64_t number = 0;

    for (uint32_t plane = column.width; plane-- > 0;)
        number = number << 8 | column.planes[(size_t)plane * column.count + row];
    return number;
}

/* column_get() for each of count rising rows, several times quicker. */
void column_gather(struct column column, const uint16_t *rows, size_t count, uint64_t *numbers);
/* The same for a column of at most two planes. */
void column_gather_short(struct column column, const uint16_t *rows, size_t count, uint16_t *numbers);

#endif
