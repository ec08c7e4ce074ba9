/* settings.h - the group "stated.readings". What it points to lives as long as the file. */
#ifndef STATED_READINGS_SETTINGS_H
#define STATED_READINGS_SETTINGS_H

#include "common/config.h"

struct readings_settings {
    bool anomalies;
    int64_t threshold, min_peers, max_readings;
    struct config_texts watch, ignore;
};

/* A NULL group gives the defaults. */
int readings_settings_read(const config_setting_t *group, struct readings_settings *settings,
                           struct cms_error *err);
/* Whether anomalies are looked for in a reading. */
bool readings_settings_watch(const struct readings_settings *settings, const char *reading, const char *unit);

#endif
