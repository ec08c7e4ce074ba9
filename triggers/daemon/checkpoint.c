#include "triggers/daemon/checkpoint.h"

#include "common/take.h"
#include "server/memory.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include <xxhash.h>

#define MAGIC "cms-triggerd\n"

enum {
    VERSION = 1,
    MAX_FILE_BYTES = 1 << 30
};

void checkpoint_add_number(struct buffer *out, int64_t number)
{
    uint64_t stored = htole64((uint64_t)number);

    buffer_add(out, &stored, sizeof(stored));
}

void checkpoint_add_bytes(struct buffer *out, struct span bytes)
{
    checkpoint_add_number(out, (int64_t)bytes.len);
    buffer_add_span(out, bytes);
}

size_t checkpoint_begin_bytes(struct buffer *out)
{
    checkpoint_add_number(out, 0);
    return buffer_len(out);
}

void checkpoint_end_bytes(struct buffer *out, size_t begun)
{
    uint64_t stored = htole64(buffer_len(out) - begun);

    memory_require_buffer(out);
    memcpy((char *)memory_require(buffer_data(out)) + begun - sizeof(stored), &stored, sizeof(stored));
}

static struct span take_exactly(struct checkpoint_reader *reader, uint64_t len)
{
    reader->failed |= len > reader->rest.len;
    return reader->failed ? span_of("") : take_bytes(&reader->rest, len);
}

int64_t checkpoint_take_number(struct checkpoint_reader *reader)
{
    uint64_t stored = 0;
    struct span bytes = take_exactly(reader, sizeof(stored));

    if (bytes.len)
        memcpy(&stored, bytes.data, sizeof(stored));
    return (int64_t)le64toh(stored);
}

struct span checkpoint_take_bytes(struct checkpoint_reader *reader)
{
    return take_exactly(reader, (uint64_t)checkpoint_take_number(reader));
}

static int64_t checksum(struct span bytes)
{
    return (int64_t)XXH3_64bits(bytes.data, bytes.len);
}

static int write_file(const struct folder *folder, const char *name, struct span bytes, struct cms_error *err)
{
    int fd = folder_open_file(folder, name, O_WRONLY | O_CREAT | O_TRUNC, err);
    struct buffer header = { 0 };

    if (fd < 0)
        return -1;
    buffer_add_text(&header, MAGIC);
    checkpoint_add_number(&header, VERSION);
    checkpoint_add_number(&header, checksum(bytes));
    memory_require_buffer(&header);
    struct iovec pieces[] = { { buffer_data(&header), buffer_len(&header) },
                              { (void *)bytes.data, bytes.len } };
    int result = file_write(fd, pieces, ARRAY_SIZE(pieces), 0) < 0 || fdatasync(fd) < 0
                     ? folder_fail(folder, "write", name, err)
                     : 0;
    close(fd);
    buffer_release(&header);
    return result;
}

int checkpoint_save(const struct folder *folder, const char *name, struct span bytes, struct cms_error *err)
{
    char next[NAME_MAX + 1];

    snprintf(next, sizeof(next), "%s.new", name);
    if (write_file(folder, next, bytes, err) < 0)
        return -1;
    if (renameat(folder->fd, next, folder->fd, name) < 0)
        return folder_fail(folder, "replace", name, err);
    return folder_sync(folder, err);
}

static int read_whole(int fd, struct buffer *bytes)
{
    struct stat status;

    if (fstat(fd, &status) < 0)
        return -1;
    if (status.st_size > MAX_FILE_BYTES)
        return cms_error_set(NULL, EFBIG, "too large");
    char *room = memory_require(buffer_reserve(bytes, (size_t)status.st_size + 1));
    ssize_t len = file_read(fd, room, (size_t)status.st_size, 0);
    if (len < 0)
        return -1;
    buffer_commit(bytes, (size_t)len);
    return 0;
}

static int strip_header(struct buffer *bytes, struct cms_error *err)
{
    struct checkpoint_reader reader = { buffer_span(bytes), false };
    bool is_ours = take_text(&reader.rest, MAGIC);
    int64_t version = checkpoint_take_number(&reader), sum = checkpoint_take_number(&reader);

    if (is_ours && version > VERSION)
        return cms_error_set(err, EPROTO, "a newer cms-triggerd wrote it");
    if (!is_ours || reader.failed || version != VERSION || sum != checksum(reader.rest))
        return cms_error_set(err, EBADMSG, "it is damaged");
    buffer_consume(bytes, buffer_len(bytes) - reader.rest.len);
    return 0;
}

int checkpoint_load(const struct folder *folder, const char *name, struct buffer *bytes,
                    struct cms_error *err)
{
    int fd = folder_open_file(folder, name, O_RDONLY, err);

    if (fd < 0)
        return errno == ENOENT ? 0 : -1;
    buffer_clear(bytes);
    int result = read_whole(fd, bytes) < 0 ? folder_fail(folder, "read", name, err) : 0;
    close(fd);
    if (result < 0)
        return -1;
    return strip_header(bytes, err) < 0 ? folder_blame(folder, name, err) : 1;
}
