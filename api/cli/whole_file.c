#include "cli/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_draft(const char *path, char draft[PATH_MAX])
{
    if (snprintf(draft, PATH_MAX, "%s.XXXXXX", path) < PATH_MAX)
        return mkostemp(draft, O_CLOEXEC);
    errno = ENAMETOOLONG;
    return -1;
}

int whole_file_write(const char *path, struct span content, mode_t mode, bool is_durable)
{
    char draft[PATH_MAX];
    int fd = open_draft(path, draft);

    if (fd < 0)
        return -1;
    errno = ENOSPC; /* the cause of a short write, which sets none */
    bool is_whole = write(fd, content.data, content.len) == (ssize_t)content.len && fchmod(fd, mode) == 0 &&
                    (!is_durable || fsync(fd) == 0);
    if (close(fd) == 0 && is_whole && rename(draft, path) == 0)
        return 0;
    int cause = errno;
    unlink(draft);
    errno = cause;
    return -1;
}

int whole_file_try(const char *path)
{
    char draft[PATH_MAX];
    int fd = open_draft(path, draft);

    if (fd < 0)
        return -1;
    close(fd);
    return unlink(draft);
}

void whole_file_make_parents(const char *path)
{
    char parent[PATH_MAX];

    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/')) && slash[strspn(slash, "/")];)
        if (snprintf(parent, sizeof(parent), "%.*s", (int)(slash - path), path) < PATH_MAX)
            mkdir(parent, 0755);
}
