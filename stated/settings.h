/* settings.h - the "stated" section, as one mirror sees it. What it points to lives as long as the file. */
#ifndef STATED_SETTINGS_H
#define STATED_SETTINGS_H

#include "common/config_sections.h"
#include "common/endpoint.h"

struct mirror_settings {
    const char *config_path;
    const char *name; /* of this mirror */
    int64_t keep_changes;
    const config_setting_t *database, *client;
    const config_setting_t *slurm, *agents, *readings; /* may be NULL */
};

/* The callbacks of server/daemon.h. */
void mirror_settings_take_arguments(void *result, const char *config_path, const char *name);
int mirror_settings_read(const struct config_sections *sections, void *result, struct endpoints *listen,
                         struct cms_error *err);

#endif
