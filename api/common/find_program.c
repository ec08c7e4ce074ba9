#include "common/find_program.h"

#include <errno.h>
#include <libgen.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/usr/libexec"

/* Relative entries are passed over: they would count from whichever folder the caller has changed to. */
static bool find_in(const char *folders, const char *name, char path[PATH_MAX])
{
    while (folders && *folders) {
        int len = (int)strcspn(folders, ":");
        if (*folders == '/' && snprintf(path, PATH_MAX, "%.*s/%s", len, folders, name) < PATH_MAX &&
            access(path, X_OK) == 0)
            return true;
        folders += len + (folders[len] == ':');
    }
    return false;
}

static bool find_beside_us(const char *relative, const char *name, char path[PATH_MAX])
{
    char self[PATH_MAX];
    return realpath("/proc/self/exe", self) &&
           snprintf(path, PATH_MAX, "%s/%s%s", dirname(self), relative, name) < PATH_MAX &&
           access(path, X_OK) == 0;
}

int process_find_program(const char *name, char path[PATH_MAX], struct cms_error *err)
{
    if (find_beside_us("", name, path) || find_beside_us("../sbin/", name, path) ||
        find_beside_us("../bin/", name, path) || find_in(getenv("PATH"), name, path) ||
        find_in(SYSTEM_PATH, name, path))
        return 0;
    return cms_error_set(err, ENOENT, "cannot find the program %s: install it, or add its folder to PATH",
                         name);
}
