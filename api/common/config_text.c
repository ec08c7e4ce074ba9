#include "common/config_text.h"

#include "common/saved_text.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    MAX_FILE_SIZE = 16 << 20,
    READ_SIZE = 64 << 10,
    MAX_SHOWN_PATH = 100
};

int config_text_fail(const char *path, unsigned line, struct cms_error *err, int errnum, const char *cause)
{
    size_t len = strlen(path);
    const char *dots = "";

    if (len > MAX_SHOWN_PATH && len + strlen(cause) + sizeof(":99999: ") > sizeof(err->text)) {
        path += len - MAX_SHOWN_PATH;
        dots = "...";
    }
    if (line)
        return cms_error_set(err, errnum, "%s%s:%u: %s", dots, path, line, cause);
    return cms_error_set(err, errnum, "%s%s: %s", dots, path, cause);
}

/* Returns 0 or an errno. */
static int read_all(const char *path, struct buffer *bytes)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY), failure = fd < 0 ? errno : 0;

    for (ssize_t got = 1; got && !failure;) {
        char *room = buffer_reserve(bytes, READ_SIZE);
        if (!room)
            failure = ENOMEM;
        else if (buffer_len(bytes) > MAX_FILE_SIZE)
            failure = EFBIG;
        else if ((got = read(fd, room, READ_SIZE)) >= 0)
            buffer_commit(bytes, (size_t)got);
        else if (errno != EINTR)
            failure = errno;
    }
    if (fd >= 0)
        close(fd);
    return failure;
}

int config_text_read(const char *path, struct buffer *text, struct cms_error *err)
{
    struct cms_error cause;
    int failure = read_all(path, text);

    if (failure)
        return config_text_fail(path, 0, err, failure, strerror(failure));
    return saved_text_tidy(text, &cause) < 0 ? config_text_fail(path, 0, err, errno, cause.text) : 0;
}
