#include "logmgr/store/column.h"

#include "logmgr/store/block.h"
#include "server/memory.h"

#include <endian.h>

#define ZLIB_HEADER "\x78\x9c"

enum {
    SAMPLE_BYTES = 4096
};

/* Above any sound column: a damaged length must not ask for gigabytes. */
enum {
    MAX_INFLATED = 8 << 20
};

/* A stored block of RFC 1951, 3.2.4. It ends on a byte boundary, so any other block may follow. */
static void add_stored(struct span bytes, struct buffer *out)
{
    uint16_t lengths[2] = { htole16((uint16_t)bytes.len), htole16((uint16_t)~bytes.len) };

    buffer_add_char(out, 0);
    buffer_add(out, lengths, sizeof(lengths));
    buffer_add_span(out, bytes);
}

static bool is_noise(struct libdeflate_compressor *compressor, const char *plane)
{
    char squeezed[SAMPLE_BYTES * 98 / 100];

    return libdeflate_deflate_compress(compressor, plane, SAMPLE_BYTES, squeezed, sizeof(squeezed)) == 0;
}

void column_compress_planes(struct libdeflate_compressor *compressor, struct span planes, size_t count,
                            struct buffer *out)
{
    if (!planes.len)
        return;
    uint32_t length = htole32((uint32_t)planes.len),
             checksum = htobe32(libdeflate_adler32(1, planes.data, planes.len));
    buffer_add(out, &length, sizeof(length));
    buffer_add(out, ZLIB_HEADER, 2);
    for (; count >= SAMPLE_BYTES && planes.len > count &&
           is_noise(compressor, planes.data + (count - SAMPLE_BYTES) / 2);
         planes = span_after(planes, count))
        add_stored(span_make(planes.data, count), out);

    size_t bound = libdeflate_deflate_compress_bound(compressor, planes.len);
    char *end = memory_require(buffer_reserve(out, bound));
    buffer_commit(out, libdeflate_deflate_compress(compressor, planes.data, planes.len, end, bound));
    buffer_add(out, &checksum, sizeof(checksum));
}

void column_compress(struct libdeflate_compressor *compressor, struct span bytes, struct buffer *out)
{
    column_compress_planes(compressor, bytes, bytes.len, out);
}

bool column_inflate(struct libdeflate_decompressor *decompressor, struct span bytes, struct buffer *out)
{
    uint32_t length;

    buffer_clear(out);
    if (bytes.len <= sizeof(length))
        return bytes.len == 0;
    memcpy(&length, bytes.data, sizeof(length));
    length = le32toh(length);
    bytes = span_after(bytes, sizeof(length));
    if (length > MAX_INFLATED)
        return false;
    char *end = memory_require(buffer_reserve(out, length));
    if (libdeflate_zlib_decompress(decompressor, bytes.data, bytes.len, end, length, NULL) !=
        LIBDEFLATE_SUCCESS)
        return false;
    buffer_commit(out, length);
    return true;
}

void column_split(const uint64_t *numbers, size_t count, size_t min_planes, struct buffer *out)
{
    uint64_t used = 0;

    for (size_t i = 0; i < count; i++)
        used |= numbers[i];
    buffer_clear(out);
    for (size_t plane = 0; plane < min_planes || (plane < 8 && used >> 8 * plane); plane++) {
        char *restrict end = memory_require(buffer_reserve(out, count));
        for (size_t i = 0; i < count; i++)
            end[i] = (char)(numbers[i] >> 8 * plane);
        buffer_commit(out, count);
    }
}

void column_gather_short(struct column column, const uint16_t *rows, size_t count, uint16_t *restrict numbers)
{
    if (column.width == 0) {
        memset(numbers, 0, count * sizeof(*numbers));
        return;
    }
    const uint8_t *low = column.planes, *high = column.width > 1 ? low + column.count : low;
    uint16_t scale = column.width > 1 ? 256 : 0;
    if (count == column.count) { /* all rows, which the compiler does with vectors */
        for (size_t i = 0; i < count; i++)
            numbers[i] = (uint16_t)(high[i] * scale + low[i]);
    } else {
        for (size_t i = 0; i < count; i++)
            numbers[i] = (uint16_t)(high[rows[i]] * scale + low[rows[i]]);
    }
}

void column_gather(struct column column, const uint16_t *rows, size_t count, uint64_t *restrict numbers)
{
    uint16_t pair[BLOCK_MAX_ROWS];

    memset(numbers, 0, count * sizeof(*numbers));
    for (uint32_t plane = 0; plane < column.width; plane += 2) {
        struct column rest = { column.planes + (size_t)plane * column.count, column.count,
                               column.width - plane };
        column_gather_short(rest, rows, count, pair);
        for (size_t i = 0; i < count; i++)
            numbers[i] |= (uint64_t)pair[i] << 8 * plane;
    }
}
