/* config_find.c - where the configuration is when nobody says. */
#include "common/config.h"

#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char *join(const char *start, const char *end, struct cms_error *err)
{
    char *joined;

    if (asprintf(&joined, "%s%s", start, end) >= 0)
        return joined;
    cms_error_set(err, ENOMEM, "out of memory");
    return NULL;
}

char *config_default_stack_dir(struct cms_error *err)
{
    const char *state = secure_getenv("XDG_STATE_HOME"), *home = secure_getenv("HOME");
    struct passwd entry, *found;
    char strings[4096];

    if (state && *state == '/') /* the XDG specification says to ignore a relative one */
        return join(state, "/cms", err);
    if (!home || !*home) {
        if (getpwuid_r(geteuid(), &entry, strings, sizeof(strings), &found) != 0 || !found) {
            cms_error_set(err, ENOENT, "no home folder for a private stack: set HOME or XDG_STATE_HOME");
            return NULL;
        }
        home = entry.pw_dir;
    }
    return join(home, "/.local/state/cms", err);
}

/* A file that we may not look at counts as there, so that the user hears why it cannot be read. */
static bool is_absent(const char *path)
{
    return access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

static char *find_private(struct cms_error *err)
{
    char *dir = config_default_stack_dir(err);
    char *path = dir ? join(dir, "/cms.conf", err) : NULL;

    free(dir);
    if (!path || !is_absent(path))
        return path;
    cms_error_set(err, ENOENT,
                  "no configuration: run 'cms up', or give --config or CMS_CONFIG (tried %s and %s)",
                  CONFIG_SYSTEM_PATH, path);
    free(path);
    return NULL;
}

char *config_find(const char *path, struct cms_error *err)
{
    const char *from_environment = secure_getenv("CMS_CONFIG");

    if (!path && from_environment && *from_environment)
        path = from_environment;
    if (!path && !is_absent(CONFIG_SYSTEM_PATH))
        path = CONFIG_SYSTEM_PATH;
    return path ? join(path, "", err) : find_private(err);
}
