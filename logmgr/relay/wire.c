#include "logmgr/relay/wire.h"

#include "logmgr/journal/little_endian.h"
#include "server/memory.h"

#include <errno.h>

#include <libdeflate.h>

enum {
    SIZE_BYTES = 4,
    FASTEST_LEVEL = 1
};

void wire_pack(struct span records, struct buffer *body)
{
    struct libdeflate_compressor *compressor = memory_require(libdeflate_alloc_compressor(FASTEST_LEVEL));
    size_t room = libdeflate_zlib_compress_bound(compressor, records.len);

    buffer_clear(body);
    char *at = memory_require(buffer_reserve(body, SIZE_BYTES + room));
    put_u32(&at, (uint32_t)records.len);
    buffer_commit(body,
                  SIZE_BYTES + libdeflate_zlib_compress(compressor, records.data, records.len, at, room));
    libdeflate_free_compressor(compressor);
}

int wire_unpack(struct span body, struct buffer *records, struct cms_error *err)
{
    const char *at = body.data;
    size_t size = body.len > SIZE_BYTES ? take_u32(&at) : SIZE_MAX;

    buffer_clear(records);
    if (size > (size_t)2 * WIRE_BATCH_BYTES)
        return cms_error_set(err, EINVAL, "the body is not a relay's batch");
    struct libdeflate_decompressor *decompressor = memory_require(libdeflate_alloc_decompressor());
    enum libdeflate_result result =
        libdeflate_zlib_decompress(decompressor, at, body.len - SIZE_BYTES,
                                   memory_require(buffer_reserve(records, size + 1)), size, NULL);
    libdeflate_free_decompressor(decompressor);
    if (result != LIBDEFLATE_SUCCESS)
        return cms_error_set(err, EINVAL, "the batch is damaged: it does not inflate");
    buffer_commit(records, size);
    return 0;
}
