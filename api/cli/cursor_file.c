#include "cli/cursor_file.h"

#include "cli/command.h"
#include "cli/whole_file.h"
#include "common/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define SAVE_INTERVAL (200 * USEC_PER_MSEC)

enum {
    CURSOR_MAX = 4096
};

static int fail(const struct cursor_file *file, const char *verb)
{
    command_warn("cannot %s the cursor file %s: %m", verb, file->path);
    return -1;
}

/* Takes the text as an editor may have saved it. Anything else is some other file, not to be overwritten. */
static int take_cursor(struct cursor_file *file, struct span text)
{
    bool valid = text.len < CURSOR_MAX;

    if (span_starts_with(text, "\xef\xbb\xbf"))
        text = span_after(text, 3);
    while (text.len && (unsigned char)text.data[text.len - 1] <= ' ')
        text.len--;
    while (text.len && (unsigned char)text.data[0] <= ' ')
        text = span_after(text, 1);
    for (size_t i = 0; i < text.len; i++)
        valid &= text.data[i] > ' ' && text.data[i] < 0x7f;
    if (!valid) {
        command_warn("%s holds something other than a cursor", file->path);
        return -1;
    }
    buffer_add_span(&file->cursor, text);
    return 0;
}

static int load(struct cursor_file *file)
{
    char text[CURSOR_MAX];
    struct stat about;

    if (stat(file->path, &about) < 0)
        return errno == ENOENT ? 0 : fail(file, "read");
    if (!S_ISREG(about.st_mode)) {
        command_warn("the cursor file %s is not a regular file", file->path);
        return -1;
    }
    int fd = open(file->path, O_RDONLY | O_CLOEXEC);
    ssize_t len = fd < 0 ? -1 : read(fd, text, sizeof(text));
    int result = len < 0 ? fail(file, "read") : take_cursor(file, span_make(text, (size_t)len));
    if (fd >= 0)
        close(fd);
    return result;
}

static const char *target_of(const struct cursor_file *file)
{
    return file->target ? file->target : file->path;
}

int cursor_file_open(struct cursor_file *file, const char *path)
{
    *file = (struct cursor_file){ .path = path };
    if (load(file) < 0)
        return -1;
    /* Or saving would replace a link, and leave its target behind. A missing target is made. */
    struct stat about;
    int fd = lstat(path, &about) == 0 && S_ISLNK(about.st_mode)
                 ? open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600)
                 : -1;
    if (fd >= 0)
        close(fd);
    file->target = realpath(path, NULL);
    return whole_file_try(target_of(file)) < 0 ? fail(file, "write") : 0;
}

void cursor_file_release(struct cursor_file *file)
{
    free(file->target);
    buffer_release(&file->cursor);
}

const char *cursor_file_cursor(struct cursor_file *file)
{
    return buffer_len(&file->cursor) ? buffer_text(&file->cursor) : NULL;
}

void cursor_file_advance(struct cursor_file *file, const char *cursor)
{
    if (file->path && cursor && !span_is(buffer_span(&file->cursor), cursor)) {
        buffer_clear(&file->cursor);
        buffer_add_text(&file->cursor, cursor);
        file->changed = true;
    }
}

int64_t cursor_file_due_at(const struct cursor_file *file)
{
    return file->changed ? file->saved_at + SAVE_INTERVAL : INT64_MAX;
}

int cursor_file_save(struct cursor_file *file)
{
    struct buffer line = { 0 };

    if (!file->changed)
        return 0;
    file->changed = false;
    file->saved_at = clock_steady();
    buffer_printf(&line, "%s\n", buffer_text(&file->cursor));
    errno = ENOMEM;
    bool is_saved = !file->cursor.failed && !line.failed &&
                    whole_file_write(target_of(file), buffer_span(&line), 0600, true) == 0;
    int result = is_saved ? 0 : fail(file, "write");
    buffer_release(&line);
    return result;
}
