#include "cli/database/password_file.h"

#include "cli/secret.h"
#include "common/config.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define DAEMONS_USER "cms"
/* A server's password policy may want a character of every class. */
#define EVERY_CLASS "-Aa1"

bool password_file_is_missing(const char *path)
{
    return access(path, F_OK) < 0 && errno == ENOENT;
}

static int create(const char *path, bool is_for_daemons, struct cms_error *err)
{
    const struct passwd *daemons = is_for_daemons && geteuid() == 0 ? getpwnam(DAEMONS_USER) : NULL;
    char secret[SECRET_SIZE];
    int result = 0;

    if (secret_draw(secret, err) < 0)
        return -1;
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return cms_error_set(err, errno, "cannot make %s: %m", path);
    if ((daemons && (fchown(fd, 0, daemons->pw_gid) < 0 || fchmod(fd, 0640) < 0)) ||
        dprintf(fd, "%s" EVERY_CLASS "\n", secret) < 0 || fsync(fd) < 0) {
        result = cms_error_set(err, errno, "cannot write %s: %m", path);
        unlink(path);
    }
    close(fd);
    return result;
}

char *password_file_settle(const char *path, bool is_for_daemons, struct cms_error *err)
{
    if (password_file_is_missing(path) && create(path, is_for_daemons, err) < 0)
        return NULL;
    char *password = config_read_secret(path, err);
    if (password && !*password) {
        cms_error_set(err, EINVAL, "%s holds no password; remove it to have one made", path);
        free(password);
        return NULL;
    }
    return password;
}
