#include "common/source.h"

#include <errno.h>
#include <iconv.h>
#include <poll.h>
#include <unistd.h>

#include <zlib.h>

enum {
    PIECE_SIZE = 128 << 10,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS
};

#define GZIP_MAGIC "\x1f\x8b"
#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

struct magic {
    const char *bytes, *name;
};

static const struct magic packings[] = {
    { GZIP_MAGIC, "gzip" },    { "\3757zXZ", "xz" }, { "\x28\xb5\x2f\xfd", "zstd" },
    { "BZh91AY&SY", "bzip2" }, { "PK\3\4", "zip" },
};
static const struct magic marks[] = {
    { "\xef\xbb\xbf", "UTF-8" },
    { "\xff\xfe", "UTF-16LE" },
    { "\xfe\xff", "UTF-16BE" },
};

/* Bytes pass from the file to packed, from there to encoded, and from there to the caller. */
struct source {
    int fd;
    bool unpack, at_end;
    uint64_t position;
    struct buffer packed, encoded;
    bool knows_packing, is_gzip, in_member;
    z_stream gzip;
    bool knows_encoding, is_utf16;
    iconv_t utf16;
};

struct source *source_create(int fd, bool unpack, struct cms_error *err)
{
    struct source *source = malloc(sizeof(*source));

    if (source)
        *source = (struct source){ .fd = fd, .unpack = unpack, .knows_packing = !unpack };
    else
        cms_error_set(err, ENOMEM, "out of memory");
    return source;
}

void source_destroy(struct source *source)
{
    if (!source)
        return;
    if (source->is_gzip)
        inflateEnd(&source->gzip);
    if (source->is_utf16)
        iconv_close(source->utf16);
    buffer_release(&source->packed);
    buffer_release(&source->encoded);
    free(source);
}

uint64_t source_position(const struct source *source)
{
    return source->position;
}

static int read_file(struct source *source, struct cms_error *err)
{
    char *room = buffer_reserve(&source->packed, PIECE_SIZE);
    ssize_t len;

    if (!room)
        return cms_error_set(err, ENOMEM, "out of memory");
    while ((len = read(source->fd, room, PIECE_SIZE)) < 0) {
        if (errno != EAGAIN && errno != EINTR)
            return cms_error_set(err, errno, "%m");
        poll(&(struct pollfd){ .fd = source->fd, .events = POLLIN }, 1, -1);
    }
    buffer_commit(&source->packed, (size_t)len);
    source->position += (uint64_t)len;
    source->at_end = len == 0;
    return 0;
}

/* Sets *found, perhaps to NULL. Returns false while only more bytes can tell. */
static bool find_magic(struct span start, bool is_all, const struct magic *table, size_t count,
                       const struct magic **found)
{
    bool undecided = false;

    for (*found = table; *found < table + count; (*found)++) {
        if (span_starts_with(start, (*found)->bytes))
            return true;
        undecided |=
            start.len < strlen((*found)->bytes) && span_equal(start, span_make((*found)->bytes, start.len));
    }
    *found = NULL;
    return is_all || !undecided;
}

static int detect_packing(struct source *source, struct cms_error *err)
{
    const struct magic *packing;

    source->knows_packing =
        find_magic(buffer_span(&source->packed), source->at_end, packings, ARRAY_SIZE(packings), &packing);
    if (!packing)
        return 0;
    if (strcmp(packing->name, "zip") == 0)
        return cms_error_set(err, EINVAL,
                             "it is a ZIP archive or a workbook; unpack it, or save the sheet as CSV");
    if (packing != &packings[0])
        return cms_error_set(err, EINVAL, "it is compressed with %s; unpack it first, or pipe it to \"-\"",
                             packing->name);
    source->is_gzip = inflateInit2(&source->gzip, GZIP_WINDOW_BITS) == Z_OK;
    return source->is_gzip ? 0 : cms_error_set(err, ENOMEM, "out of memory");
}

/* Members may follow one another, and tapes pad the last with zeros. */
static bool find_member(struct source *source)
{
    struct span packed = buffer_span(&source->packed);
    size_t zeros = 0;

    while (zeros < packed.len && packed.data[zeros] == '\0')
        zeros++;
    buffer_consume(&source->packed, zeros);
    return zeros < packed.len && inflateReset(&source->gzip) == Z_OK;
}

