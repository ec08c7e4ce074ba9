#include "stated/slurm/commands.h"

#include "common/clock.h"
#include "common/timestamp.h"
#include "server/memory.h"

#include <errno.h>
#include <unistd.h>

enum {
    MAX_OUTPUT = 512 << 20
};

static const struct config_key keys[] = {
    { .name = "poll",
      .kind = SETTING_DURATION,
      .offset = offsetof(struct slurm_settings, poll),
      .min = 100 * USEC_PER_MSEC },
    { .name = "timeout",
      .kind = SETTING_DURATION,
      .offset = offsetof(struct slurm_settings, timeout),
      .min = 100 * USEC_PER_MSEC },
    { .name = "bin_dir", .kind = SETTING_PATH, .offset = offsetof(struct slurm_settings, bin_dir) },
    { .name = "conf", .kind = SETTING_PATH, .offset = offsetof(struct slurm_settings, conf) },
    { .name = "cluster", .kind = SETTING_TEXT, .offset = offsetof(struct slurm_settings, cluster) },
    { .name = "drain", .kind = SETTING_BOOL, .offset = offsetof(struct slurm_settings, drain) },
};

int slurm_settings_read(const config_setting_t *group, struct slurm_settings *settings, struct cms_error *err)
{
    *settings = (struct slurm_settings){ .poll = 10 * USEC_PER_SEC, .timeout = 60 * USEC_PER_SEC };
    return config_read_group(group, keys, ARRAY_SIZE(keys), settings, err);
}

/* These would change what the commands list, or how. */
static bool is_replaced(const struct slurm_settings *settings, struct span variable)
{
    static const char *const prefixes[] = { "SQUEUE_", "SCONTROL_",
                                            "SLURM_TIME_FORMAT=", "SLURM_CLUSTERS=", "TZ=" };

    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
        if (span_starts_with(variable, prefixes[i]))
            return true;
    return settings->conf && span_starts_with(variable, "SLURM_CONF=");
}

static const char **make_environment(const struct slurm_settings *settings, const char *conf,
                                     const char *variable)
{
    size_t count = 0;

    while (environ[count])
        count++;
    const char **environment = memory_alloc(count + 4, sizeof(*environment)), **next = environment;
    for (size_t i = 0; i < count; i++)
        if (!is_replaced(settings, span_of(environ[i])))
            *next++ = environ[i];
    *next++ = "TZ=UTC0";
    if (settings->conf)
        *next++ = conf;
    *next = variable;
    return environment;
}

static const char **make_arguments(const char *program, const char *const *argv)
{
    size_t count = 1;

    while (argv[count])
        count++;
    const char **arguments = memcpy(memory_alloc(count + 1, sizeof(*argv)), argv, count * sizeof(*argv));
    arguments[0] = program;
    return arguments;
}

int slurm_run(const struct slurm_settings *settings, const char *const *argv, const char *variable,
              const atomic_bool *cancelled, struct buffer *out, struct cms_error *err)
{
    struct buffer program = { 0 }, conf = { 0 };
    struct subprocess_result result = { 0 };

    if (settings->bin_dir)
        buffer_printf(&program, "%s/", settings->bin_dir);
    buffer_add_text(&program, argv[0]);
    buffer_printf(&conf, "SLURM_CONF=%s", settings->conf ? settings->conf : "");
    const char **arguments = make_arguments(buffer_text(&program), argv);
    const char **environment = make_environment(settings, buffer_text(&conf), variable);
    struct subprocess command = { .argv = arguments,
                                  .environment = environment,
                                  .timeout = settings->timeout,
                                  .max_output = MAX_OUTPUT,
                                  .cancelled = cancelled };
    int status = subprocess_run(&command, &result, err);
    if (status == 0 && result.is_cut)
        status = cms_error_set(err, E2BIG, "%s printed too much", argv[0]);
    buffer_release(out);
    *out = result.output;
    buffer_release(&result.errors);
    free(arguments);
    free(environment);
    buffer_release(&program);
    buffer_release(&conf);
    return status;
}

int64_t slurm_read_time(struct span text)
{
    int64_t time;

    return timestamp_parse_rfc3339(text, NULL, &time) ? time : INT64_MIN;
}
