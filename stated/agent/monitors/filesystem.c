/* filesystem.c - the monitor of mounts: full, missing, hung, or turned read-only. */
#include "stated/agent/monitors/probes.h"

#include "server/memory.h"
#include "stated/agent/monitors/mount_query.h"

#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <mntent.h>
#include <stdio.h>

enum {
    MAX_MOUNTS = 100, /* beside the required ones */
    MAX_LINE_LEN = 16384
};

/* They hold no files, or are always full. */
static const char skipped_types[] =
    " autofs binfmt_misc bpf cgroup cgroup2 configfs cramfs debugfs devpts devtmpfs efivarfs erofs fusectl"
    " hugetlbfs iso9660 mqueue nfsd nsfs proc pstore ramfs resctrl rootfs rpc_pipefs securityfs selinuxfs"
    " squashfs sysfs tracefs udf ";
static const char shared_types[] = " 9p afs beegfs ceph cifs dvs fuse gfs2 gpfs lustre nfs nfs4 ocfs2 panfs "
                                   "pvfs2 smb3 vboxsf virtiofs wekafs ";
/* Jobs fill the first as they do memory, and none writes to the rest. */
static const char *const harmless_when_full[] = { "/dev/shm", "/boot", "/boot/*", "/efi", "/media/*", NULL };
static const char *const skipped_paths[] = {
    "/proc/*", "/sys/*", "/run/*", "/var/lib/containers/*", "/var/lib/docker/*", "/var/lib/kubelet/*", NULL
};

struct mount {
    bool may_be_full, is_read_only, is_skipped;
    struct mount_query *query;
};

struct mounts {
    struct string_table paths, devices;
    struct mount *items;
    size_t capacity;
};

static bool is_among(const char *type, const char *types)
{
    char word[64];

    snprintf(word, sizeof(word), " %s ", type);
    return strstr(types, word) != NULL;
}

/* Any user can make a FUSE mount hang, and must not take the node out that way. */
static bool is_a_users_own(const struct mntent *entry)
{
    const char *owner = hasmntopt(entry, "user_id");

    return owner && strtol(owner + strlen("user_id="), NULL, 10) != 0;
}

/* Taking out every node would not mend a shared file system. */
static bool may_be_full(const struct mntent *entry)
{
    for (const char *const *pattern = harmless_when_full; *pattern; pattern++)
        if (fnmatch(*pattern, entry->mnt_dir, 0) == 0)
            return true;
    return is_among(entry->mnt_type, shared_types) || span_starts_with(span_of(entry->mnt_type), "fuse.");
}

static bool is_second_view(struct mounts *mounts, const char *device)
{
    size_t count = mounts->devices.count;

    return span_starts_with(span_of(device), "/dev/") &&
           memory_intern(&mounts->devices, span_of(device)) < count;
}

/* A later mount on a path hides the earlier one. */
static void add_mount(const struct sample *sample, struct mounts *mounts, const struct mntent *entry)
{
    mounts->items =
        memory_grow(mounts->items, mounts->paths.count, &mounts->capacity, sizeof(*mounts->items));
    size_t count = mounts->paths.count, number = memory_intern(&mounts->paths, span_of(entry->mnt_dir));
    bool is_skipped = is_among(entry->mnt_type, skipped_types) || is_a_users_own(entry) ||
                      sample_ignores(sample, entry->mnt_dir, skipped_paths) ||
                      (is_second_view(mounts, entry->mnt_fsname) && number == count);

    mounts->items[number] = (struct mount){
        .may_be_full = may_be_full(entry),
        .is_read_only = hasmntopt(entry, "ro") || hasmntopt(entry, "emergency_ro"),
        .is_skipped = is_skipped && !sample_requires(sample, entry->mnt_dir),
    };
}

static void read_mounts(const struct sample *sample, struct buffer *table, struct mounts *mounts)
{
    FILE *stream = memory_require(fmemopen(probe_text(table), buffer_len(table), "r"));
    char *line = memory_alloc(MAX_LINE_LEN, 1);

    for (struct mntent entry; getmntent_r(stream, &entry, line, MAX_LINE_LEN);)
        add_mount(sample, mounts, &entry);
    free(line);
    fclose(stream);
}

/* As df counts it: what only root may use is neither used nor free. */
static void add_share(struct sample *sample, const char *path, const char *metric, const struct mount *mount,
                      double used, double free)
{
    struct limit *limit =
        &sample_reading(sample, path, metric, ceil(1000 * used / (used + free)) / 10, "%")->limit;

    limit->warning = limit_above(90);
    if (!mount->may_be_full && !mount->is_read_only)
        limit->critical = limit_above(99);
}

static void judge_mount(struct probe *probe, const char *path, const struct mount *mount)
{
    struct sample *sample = probe->sample;
    struct statvfs space;
    int outcome = mount_query_end(mount->query, &space);
    bool is_required = sample_requires(sample, path);

    if (outcome < 0)
        sample_check(sample, path, CHECK_CRITICAL, "hung: it does not answer");
    else if (outcome == EAGAIN || (outcome == EACCES && is_required))
        sample_check(sample, path, CHECK_UNKNOWN, "%s", strerror(outcome));
    else if (outcome && (is_required || (outcome != EACCES && outcome != ENOENT)))
        sample_check(sample, path, CHECK_CRITICAL, "%s", strerror(outcome));
    if (outcome)
        return;
    if (probe_was_healthy(probe, path, !mount->is_read_only) && mount->is_read_only)
        sample_check(sample, path, CHECK_CRITICAL, "it has turned read-only");
    else
        sample_check(sample, path, CHECK_OK, mount->is_read_only ? "mounted read-only" : "mounted");
    if (!space.f_blocks)
        return;
    add_share(sample, path, "used", mount, (double)space.f_blocks - (double)space.f_bfree,
              (double)space.f_bavail);
    sample_reading(sample, path, "free", (double)space.f_bavail * (double)space.f_frsize, "B");
    if (space.f_files && space.f_ffree <= space.f_files)
        add_share(sample, path, "inodes", mount, (double)(space.f_files - space.f_ffree),
                  (double)space.f_ffree);
}

/* All are asked at once, so that one that hangs hides no other. */
static void check_mounts(struct probe *probe, struct mounts *mounts)
{
    size_t asked = 0;

    for (size_t i = 0; i < mounts->paths.count; i++) {
        const char *path = string_table_get(&mounts->paths, i).data;
        if (!mounts->items[i].is_skipped && (sample_requires(probe->sample, path) || asked++ < MAX_MOUNTS))
            mounts->items[i].query = mount_query_begin(path, probe->deadline);
    }
    for (size_t i = 0; i < mounts->paths.count; i++)
        if (mounts->items[i].query)
            judge_mount(probe, string_table_get(&mounts->paths, i).data, &mounts->items[i]);
    if (asked > MAX_MOUNTS)
        sample_check(probe->sample, NULL, CHECK_OK, "only the first %d of %zu mounts", MAX_MOUNTS, asked);
    sample_check_required(probe->sample, "not mounted");
}

void probe_filesystem(struct probe *probe)
{
    struct buffer table = { 0 };
    struct mounts mounts = { 0 };

    if (probe_read_proc(probe, &table, "mounts")) {
        read_mounts(probe->sample, &table, &mounts);
        check_mounts(probe, &mounts);
    }
    string_table_release(&mounts.paths);
    string_table_release(&mounts.devices);
    free(mounts.items);
    buffer_release(&table);
}
