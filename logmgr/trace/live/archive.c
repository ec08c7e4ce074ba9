#include "logmgr/trace/live/archive.h"

#include "common/clock.h"
#include "logmgr/trace/control/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

/* In a chunk that has had its turn, so that a restart tells nothing twice. */
#define MARK ".summarized"

struct listing {
    char folder[PATH_MAX], path[2 * PATH_MAX];
    struct dirent **chunks; /* oldest first */
    int count;
};

/* LTTng names a finished chunk BEGIN-END-NUMBER, with local times. -1 for any other name. */
static long long number_of(const struct dirent *entry)
{
    const char *name = entry->d_name, *dash = strrchr(name, '-');

    if (!dash || !dash[1] || strspn(name, "0123456789") != strlen("YYYYMMDD") ||
        name[strspn(name, "0123456789T+-")])
        return -1;
    return strtoll(dash + 1, NULL, 10);
}

static int is_chunk(const struct dirent *entry)
{
    return number_of(entry) >= 0;
}

static int oldest_first(const struct dirent **a, const struct dirent **b)
{
    return (number_of(*a) > number_of(*b)) - (number_of(*a) < number_of(*b));
}

static const char *path_of(struct listing *listing, int index, const char *suffix)
{
    snprintf(listing->path, sizeof(listing->path), "%s/%s%s", listing->folder, listing->chunks[index]->d_name,
             suffix);
    return listing->path;
}

static bool is_summarized(struct listing *listing, int index)
{
    return access(path_of(listing, index, "/" MARK), F_OK) == 0;
}

/* The newest chunk is read whatever its size. Returns the index of the oldest that is left. */
static int apply_budget(uint64_t max_disk, struct listing *listing, struct live *live, struct cms_error *err)
{
    uint64_t size = 0, unread = 0;
    int first = listing->count;

    while (first > 0 && (size += tree_size(path_of(listing, first - 1, ""))) <= max_disk)
        first--;
    if (first > 0 && first == listing->count && !is_summarized(listing, first - 1))
        first--;
    for (int i = 0; i < first; i++) {
        unread += !is_summarized(listing, i);
        if (tree_remove(path_of(listing, i, ""), err) < 0)
            return -1;
    }
    if (unread && live_skip_chunks(live, unread, "disk",
                                   "they were over the disk budget before they could be read", err) < 0)
        return -1;
    return first;
}

/* The mark comes first: a chunk that crashes the library must not do so after every restart. */
static int summarize(const struct archive *archive, struct listing *listing, int index, struct live *live,
                     struct cms_error *err)
{
    int mark = open(path_of(listing, index, "/" MARK), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);

    if (mark < 0)
        return cms_error_set(err, errno, "%s: %m", listing->path);
    close(mark);
    if (live_add_chunk(live, path_of(listing, index, ""), err) < 0)
        return -1;
    return archive->deletes && tree_remove(listing->path, err) < 0 ? -1 : 1;
}

int archive_step(const struct archive *archive, struct live *live, struct cms_error *err)
{
    struct listing listing;

    if (access(archive->session, X_OK) < 0)
        return cms_error_set(err, errno, "%s: %m", archive->session);
    snprintf(listing.folder, sizeof(listing.folder), "%s/archives", archive->session);
    if ((listing.count = scandir(listing.folder, &listing.chunks, is_chunk, oldest_first)) < 0)
        return errno == ENOENT ? 0 : cms_error_set(err, errno, "%s: %m", listing.folder);
    int next = archive->max_disk ? apply_budget(archive->max_disk, &listing, live, err) : 0;
    while (next >= 0 && next < listing.count && is_summarized(&listing, next))
        next++;
    int result = next < 0 ? -1 : next == listing.count ? 0 : summarize(archive, &listing, next, live, err);
    for (int i = 0; i < listing.count; i++)
        free(listing.chunks[i]);
    free(listing.chunks);
    return result;
}
