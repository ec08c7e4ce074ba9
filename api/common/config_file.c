/* config_file.c - a loaded file, and the way back from a setting to its file and line. */
#include "common/config.h"

#include "common/config_source.h"
#include "common/config_text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

struct config_file {
    config_t tree; /* the hook of its root points to source */
    struct config_source source;
};

static struct config_file *load(const char *path, const char *text, struct cms_error *err)
{
    struct config_file *file = calloc(1, sizeof(*file));

    if (!file) {
        config_text_fail(path, 0, err, ENOMEM, "out of memory");
        return NULL;
    }
    config_init(&file->tree);
    if (config_source_load(&file->source, path, text, err) < 0)
        goto fail;
    if (!config_read_string(&file->tree, buffer_text(&file->source.text))) {
        struct config_place place = config_source_place(&file->source, config_error_line(&file->tree));
        config_text_fail(place.path, place.line, err, EINVAL, config_error_text(&file->tree));
        goto fail;
    }
    buffer_release(&file->source.text);
    config_setting_set_hook(config_root_setting(&file->tree), &file->source);
    return file;
fail:
    config_file_destroy(file);
    return NULL;
}

struct config_file *config_file_load(const char *path, struct cms_error *err)
{
    return load(path, NULL, err);
}

struct config_file *config_file_parse(const char *name, const char *text, struct cms_error *err)
{
    return load(name, text, err);
}

void config_file_destroy(struct config_file *file)
{
    int saved_errno = errno;

    if (file) {
        config_destroy(&file->tree);
        config_source_release(&file->source);
    }
    free(file);
    errno = saved_errno;
}

const config_setting_t *config_file_root(const struct config_file *file)
{
    return config_root_setting(&file->tree);
}

static struct config_source *source_of(const config_setting_t *setting)
{
    while (config_setting_parent(setting))
        setting = config_setting_parent(setting);
    return config_setting_get_hook(setting);
}

static struct config_place place_of(const config_setting_t *setting)
{
    return config_source_place(source_of(setting), config_setting_source_line(setting));
}

const char *config_path_of(const config_setting_t *setting)
{
    return place_of(setting).path;
}

const char *config_folder(const config_setting_t *setting)
{
    return place_of(setting).folder;
}

void *config_alloc(const config_setting_t *setting, size_t count, size_t size, struct cms_error *err)
{
    void *memory = config_source_keep(source_of(setting), calloc(count ? count : 1, size));

    if (!memory)
        cms_error_set(err, ENOMEM, "out of memory");
    return memory;
}

const config_setting_t *config_locate(const config_setting_t *group, const char *name)
{
    const config_setting_t *member = group ? config_setting_get_member(group, name) : NULL;

    return member ? member : group;
}

int config_fail(const config_setting_t *setting, struct cms_error *err, const char *format, ...)
{
    struct cms_error cause;
    va_list args;

    va_start(args, format);
    vsnprintf(cause.text, sizeof(cause.text), format, args);
    va_end(args);
    if (!setting)
        return cms_error_set(err, EINVAL, "%s", cause.text);
    struct config_place place = place_of(setting);
    return config_text_fail(place.path, place.line, err, EINVAL, cause.text);
}
