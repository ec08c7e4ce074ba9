#include "stated/agent/tracing/settings.h"

#include "common/clock.h"
#include "common/take.h"
#include "common/words.h"

#include <errno.h>

enum {
    EVENT_NAME_MAX = 128
};

#define OWN(member) .name = #member, .offset = offsetof(struct tracing_settings, member)
static const struct config_key keys[] = {
    { OWN(summaries), .kind = SETTING_BOOL },
    { OWN(summary_events), .kind = SETTING_TEXTS },
    { OWN(events), .kind = SETTING_TEXTS },
    { OWN(interval), .kind = SETTING_DURATION, .min = USEC_PER_SEC, .max = 3600 * USEC_PER_SEC },
    { OWN(buffer_size), .kind = SETTING_SIZE, .min = 64 << 10, .max = 1 << 30 },
    { OWN(disk_size), .kind = SETTING_SIZE, .min = 1 << 20 },
    { OWN(snapshot_size), .kind = SETTING_SIZE, .min = 64 << 10 },
    { OWN(bandwidth), .kind = SETTING_SIZE, .min = 1 << 10, .max = 1 << 30 },
};

static bool is_event_char(char c)
{
    return (is_word_char(c) && (unsigned char)c < 0x80) || c == ':' || c == '*';
}

int tracing_check_event(const char *name, struct cms_error *err)
{
    if (name && *name && strlen(name) <= EVENT_NAME_MAX && span_consists_of(span_of(name), is_event_char))
        return 0;
    return cms_error_set(
        err, EINVAL,
        "an event is a group (app, daemons, sched, syscalls, irq, block, net), PROVIDER:NAME or "
        "a tracepoint of the kernel, in letters, digits, _ and *");
}

static int check_events(const config_setting_t *group, const char *key, struct config_texts names,
                        struct cms_error *err)
{
    struct cms_error cause;

    for (size_t i = 0; i < names.count; i++)
        if (tracing_check_event(names.items[i], &cause) < 0)
            return config_fail(config_locate(group, key), err, "'%s': %s", names.items[i], cause.text);
    return 0;
}

int tracing_settings_read(const config_setting_t *group, struct tracing_settings *settings,
                          struct cms_error *err)
{
    static const char *const summarised[] = { "sched", "irq", "block" };

    *settings = (struct tracing_settings){ .place = group,
                                           .summary_events = { summarised, ARRAY_SIZE(summarised) },
                                           .interval = USEC_PER_SEC,
                                           .buffer_size = 1 << 20,
                                           .disk_size = 256 << 20,
                                           .snapshot_size = 1 << 30,
                                           .bandwidth = 16 << 10 };
    if (config_read_group(group, keys, ARRAY_SIZE(keys), settings, err) < 0)
        return -1;
    if (check_events(group, "events", settings->events, err) < 0)
        return -1;
    return check_events(group, "summary_events", settings->summary_events, err);
}
