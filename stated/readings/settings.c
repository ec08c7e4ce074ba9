#include "stated/readings/settings.h"

#include "common/span.h"

#include <fnmatch.h>

#define KEY(member, key_kind)                                                                                \
    .name = #member, .kind = (key_kind), .offset = offsetof(struct readings_settings, member)

static const struct config_key keys[] = {
    { KEY(anomalies, SETTING_BOOL) },
    { KEY(threshold, SETTING_NUMBER), .min = 2, .max = 1000 },
    { KEY(min_peers, SETTING_NUMBER), .min = 3 },
    { KEY(max_readings, SETTING_NUMBER), .min = 1 },
    { KEY(watch, SETTING_TEXTS) },
    { KEY(ignore, SETTING_TEXTS) },
};

int readings_settings_read(const config_setting_t *group, struct readings_settings *settings,
                           struct cms_error *err)
{
    *settings = (struct readings_settings){
        .anomalies = true, .threshold = 6, .min_peers = 6, .max_readings = 2000000
    };
    return config_read_group(group, keys, ARRAY_SIZE(keys), settings, err);
}

static bool matches(struct config_texts patterns, const char *reading)
{
    for (size_t i = 0; i < patterns.count; i++)
        if (fnmatch(patterns.items[i], reading, 0) == 0)
            return true;
    return false;
}

bool readings_settings_watch(const struct readings_settings *settings, const char *reading, const char *unit)
{
    /* These follow the work or the age of a node, not its health, or are better served by limits. */
    static const char *const varying[] = { "load:*",       "memory:*", "pressure:*", "uptime:*",
                                           "filesystem:*", "lustre:*", "raid:*",     "sel:*",
                                           "smart:*",      "*:rate",   "*:rise" };
    static const char *const steady[] = { "memory:total", "smart:*:temperature" };

    if (!settings->anomalies || matches(settings->ignore, reading) || strcmp(unit, "c") == 0)
        return false;
    return matches(settings->watch, reading) ||
           matches((struct config_texts){ steady, ARRAY_SIZE(steady) }, reading) ||
           !matches((struct config_texts){ varying, ARRAY_SIZE(varying) }, reading);
}
