#include "logmgr/journal/marks_file.h"

#include "logmgr/journal/scanner.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include <xxhash.h>

#define MARKS_FILE "marks"
#define NEW_MARKS_FILE "marks.new"

int marks_file_load(const struct folder *folder, uint64_t salt, struct marks *marks, struct cms_error *err)
{
    struct scanner scanner;
    struct frame frame;

    if (scanner_open(&scanner, folder, MARKS_FILE, salt, err) < 0)
        return errno == ENOENT ? 1 : -1;
    int found = scanner_next(&scanner, 0, &frame, err);
    if (found > 0) {
        marks_apply(marks, frame.marks);
        marks->changed = false;
    }
    scanner_close(&scanner);
    return found;
}

static int write_snapshot(int fd, struct journal_identity identity, struct span snapshot)
{
    const struct frame_header frame = { .first = 1,
                                        .marks_len = snapshot.len,
                                        .checksum = frame_checksum(XXH3_64bits(NULL, 0), snapshot) };
    char headers[SEGMENT_HEADER_SIZE + FRAME_HEADER_SIZE];
    struct iovec pieces[] = { { headers, sizeof(headers) }, { (void *)snapshot.data, snapshot.len } };

    segment_header_encode(headers, &(struct segment_header){ .identity = identity });
    frame_header_encode(headers + SEGMENT_HEADER_SIZE, &frame, identity.salt);
    return file_write(fd, pieces, ARRAY_SIZE(pieces), 0) < 0 ? -1 : fdatasync(fd);
}

int marks_file_save(const struct folder *folder, struct journal_identity identity, struct span snapshot,
                    struct cms_error *err)
{
    int fd = folder_open_file(folder, NEW_MARKS_FILE, O_WRONLY | O_CREAT | O_TRUNC, err);

    if (fd < 0)
        return -1;
    if (write_snapshot(fd, identity, snapshot) < 0 ||
        renameat(folder->fd, NEW_MARKS_FILE, folder->fd, MARKS_FILE) < 0) {
        folder_fail(folder, "write", MARKS_FILE, err);
        close(fd);
        folder_remove(folder, NEW_MARKS_FILE, NULL);
        return -1;
    }
    close(fd);
    return folder_sync(folder, err);
}
