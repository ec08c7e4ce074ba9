#include "logmgr/trace/folders.h"

#include <byteswap.h>
#include <dirent.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DEPTH_MAX = 8 /* host/session/archives/chunk/ust/uid/0/64-bit */
};

#define INDEX_MAGIC 0xC1F1DCC1u
#define METADATA_MAGIC 0x75D11D57u

static bool has_metadata(const char *folder)
{
    char path[PATH_MAX + 16];
    struct stat about;

    snprintf(path, sizeof(path), "%s/metadata", folder);
    return stat(path, &about) == 0 && S_ISREG(about.st_mode);
}

static int may_be_folder(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most DEPTH_MAX deep */
static int descend(const char *path, const char *skipped, int depth, struct string_table *folders,
                   struct cms_error *err)
{
    struct dirent **entries;
    char below[PATH_MAX];
    int result = 0;

    if (has_metadata(path))
        return string_table_add(folders, span_of(path)) < 0 ? cms_error_set(err, ENOMEM, "out of memory") : 0;
    int count = scandir(path, &entries, may_be_folder, versionsort);
    if (count < 0 && errno == ENOTDIR && depth == 0)
        return cms_error_set(
            err, ENOTDIR, "%s is a file; name a trace's folder, and unpack an archive first (tar xf)", path);
    if (count < 0)
        return errno == ENOTDIR ? 0 : cms_error_set(err, errno, "%s: %m", path);
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (result == 0 && depth < DEPTH_MAX && !(skipped && strcmp(name, skipped) == 0) &&
            snprintf(below, sizeof(below), "%s%s%s", path, slash, name) < (int)sizeof(below))
            result = descend(below, skipped, depth + 1, folders, err);
        free(entries[i]);
    }
    free(entries);
    return result;
}

int trace_folders_find(const char *path, const char *skipped, struct string_table *folders,
                       struct cms_error *err)
{
    return descend(path, skipped, 0, folders, err);
}

int trace_folders_branches(const char *path, struct string_table *branches, struct cms_error *err)
{
    struct string_table folders = { 0 };
    size_t stem = strlen(path) + 1; /* with a slash, or with the first letter after one */
    int result = trace_folders_find(path, "ust", &folders, err);

    for (size_t i = 0; result == 0 && i < folders.count; i++) {
        struct span folder = string_table_get(&folders, i);
        if (folder.len >= stem &&
            string_table_add(branches, span_make(folder.data, stem + strcspn(folder.data + stem, "/"))) < 0)
            result = cms_error_set(err, ENOMEM, "out of memory");
    }
    string_table_release(&folders);
    return result;
}

/* Where the last packet ends, or 0. An index is a header and entries of one size, all big-endian. */
static uint64_t indexed_size(int index)
{
    struct {
        uint32_t magic, major, minor, entry_size;
    } header;
    struct {
        uint64_t offset, bits;
    } last;
    struct stat about;

    if (fstat(index, &about) < 0 || read(index, &header, sizeof(header)) != sizeof(header) ||
        be32toh(header.magic) != INDEX_MAGIC || be32toh(header.entry_size) < sizeof(last))
        return 0;
    off_t entry_size = be32toh(header.entry_size),
          entries = (about.st_size - (off_t)sizeof(header)) / entry_size;
    if (entries < 1 ||
        pread(index, &last, sizeof(last), (off_t)sizeof(header) + (entries - 1) * entry_size) != sizeof(last))
        return 0;
    return be64toh(last.offset) + be64toh(last.bits) / 8;
}

static int check_size(const char *folder, int indexes, const char *index_name, struct cms_error *err)
{
    char stream[PATH_MAX + NAME_MAX];
    const char *suffix = strrchr(index_name, '.');
    struct stat about;

    if (!suffix || strcmp(suffix, ".idx") != 0)
        return 0;
    snprintf(stream, sizeof(stream), "%s/%.*s", folder, (int)(suffix - index_name), index_name);
    int index = openat(indexes, index_name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (index < 0)
        return 0;
    uint64_t size = indexed_size(index);
    close(index);
    if (stat(stream, &about) == 0 && (uint64_t)about.st_size < size)
        return cms_error_set(err, EBADMSG, "the trace is cut short: %s has %jd of its %" PRIu64 " bytes",
                             basename(stream), (intmax_t)about.st_size, size);
    return 0;
}

/* libbabeltrace2 2.0 never returns from a metadata packet that is shorter than its header says. */
static bool is_metadata_cut(const char *folder)
{
    struct {
        uint32_t magic, uuid[4], checksum, content_bits, packet_bits;
    } header;
    char path[PATH_MAX + 16];
    struct stat about;
    bool is_cut = false;

    snprintf(path, sizeof(path), "%s/metadata", folder);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    for (off_t at = 0;
         !is_cut && fstat(fd, &about) == 0 && pread(fd, &header, sizeof(header), at) == sizeof(header);) {
        bool is_swapped = header.magic == bswap_32(METADATA_MAGIC);
        if (header.magic != METADATA_MAGIC && !is_swapped)
            break;
        off_t content = (is_swapped ? bswap_32(header.content_bits) : header.content_bits) / 8;
        off_t packet = (is_swapped ? bswap_32(header.packet_bits) : header.packet_bits) / 8;
        is_cut = content <= (off_t)sizeof(header) || packet < content || at + content > about.st_size;
        at += packet;
    }
    close(fd);
    return is_cut;
}

int trace_folder_check_sizes(const char *folder, struct cms_error *err)
{
    char path[PATH_MAX + 16];
    int result = 0;

    if (is_metadata_cut(folder))
        return cms_error_set(err, EBADMSG, "the trace is cut short: its metadata file ends inside a packet");
    snprintf(path, sizeof(path), "%s/index", folder);
    DIR *indexes = opendir(path);
    if (!indexes)
        return 0;
    for (const struct dirent *entry; result == 0 && (entry = readdir(indexes));)
        result = check_size(folder, dirfd(indexes), entry->d_name, err);
    closedir(indexes);
    return result;
}
