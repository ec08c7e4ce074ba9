#include "triggers/daemon/checkpoint.h"

#include "common/take.h"
#include "server/memory.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include <xxhash.h>

#define MAGIC "cms-triggerd\n"
#define ENTRY_MARK "\377entry\377\n"

enum {
    MAX_FILE_BYTES = INT_MAX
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

static uint64_t checksum(struct span bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.len, seed);
}

static void add_entry_header(struct buffer *header, struct span entry, uint64_t sum)
{
    buffer_add_text(header, ENTRY_MARK);
    checkpoint_add_number(header, (int64_t)sum);
    checkpoint_add_number(header, (int64_t)entry.len);
    memory_require_buffer(header);
}

int checkpoint_replace(struct checkpoint *file, struct span entry, struct cms_error *err)
{
    struct buffer header = { 0 };

    buffer_add_text(&header, MAGIC);
    checkpoint_add_number(&header, CHECKPOINT_VERSION);
    file->seed = checksum(entry, 0);
    add_entry_header(&header, entry, file->seed);
    struct iovec pieces[] = { { buffer_data(&header), buffer_len(&header) },
                              { (void *)entry.data, entry.len } };
    int result = folder_replace(file->folder, file->name, pieces, ARRAY_SIZE(pieces), err);
    file->first_size = file->size = result == 0 ? buffer_len(&header) + entry.len : 0;
    buffer_release(&header);
    return result;
}

int checkpoint_append(struct checkpoint *file, struct span entry, struct cms_error *err)
{
    int fd = folder_open_file(file->folder, file->name, O_WRONLY, err), result = -1;
    struct buffer header = { 0 };

    add_entry_header(&header, entry, checksum(entry, file->seed));
    struct iovec pieces[] = { { buffer_data(&header), buffer_len(&header) },
                              { (void *)entry.data, entry.len } };
    if (fd >= 0) {
        result = file_write(fd, pieces, ARRAY_SIZE(pieces), file->size) < 0 || fdatasync(fd) < 0
                     ? folder_fail(file->folder, "write", file->name, err)
                     : 0;
        close(fd);
    }
    file->size += buffer_len(&header) + entry.len;
    if (result < 0)
        file->first_size = file->size = 0;
    buffer_release(&header);
    return result;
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

/* Takes nothing unless a sound entry comes next. */
static bool take_entry(struct span *rest, uint64_t seed, struct span *entry)
{
    struct checkpoint_reader reader = { *rest, false };

    if (!take_text(&reader.rest, ENTRY_MARK))
        return false;
    uint64_t sum = (uint64_t)checkpoint_take_number(&reader);
    *entry = checkpoint_take_bytes(&reader);
    if (reader.failed || sum != checksum(*entry, seed))
        return false;
    *rest = reader.rest;
    return true;
}

/* Each entry is synced before the next is begun, so a crash can spoil only the last. */
static bool holds_entry(struct span rest, uint64_t seed)
{
    struct span entry;

    for (; rest.len; take_bytes(&rest, 1))
        if (take_entry(&rest, seed, &entry))
            return true;
    return false;
}

static int take_entries(struct span bytes, struct buffer *entries, struct cms_error *err)
{
    struct checkpoint_reader reader = { bytes, false };
    bool is_ours = take_text(&reader.rest, MAGIC);
    int64_t version = checkpoint_take_number(&reader);
    struct span entry;

    if (is_ours && version > CHECKPOINT_VERSION)
        return cms_error_set(err, EPROTO, "it has format %" PRId64 ", and this version of cms reads up to %d",
                             version, CHECKPOINT_VERSION);
    if (!is_ours || version != CHECKPOINT_VERSION || !take_entry(&reader.rest, 0, &entry))
        return cms_error_set(err, EBADMSG, "it is damaged");
    uint64_t seed = checksum(entry, 0);
    do
        checkpoint_add_bytes(entries, entry);
    while (take_entry(&reader.rest, seed, &entry));
    memory_require_buffer(entries);
    return holds_entry(reader.rest, seed) ? cms_error_set(err, EBADMSG, "it is damaged") : 0;
}

int checkpoint_load(const struct checkpoint *file, struct buffer *entries, struct cms_error *err)
{
    int fd = folder_open_file(file->folder, file->name, O_RDONLY, err), result = 1;
    struct buffer bytes = { 0 };

    if (fd < 0)
        return errno == ENOENT ? 0 : -1;
    if (read_whole(fd, &bytes) < 0)
        result = folder_fail(file->folder, "read", file->name, err);
    else if (take_entries(buffer_span(&bytes), entries, err) < 0)
        result = folder_blame(file->folder, file->name, err);
    int cause = errno;
    close(fd);
    buffer_release(&bytes);
    errno = cause;
    return result;
}
