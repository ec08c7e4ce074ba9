#include "triggers/language/program_path.h"

#include "common/take.h"

#include <sys/stat.h>

static bool try_folder(struct span folder, struct span name, struct buffer *path)
{
    struct stat status;

    buffer_clear(path);
    if (!span_starts_with(name, "/"))
        buffer_printf(path, "%.*s/", (int)folder.len, folder.data);
    buffer_add_span(path, name);
    return stat(buffer_text(path), &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH);
}

bool program_path_find(struct span name, const char *folder, struct buffer *path)
{
    struct span folders = span_of(memchr(name.data, '/', name.len) ? "" : PROGRAM_SEARCH_PATH);

    for (; folders.len; take_char(&folders, ':'))
        if (try_folder(take_until(&folders, ':'), name, path))
            return true;
    return try_folder(span_of(folder), name, path);
}
