#include "logmgr/journal/state_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define STATE_FILE "state"

enum {
    COPIES = 2,
    COPY_DISTANCE = 4096, /* a disk block each */
};

static int load_copy(const struct folder *folder, int fd, int copy, struct journal_state *state,
                     struct cms_error *err)
{
    char bytes[STATE_HEADER_SIZE];
    ssize_t len = file_read(fd, bytes, sizeof(bytes), copy * COPY_DISTANCE);

    if (len < 0)
        return folder_fail(folder, "read", STATE_FILE, err);
    int sound = state_header_decode(span_make(bytes, (size_t)len), state, err);
    return sound < 0 ? folder_blame(folder, STATE_FILE, err) : sound;
}

int state_file_load(const struct folder *folder, struct journal_state *state, struct cms_error *err)
{
    int fd = folder_open_file(folder, STATE_FILE, O_RDONLY, err);
    int found = 0;

    if (fd < 0)
        return errno == ENOENT ? 0 : -1;
    for (int copy = 0; copy < COPIES && found == 0; copy++)
        found = load_copy(folder, fd, copy, state, err);
    close(fd);
    return found;
}

int state_file_save(const struct folder *folder, const struct journal_state *state, struct cms_error *err)
{
    char bytes[STATE_HEADER_SIZE];
    int fd = folder_open_file(folder, STATE_FILE, O_WRONLY | O_CREAT, err);
    int result = 0;

    if (fd < 0)
        return -1;
    state_header_encode(bytes, state);
    for (int copy = 0; copy < COPIES && result == 0; copy++) {
        struct iovec piece = { bytes, sizeof(bytes) };
        if (file_write(fd, &piece, 1, copy * COPY_DISTANCE) < 0 || fdatasync(fd) < 0)
            result = folder_fail(folder, "write", STATE_FILE, err);
    }
    close(fd);
    return result;
}
