/* file_cursor.h - how far a file has been read, with enough of what was read to know that file again:
 * names are reused by rotation, inodes by the file system, and offsets by truncation. */
#ifndef LOGMGR_INPUT_FILE_CURSOR_H
#define LOGMGR_INPUT_FILE_CURSOR_H

#include "common/buffer.h"

enum {
    FILE_HEAD_MAX = 256,
    FILE_TAIL_MAX = 1024,
};

struct file_id {
    uint64_t device, inode;
    uint64_t birth; /* nanoseconds; 0 where the file system keeps none */
};

struct file_facts {
    struct file_id id;
    uint64_t size;
    uint64_t modified, changed; /* nanoseconds */
    bool deleted;
};

/* Of the path, or of fd if path is NULL. -1 with errno set; ENOENT also for what is no regular file. */
int file_facts_get(struct file_facts *facts, int fd, const char *path);

struct file_cursor {
    struct file_id id; /* the device is not saved: its number may differ after a reboot */
    uint64_t since;    /* the file's time of modification when it was first seen */
    uint64_t offset;
    uint64_t tail_hash; /* of the bytes just before offset */
    bool in_long_line;  /* whose start is already stored */
    char head[FILE_HEAD_MAX];
};

enum file_match {
    FILE_CONTINUES, /* it holds what was read, and maybe more */
    FILE_SHORTER,   /* it begins alike, and ends before the offset */
    FILE_DIFFERS,
    FILE_UNREADABLE, /* errno says why */
};

/* Checks the file, and on FILE_CONTINUES sets *unread to at most max bytes from the offset
 * on. They lie in workspace, which has FILE_TAIL_MAX + max bytes. */
enum file_match file_cursor_read(const struct file_cursor *cursor, int fd, char *workspace, size_t max,
                                 struct span *unread);
/* The check alone. */
enum file_match file_cursor_match(const struct file_cursor *cursor, int fd);
/* Moves past the start of what file_cursor_read() gave, which must still be in its workspace. */
void file_cursor_advance(struct file_cursor *cursor, struct span taken);
/* Takes a file's first size bytes as read. False if it no longer has them. */
bool file_cursor_jump(struct file_cursor *cursor, int fd, uint64_t size);

void file_cursor_encode(const struct file_cursor *cursor, struct buffer *out);
/* Takes a cursor off the front of *bytes. */
bool file_cursor_decode(struct file_cursor *cursor, struct span *bytes);

#endif
