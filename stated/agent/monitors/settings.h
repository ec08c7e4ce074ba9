/* settings.h - the group "monitors". It is copied whole, since a probe that hangs outlives the file. */
#ifndef AGENT_MONITORS_SETTINGS_H
#define AGENT_MONITORS_SETTINGS_H

#include "stated/agent/monitors/limit.h"

struct probe;

/* The settings that only some monitors take, as bits. */
enum {
    TAKES_COMMAND = 1,
    TAKES_REQUIRED = 2,
    TAKES_ARGUMENTS = 4,
    TAKES_DEVICES = 8,
    TAKES_UNITS = 16,
    TAKES_PROCESSES = 32,
    TAKES_NAME = 64
};

struct monitor_type {
    const char *name;
    void (*run)(struct probe *probe);
    int interval_seconds, timeout_seconds;
    const char *tool; /* the default command */
    unsigned takes;
    bool is_optional;           /* it runs only if the settings name it */
    bool has_fleeting_subjects; /* so it is no news that a healthy one has gone */
};

struct monitor_settings {
    const struct monitor_type *type;
    const char *name, *proc, *sys;
    bool enabled;
    bool is_named; /* in the file */
    int64_t interval, timeout, summary, window;
    enum node_state states[CHECK_STATUSES]; /* that a check's status calls for */
    struct config_texts ignore, command, required, arguments, devices, units, processes;
    const struct limit *limits;
    size_t limit_count;
};

struct monitors_settings {
    struct monitor_settings *items; /* the enabled ones */
    size_t count;
    void **owned;
    size_t owned_count, owned_capacity;
};

/* settings starts zeroed, and must be released even after an error. */
int monitors_settings_read(const config_setting_t *group, struct monitors_settings *settings,
                           struct cms_error *err);
void monitors_settings_release(struct monitors_settings *settings);

#endif
