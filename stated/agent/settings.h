/* settings.h - the "agent" section. What it points to lives as long as the file. */
#ifndef AGENT_SETTINGS_H
#define AGENT_SETTINGS_H

#include "common/config_sections.h"
#include "common/endpoint.h"
#include "stated/agent/tracing/settings.h"

struct agent_settings {
    const char *config_path;
    const char *name, *dir, *root;
    bool kmsg;
    int64_t spool_size;
    struct tracing_settings tracing;
    const config_setting_t *client, *monitors, *actions; /* each may be NULL */
};

/* The callbacks of server/daemon.h. */
void agent_settings_take_arguments(void *result, const char *config_path, const char *name);
int agent_settings_read(const struct config_sections *sections, void *result, struct endpoints *listen,
                        struct cms_error *err);

#endif
