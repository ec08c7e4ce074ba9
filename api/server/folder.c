#include "server/folder.h"

#include "server/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static int sync_parent(const struct folder *folder, struct cms_error *err)
{
    int parent = folder_open_file(folder, "..", O_RDONLY | O_DIRECTORY, err);

    if (parent < 0)
        return errno == EACCES ? 0 : -1; /* we may be let in without being allowed to list it */
    int result = fsync(parent) < 0 ? folder_fail(folder, "sync", "..", err) : 0;
    close(parent);
    return result;
}

int folder_open(struct folder *folder, const char *path, const char *title, const char *daemon,
                struct cms_error *err)
{
    bool made = mkdir(path, 0700) == 0;
    int fd = made || errno == EEXIST ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

    if (fd < 0)
        return cms_error_set(err, errno, "cannot open %s %s: %s", title, path, strerror(errno));
    *folder = (struct folder){ memory_copy_text(path), fd };
    if (flock(fd, LOCK_EX | LOCK_NB) == 0)
        return made ? sync_parent(folder, err) : 0;
    if (errno == EWOULDBLOCK)
        return cms_error_set(err, EBUSY, "%s %s is in use by another %s", title, path, daemon);
    return cms_error_set(err, errno, "cannot lock %s %s: %s", title, path, strerror(errno));
}

void folder_close(struct folder *folder)
{
    if (folder->path)
        close(folder->fd);
    free(folder->path);
    folder->path = NULL;
}

int folder_open_file(const struct folder *folder, const char *name, int flags, struct cms_error *err)
{
    int fd = openat(folder->fd, name, flags | O_CLOEXEC, 0600);

    return fd < 0 ? folder_fail(folder, flags & O_CREAT ? "create" : "open", name, err) : fd;
}

int folder_remove(const struct folder *folder, const char *name, struct cms_error *err)
{
    return unlinkat(folder->fd, name, 0) < 0 && errno != ENOENT ? folder_fail(folder, "remove", name, err)
                                                                : 0;
}

int folder_sync(const struct folder *folder, struct cms_error *err)
{
    return fsync(folder->fd) < 0 ? folder_fail(folder, "sync", "", err) : 0;
}

int folder_replace(const struct folder *folder, const char *name, struct iovec *pieces, int count,
                   struct cms_error *err)
{
    return file_replace(folder->fd, name, pieces, count) < 0 ? folder_fail(folder, "write", name, err) : 0;
}

int folder_fail(const struct folder *folder, const char *verb, const char *name, struct cms_error *err)
{
    return cms_error_set(err, errno, "cannot %s %s/%s: %s", verb, folder->path, name, strerror(errno));
}

int folder_blame(const struct folder *folder, const char *name, struct cms_error *err)
{
    return cms_error_set(err, errno, "cannot use %s/%s: %s", folder->path, name, err ? err->text : "");
}

int file_write(int fd, struct iovec *pieces, int count, uint64_t offset)
{
    while (count > 0) {
        ssize_t result = TEMP_FAILURE_RETRY(pwritev(fd, pieces, count, (off_t)offset));
        if (result < 0)
            return -1;
        size_t written = (size_t)result;
        offset += written;
        for (; count > 0 && written >= pieces->iov_len; pieces++, count--)
            written -= pieces->iov_len;
        if (count > 0)
            *pieces = (struct iovec){ (char *)pieces->iov_base + written, pieces->iov_len - written };
    }
    return 0;
}

int file_replace(int folder, const char *name, struct iovec *pieces, int count)
{
    char draft[PATH_MAX];

    snprintf(draft, sizeof(draft), "%s.new", name);
    int fd = openat(folder, draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return -1;
    bool is_in_place = file_write(fd, pieces, count, 0) == 0 && fdatasync(fd) == 0 &&
                       renameat(folder, draft, folder, name) == 0;
    int cause = errno;
    close(fd);
    if (is_in_place)
        return fsync(folder);
    unlinkat(folder, draft, 0);
    errno = cause;
    return -1;
}

ssize_t file_read(int fd, char *out, size_t len, uint64_t offset)
{
    size_t done = 0;

    while (done < len) {
        ssize_t result = TEMP_FAILURE_RETRY(pread(fd, out + done, len - done, (off_t)(offset + done)));
        if (result < 0)
            return -1;
        if (result == 0)
            break;
        done += (size_t)result;
    }
    return (ssize_t)done;
}
