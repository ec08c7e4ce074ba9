#include "stated/agent/disk.h"

#include "common/take.h"
#include "server/folder.h"
#include "server/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum {
    READ_SIZE = 4096,
    FILE_MAX = 16 << 20
};

int disk_read(int folder, struct buffer *out, const char *format, ...)
{
    char path[PATH_MAX];
    ssize_t len = 0;
    va_list args;

    va_start(args, format);
    vsnprintf(path, sizeof(path), format, args);
    va_end(args);
    buffer_clear(out);
    int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    for (size_t size = READ_SIZE; size < FILE_MAX; size = READ_SIZE + buffer_len(out)) {
        if ((len = read(fd, memory_require(buffer_reserve(out, size)), size)) <= 0)
            break;
        buffer_commit(out, (size_t)len);
    }
    int cause = len > 0 ? EFBIG : errno;
    close(fd);
    errno = cause;
    return len ? -1 : 0;
}

struct span disk_find_value(struct span text, const char *key)
{
    for (struct span line; take_line(&text, &line);)
        if (span_is(span_trim(take_until(&line, ':')), key) && take_char(&line, ':'))
            return span_trim(line);
    return span_of(NULL);
}

json_t *disk_load(int folder, const char *name, struct cms_error *err)
{
    struct buffer text = { 0 };
    json_t *object = NULL;

    if (disk_read(folder, &text, "%s", name) == 0) {
        object = json_loadb(buffer_data(&text), buffer_len(&text), 0, NULL);
        if (!json_is_object(object)) {
            json_decref(object);
            object = NULL;
            cms_error_set(err, EINVAL, "the file '%s' in agent.dir is damaged; remove it to go on", name);
        }
    } else if (errno == ENOENT) {
        object = memory_require(json_object());
    } else {
        cms_error_set(err, errno, "cannot read the file '%s' in agent.dir: %m", name);
    }
    buffer_release(&text);
    return object;
}

int disk_replace(int folder, const char *name, struct span bytes, struct cms_error *err)
{
    if (file_replace(folder, name, &(struct iovec){ (void *)bytes.data, bytes.len }, 1) < 0)
        return cms_error_set(err, errno, "cannot write the file '%s' in agent.dir: %m", name);
    return 0;
}

int disk_save(int folder, const char *name, const json_t *object, struct cms_error *err)
{
    char *text = memory_require(json_dumps(object, JSON_COMPACT));
    int result = disk_replace(folder, name, span_of(text), err);

    free(text);
    return result;
}
