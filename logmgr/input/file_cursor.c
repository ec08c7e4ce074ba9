#include "logmgr/input/file_cursor.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <xxhash.h>

enum {
    ENCODING_VERSION = 1,
    ENCODED_NUMBERS = 7,
};

static uint64_t nanoseconds(struct statx_timestamp time)
{
    return (uint64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

int file_facts_get(struct file_facts *facts, int fd, const char *path)
{
    struct statx status;

    if (statx(path ? AT_FDCWD : fd, path ? path : "", path ? 0 : AT_EMPTY_PATH,
              STATX_BASIC_STATS | STATX_BTIME, &status) < 0)
        return -1;
    if (!S_ISREG(status.stx_mode)) {
        errno = ENOENT;
        return -1;
    }
    *facts = (struct file_facts){
        .id = { .device = (uint64_t)status.stx_dev_major << 32 | status.stx_dev_minor,
                .inode = status.stx_ino,
                .birth = status.stx_mask & STATX_BTIME ? nanoseconds(status.stx_btime) : 0 },
        .size = status.stx_size,
        .modified = nanoseconds(status.stx_mtime),
        .changed = nanoseconds(status.stx_ctime),
        .deleted = status.stx_nlink == 0,
    };
    return 0;
}

static size_t at_most(uint64_t value, size_t limit)
{
    return value < limit ? (size_t)value : limit;
}

enum file_match file_cursor_read(const struct file_cursor *cursor, int fd, char *workspace, size_t max,
                                 struct span *unread)
{
    size_t tail_len = at_most(cursor->offset, FILE_TAIL_MAX);
    char head[FILE_HEAD_MAX];
    /* One read for the tail and the new bytes, so that no truncation can come between check and use. */
    ssize_t len = pread(fd, workspace, tail_len + max, (off_t)(cursor->offset - tail_len));
    ssize_t head_len = pread(fd, head, at_most(cursor->offset, FILE_HEAD_MAX), 0);

    if (len < 0 || head_len < 0)
        return FILE_UNREADABLE;
    if (memcmp(head, cursor->head, (size_t)head_len) != 0)
        return FILE_DIFFERS;
    if ((size_t)len < tail_len)
        return FILE_SHORTER;
    if (tail_len && XXH3_64bits(workspace, tail_len) != cursor->tail_hash)
        return FILE_DIFFERS;
    *unread = span_make(workspace + tail_len, (size_t)len - tail_len);
    return FILE_CONTINUES;
}

void file_cursor_advance(struct file_cursor *cursor, struct span taken)
{
    if (cursor->offset < FILE_HEAD_MAX)
        memcpy(cursor->head + cursor->offset, taken.data, at_most(taken.len, FILE_HEAD_MAX - cursor->offset));
    cursor->offset += taken.len;
    size_t tail_len = at_most(cursor->offset, FILE_TAIL_MAX);
    cursor->tail_hash = XXH3_64bits(taken.data + taken.len - tail_len, tail_len);
}

bool file_cursor_jump(struct file_cursor *cursor, int fd, uint64_t size)
{
    ssize_t head_len = (ssize_t)at_most(size, FILE_HEAD_MAX),
            tail_len = (ssize_t)at_most(size, FILE_TAIL_MAX);
    char tail[FILE_TAIL_MAX];

    if (pread(fd, cursor->head, head_len, 0) != head_len ||
        pread(fd, tail, tail_len, (off_t)size - tail_len) != tail_len)
        return false;
    cursor->offset = size;
    cursor->tail_hash = XXH3_64bits(tail, tail_len);
    return true;
}

enum file_match file_cursor_match(const struct file_cursor *cursor, int fd)
{
    char tail[FILE_TAIL_MAX];
    struct span unread;

    return file_cursor_read(cursor, fd, tail, 0, &unread);
}

void file_cursor_encode(const struct file_cursor *cursor, struct buffer *out)
{
    uint64_t numbers[ENCODED_NUMBERS] = { ENCODING_VERSION,    cursor->id.inode, cursor->id.birth,
                                          cursor->since,       cursor->offset,   cursor->tail_hash,
                                          cursor->in_long_line };

    for (int i = 0; i < ENCODED_NUMBERS; i++)
        numbers[i] = htole64(numbers[i]);
    buffer_add(out, numbers, sizeof(numbers));
    buffer_add(out, cursor->head, at_most(cursor->offset, FILE_HEAD_MAX));
}

bool file_cursor_decode(struct file_cursor *cursor, struct span *bytes)
{
    uint64_t numbers[ENCODED_NUMBERS];

    if (bytes->len < sizeof(numbers))
        return false;
    memcpy(numbers, bytes->data, sizeof(numbers));
    *cursor = (struct file_cursor){ .id = { .inode = le64toh(numbers[1]), .birth = le64toh(numbers[2]) },
                                    .since = le64toh(numbers[3]),
                                    .offset = le64toh(numbers[4]),
                                    .tail_hash = le64toh(numbers[5]),
                                    .in_long_line = numbers[6] != 0 };
    size_t head_len = at_most(cursor->offset, FILE_HEAD_MAX);
    if (le64toh(numbers[0]) != ENCODING_VERSION || bytes->len < sizeof(numbers) + head_len)
        return false;
    memcpy(cursor->head, bytes->data + sizeof(numbers), head_len);
    *bytes = span_after(*bytes, sizeof(numbers) + head_len);
    return true;
}
