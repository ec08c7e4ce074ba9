#include "common/config_source.h"

#include "common/config_scan.h"
#include "common/config_text.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>

enum {
    MAX_INCLUDE_DEPTH = 10
};

void *config_source_keep(struct config_source *source, void *memory)
{
    buffer_add(&source->kept, &memory, sizeof(memory));
    if (!source->kept.failed)
        return memory;
    free(memory);
    return NULL;
}

/* A path that counts from folder unless it is absolute. It is kept; NULL without memory. */
static const char *keep_path(struct config_source *source, const char *folder, struct span path)
{
    char *joined;
    bool absolute = span_starts_with(path, "/");

    if (asprintf(&joined, "%s%s%.*s", absolute ? "" : folder, absolute ? "" : "/", (int)path.len, path.data) <
        0)
        return NULL;
    return config_source_keep(source, joined);
}

struct config_place config_source_place(const struct config_source *source, unsigned line)
{
    struct config_place place;
    size_t count = buffer_len(&source->places) / sizeof(place);
    size_t index = line > count ? count - 1 : line - (line > 0);

    memcpy(&place, buffer_data(&source->places) + index * sizeof(place), sizeof(place));
    return place;
}

static int find_place(struct config_source *source, const char *path, struct config_place *place,
                      struct cms_error *err)
{
    char *copy = strdup(path);

    place->folder = copy ? config_source_keep(source, realpath(dirname(copy), NULL)) : NULL;
    place->path = place->folder ? config_source_keep(source, strdup(path)) : NULL;
    place->line = 1;
    int failure = errno;
    free(copy);
    return place->path ? 0 : config_text_fail(path, 0, err, failure, strerror(failure));
}

static int add_file(struct config_source *source, const char *path, const struct config_place *includer,
                    int depth, struct cms_error *err);

static int add_text(struct config_source *source, struct config_scan *scan, int depth, struct cms_error *err)
{
    struct span name;
    int found;

    while ((found = config_scan_run(scan, &name, err)) > 0) {
        const struct config_place *place = &scan->place;
        if (depth == MAX_INCLUDE_DEPTH)
            return config_text_fail(place->path, place->line, err, ELOOP,
                                    "@include is nested too deeply; does a file include itself?");
        const char *path = keep_path(source, place->folder, name);
        if (!path)
            return cms_error_set(err, ENOMEM, "out of memory");
        if (add_file(source, path, place, depth + 1, err) < 0)
            return -1;
    }
    return found;
}

static int add_file(struct config_source *source, const char *path, const struct config_place *includer,
                    int depth, struct cms_error *err)
{
    struct buffer text = { 0 };
    struct config_scan scan = { .source = source };
    struct cms_error cause;
    int result;

    if (config_text_read(path, &text, &cause) == 0 && find_place(source, path, &scan.place, &cause) == 0) {
        scan.next = buffer_text(&text);
        result = add_text(source, &scan, depth, err);
    } else if (includer) {
        cms_error_set(&cause, errno, "cannot include %s", cause.text);
        result = config_text_fail(includer->path, includer->line, err, errno, cause.text);
    } else {
        result = cms_error_set(err, errno, "%s", cause.text);
    }
    buffer_release(&text);
    return result;
}

int config_source_load(struct config_source *source, const char *path, const char *text,
                       struct cms_error *err)
{
    struct config_scan scan = { .source = source, .place = { path, "/", 1 }, .next = text };

    if ((text ? add_text(source, &scan, 0, err) : add_file(source, path, NULL, 0, err)) < 0)
        return -1;
    buffer_text(&source->text);
    if (source->text.failed || source->places.failed)
        return config_text_fail(path, 0, err, ENOMEM, "out of memory");
    return 0;
}

void config_source_release(struct config_source *source)
{
    for (size_t at = 0; at < buffer_len(&source->kept); at += sizeof(void *)) {
        void *memory;
        memcpy(&memory, buffer_data(&source->kept) + at, sizeof(memory));
        free(memory);
    }
    buffer_release(&source->kept);
    buffer_release(&source->places);
    buffer_release(&source->text);
}