/* Returns 1 if it got on, or 0 if it needs more of the file. */
static int inflate_piece(struct source *source, struct cms_error *err)
{
    z_stream *gzip = &source->gzip;

    if (!source->in_member && !find_member(source))
        return 0;
    gzip->next_out = (Bytef *)buffer_reserve(&source->encoded, PIECE_SIZE);
    gzip->avail_out = PIECE_SIZE;
    gzip->next_in = (Bytef *)buffer_data(&source->packed);
    gzip->avail_in = (uInt)buffer_len(&source->packed);
    if (!gzip->next_out)
        return cms_error_set(err, ENOMEM, "out of memory");

    int result = inflate(gzip, Z_NO_FLUSH);
    buffer_commit(&source->encoded, PIECE_SIZE - gzip->avail_out);
    buffer_consume(&source->packed, buffer_len(&source->packed) - gzip->avail_in);
    source->in_member = result != Z_STREAM_END;
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
        return cms_error_set(err, EINVAL, "the gzip data is corrupt (%s)",
                             gzip->msg ? gzip->msg : zError(result));
    return result != Z_BUF_ERROR;
}

static void move_all(struct buffer *to, struct buffer *from)
{
    buffer_add_span(to, buffer_span(from));
    buffer_clear(from);
}

/* Returns like source_read(), with the piece in encoded. */
static int unpack_piece(struct source *source, struct cms_error *err)
{
    if (source->is_gzip) {
        int result = inflate_piece(source, err);
        if (result != 0)
            return result;
        if (source->at_end)
            return source->in_member ? cms_error_set(err, EINVAL, "the gzip data is cut short") : 0;
    }
    if (read_file(source, err) < 0 || (!source->knows_packing && detect_packing(source, err) < 0))
        return -1;
    if (source->knows_packing && !source->is_gzip)
        move_all(&source->encoded, &source->packed);
    return source->is_gzip || !source->at_end;
}

static int detect_encoding(struct source *source, bool is_all, struct cms_error *err)
{
    const struct magic *mark;

    source->knows_encoding = find_magic(buffer_span(&source->encoded), is_all, marks,
                                        source->unpack ? ARRAY_SIZE(marks) : 1, &mark);
    if (mark)
        buffer_consume(&source->encoded, strlen(mark->bytes));
    if (!mark || mark == &marks[0])
        return 0;
    source->utf16 = iconv_open("UTF-8", mark->name);
    source->is_utf16 = source->utf16 != (iconv_t)-1;
    return source->is_utf16 ? 0 : cms_error_set(err, errno, "cannot convert from %s: %m", mark->name);
}

/* A lone surrogate, or half a unit at the end, becomes U+FFFD. */
static void convert_utf16(struct source *source, bool is_all, struct buffer *out)
{
    char *from = buffer_data(&source->encoded), *to;
    size_t left = buffer_len(&source->encoded);

    while (left && (to = buffer_reserve(out, 2 * left))) {
        size_t size = 2 * left, room = size;
        bool failed = iconv(source->utf16, &from, &left, &to, &room) == (size_t)-1;
        buffer_commit(out, size - room);
        if (!failed || (errno == EINVAL && !is_all))
            break;
        buffer_add_text(out, REPLACEMENT_CHARACTER);
        size_t unit = left < 2 ? left : 2;
        from += unit;
        left -= unit;
    }
    buffer_consume(&source->encoded, buffer_len(&source->encoded) - left);
}

int source_read(struct source *source, struct buffer *out, struct cms_error *err)
{
    int result = unpack_piece(source, err);

    if (source->encoded.failed)
        return cms_error_set(err, ENOMEM, "out of memory");
    if (!source->knows_encoding && detect_encoding(source, result <= 0, err) < 0)
        return -1;
    if (source->is_utf16)
        convert_utf16(source, result <= 0, out);
    else if (source->knows_encoding)
        move_all(out, &source->encoded);
    return out->failed ? cms_error_set(err, ENOMEM, "out of memory") : result;
}
