/* workdir.h - a temporary working directory for a group of tests, and files in it. */
#ifndef TESTS_UNIT_WORKDIR_H
#define TESTS_UNIT_WORKDIR_H

#include "unit.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char workdir[PATH_MAX];

/* The group's setup. */
static inline int workdir_enter(void **unused)
{
    char pattern[] = "/tmp/cms-unit.XXXXXX";

    (void)unused;
    return mkdtemp(pattern) && realpath(pattern, workdir) ? chdir(workdir) : -1;
}

static inline int workdir_remove_entry(const char *path, const struct stat *file, int kind, struct FTW *walk)
{
    (void)file, (void)kind, (void)walk;
    return remove(path);
}

/* The group's teardown. */
static inline int workdir_leave(void **unused)
{
    (void)unused;
    return chdir("/") == 0 ? nftw(workdir, workdir_remove_entry, 16, FTW_DEPTH | FTW_PHYS) : -1;
}

static inline void workdir_write(const char *path, struct span bytes)
{
    FILE *file = fopen(path, "we");

    assert_non_null(file);
    assert_int_equal(bytes.len ? fwrite(bytes.data, 1, bytes.len, file) : 0, bytes.len);
    assert_int_equal(fclose(file), 0);
}

/* Valid until the next call. */
static inline const char *workdir_path(const char *name)
{
    static char path[2 * PATH_MAX];

    snprintf(path, sizeof(path), "%s/%s", workdir, name);
    return path;
}

#endif
