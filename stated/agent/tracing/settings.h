/* settings.h - the group agent.tracing. What it points to lives as long as the file. */
#ifndef AGENT_TRACING_SETTINGS_H
#define AGENT_TRACING_SETTINGS_H

#include "common/config.h"

enum {
    TRACING_EVENTS_MAX = 64
};

struct tracing_settings {
    const config_setting_t *place; /* may be NULL */
    bool summaries;
    struct config_texts summary_events;
    struct config_texts events; /* switched on at every start */
    int64_t interval, buffer_size, disk_size, snapshot_size;
    int64_t bandwidth; /* bytes a second */
};

/* group may be NULL. */
int tracing_settings_read(const config_setting_t *group, struct tracing_settings *settings,
                          struct cms_error *err);
/* NULL is no name. */
int tracing_check_event(const char *name, struct cms_error *err);

#endif
