#include "server/resources.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SMALL_LIMIT = 4 * RESERVE_OF_SENDERS /* below it the reserves shrink in proportion */
};

int resources_descriptor_limit(void)
{
    struct rlimit limit;

    return getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur > INT_MAX ? INT_MAX : (int)limit.rlim_cur;
}

/* The kernel gives out the lowest free number, so all below it are in use. */
bool resources_have_descriptor(int any_fd, enum reserve reserve)
{
    int limit = resources_descriptor_limit();
    int lowest_free = fcntl(any_fd, F_DUPFD_CLOEXEC, 0);

    if (lowest_free < 0)
        return false;
    close(lowest_free);
    return lowest_free < limit - (int)reserve * MIN(limit, SMALL_LIMIT) / SMALL_LIMIT;
}

int64_t resources_resident_bytes(void)
{
    char pages[128] = "";
    int fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return 0;
    const char *second = read(fd, pages, sizeof(pages) - 1) > 0 ? strchr(pages, ' ') : NULL;
    close(fd);
    return second ? strtoll(second, NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
}
