/* monitors_fixture.h - runs monitors from settings in text, on files in the working directory. */
#ifndef TESTS_UNIT_MONITORS_FIXTURE_H
#define TESTS_UNIT_MONITORS_FIXTURE_H

#include "workdir.h"

#include "stated/agent/monitors/monitors.h"

#include <sys/stat.h>

/* Makes the folders on its way, and replaces the file in one step. */
static inline void put_file(const char *path, const char *text)
{
    char folder[PATH_MAX];

    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(folder, sizeof(folder), "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    workdir_write("draft", span_of(text));
    assert_int_equal(rename("draft", path), 0);
}

/* Only the monitors that the settings name are enabled. */
static inline struct monitors *try_monitors(const char *settings, struct cms_error *err)
{
    struct buffer text = { 0 };

    buffer_printf(&text, "enabled = false; %s\n", settings);
    put_file("monitors.conf", buffer_text(&text));
    buffer_release(&text);
    struct config_file *file = config_file_load("monitors.conf", err);
    struct monitors *monitors = file ? monitors_create(config_file_root(file), err) : NULL;
    config_file_destroy(file);
    return monitors;
}

static inline struct monitors *make_monitors(const char *settings)
{
    struct cms_error err;
    struct monitors *monitors = try_monitors(settings, &err);

    if (!monitors)
        fail_msg("%s", err.text);
    return monitors;
}

static inline size_t count_in(const char *text, const char *part)
{
    size_t count = 0;

    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

#endif
