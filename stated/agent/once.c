#include "stated/agent/once.h"

#include "server/report.h"
#include "stated/agent/monitors/monitors.h"
#include "stated/agent/settings.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>

#define HELP                                                                                                 \
    "Usage: cms-agent --once [--json] [--config FILE]\n"                                                     \
    "Run every monitor once, print its checks and readings, and send nothing.\n\n"                           \
    "Example:\n  cms-agent --once --json\n"

enum {
    EXIT_UNWELL = 1,
    EXIT_TROUBLE = 2
};

static int run_monitors(const config_setting_t *group, bool as_json, struct cms_error *err)
{
    struct monitors *monitors = monitors_create(group, err);
    struct buffer out = { 0 };

    if (!monitors)
        return -1;
    int status = monitors_run_once(monitors, as_json, &out) > CHECK_OK ? EXIT_UNWELL : EXIT_SUCCESS;
    if (fputs(buffer_text(&out), stdout) == EOF || fflush(stdout) == EOF)
        status = cms_error_set(err, errno, "cannot write: %m");
    buffer_release(&out);
    monitors_destroy(monitors);
    return status;
}

/* Where there is no configuration at all, the default monitors run. */
static int run(const char *given_path, bool as_json, struct cms_error *err)
{
    char *path = config_find(given_path, err);
    struct agent_settings settings = { 0 };
    struct config_sections sections;

    if (!path)
        return run_monitors(NULL, as_json, err);
    struct config_file *file = config_file_load(path, err);
    bool is_read = file && config_sections_read(file, &sections, err) == 0 &&
                   agent_settings_read(&sections, &settings, &(struct endpoints){ 0 }, err) == 0;
    int status = is_read ? run_monitors(settings.monitors, as_json, err) : -1;
    config_file_destroy(file);
    free(path);
    return status;
}

int once_main(int argc, char **argv)
{
    static const struct option options[] = {
        { "once", no_argument, NULL, 'o' },
        { "json", no_argument, NULL, 'j' },
        { "config", required_argument, NULL, 'c' },
        { "help", no_argument, NULL, 'h' },
        { 0 },
    };
    bool is_asked = false, as_json = false;
    const char *path = NULL;
    struct cms_error err;
    int letter;

    for (int i = 1; i < argc; i++)
        is_asked |= strcmp(argv[i], "--once") == 0;
    if (!is_asked)
        return -1;
    while ((letter = getopt_long(argc, argv, "c:h", options, NULL)) != -1 && letter != '?') {
        if (letter == 'h')
            return fputs(HELP, stdout) < 0 ? EXIT_TROUBLE : 0;
        as_json |= letter == 'j';
        path = letter == 'c' ? optarg : path;
    }
    int status = letter == '?' || optind < argc
                     ? cms_error_set(&err, EINVAL, "--once takes only --json and --config FILE")
                     : run(path, as_json, &err);
    if (status < 0)
        report("%s", err.text);
    return status < 0 ? EXIT_TROUBLE : status;
}
