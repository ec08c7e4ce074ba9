/* faulty-disk.so - preloaded, it makes a process's disk obey the files in the folder $FAULTY_DISK:
 *
 *   full          a link to a path: files whose names start like that cannot grow, and a write is cut short
 *   stalled       likewise: their syncs wait until the link is gone
 *   failing       likewise: their syncs fail
 *   synced/INODE  written by us, if that folder exists: the size of the file at its last sync that returned
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 512,
    STALL_POLL_USEC = 5000,
};

static bool is_under(const char *control, int fd)
{
    char link[PATH_MAX], prefix[PATH_MAX], path[PATH_MAX];
    int saved_errno = errno;

    snprintf(link, sizeof(link), "%s/%s", getenv("FAULTY_DISK"), control);
    ssize_t len = readlink(link, prefix, sizeof(prefix));
    snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
    bool is_below =
        len > 0 && readlink(link, path, sizeof(path)) >= len && !memcmp(path, prefix, (size_t)len);
    errno = saved_errno;
    return is_below;
}

/* How much of len fits at the offset. A full disk still has the rest of the file's last block. */
static size_t room(int fd, off_t offset, size_t len)
{
    struct stat status;

    if (!is_under("full", fd) || fstat(fd, &status) < 0)
        return len;
    off_t left = (status.st_size + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES - offset;
    return left <= 0 ? 0 : (size_t)left < len ? (size_t)left : len;
}

static int refuse(void)
{
    errno = ENOSPC;
    return -1;
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    size_t fits = room(fd, offset, n);

    return n && !fits ? refuse() : syscall(SYS_pwrite64, fd, buf, fits, offset);
}

ssize_t pwritev(int fd, const struct iovec *iovec, int count, off_t offset)
{
    if (!is_under("full", fd))
        return syscall(SYS_pwritev, fd, iovec, count, offset, 0);
    for (int i = 0; i < count; i++)
        if (iovec[i].iov_len)
            return pwrite(fd, iovec[i].iov_base, iovec[i].iov_len, offset);
    return 0;
}

int fallocate(int fd, int mode, off_t offset, off_t len)
{
    if (mode == 0 && room(fd, offset, (size_t)len) < (size_t)len)
        return refuse();
    return (int)syscall(SYS_fallocate, fd, mode, offset, len);
}

int posix_fallocate(int fd, off_t offset, off_t len)
{
    return fallocate(fd, 0, offset, len) < 0 ? errno : 0;
}

/* MariaDB calls these names. */
ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset) __attribute__((alias("pwrite")));
int fallocate64(int fd, int mode, off64_t offset, off64_t len) __attribute__((alias("fallocate")));
int posix_fallocate64(int fd, off64_t offset, off64_t len) __attribute__((alias("posix_fallocate")));

static void note_synced(int fd, const struct stat *status)
{
    char path[PATH_MAX], file[PATH_MAX];

    /* A link keeps the inode's number from passing to another file. */
    snprintf(file, sizeof(file), "/proc/self/fd/%d", fd);
    snprintf(path, sizeof(path), "%s/synced/%lu.link", getenv("FAULTY_DISK"), (unsigned long)status->st_ino);
    if (linkat(AT_FDCWD, file, AT_FDCWD, path, AT_SYMLINK_FOLLOW) < 0 && errno != EEXIST)
        return;
    *strrchr(path, '.') = '\0';
    int note = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (note < 0)
        return;
    dprintf(note, "%20lld", (long long)status->st_size); /* one write of one length, so never half done */
    close(note);
}

static int sync_file(long call, int fd)
{
    struct stat before;
    bool is_known = fstat(fd, &before) == 0;

    while (is_under("stalled", fd))
        usleep(STALL_POLL_USEC);
    if (is_under("failing", fd)) {
        errno = EIO;
        return -1;
    }
    if (syscall(call, fd) < 0)
        return -1;
    if (is_known)
        note_synced(fd, &before);
    return 0;
}

int fdatasync(int fildes)
{
    return sync_file(SYS_fdatasync, fildes);
}

int fsync(int fd)
{
    return sync_file(SYS_fsync, fd);
}
