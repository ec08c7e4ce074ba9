#include "logmgr/trace/control/tree.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <sys/stat.h>

static FTS *open_tree(const char *path)
{
    return fts_open((char *[]){ (char *)path, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
}

uint64_t tree_size(const char *path)
{
    FTS *tree = open_tree(path);
    uint64_t size = 0;

    if (!tree)
        return 0;
    for (const FTSENT *entry; (entry = fts_read(tree));)
        size += entry->fts_info == FTS_F ? (uint64_t)entry->fts_statp->st_size : 0;
    fts_close(tree);
    return size;
}

int tree_remove(const char *path, struct cms_error *err)
{
    FTS *tree = open_tree(path);
    int result = 0;

    if (!tree)
        return cms_error_set(err, errno, "cannot remove %s: %m", path);
    for (const FTSENT *entry; result == 0 && (entry = fts_read(tree));)
        if (entry->fts_info != FTS_D && remove(entry->fts_path) < 0 && errno != ENOENT)
            result = cms_error_set(err, errno, "cannot remove %s: %m", entry->fts_path);
    fts_close(tree);
    return result;
}
