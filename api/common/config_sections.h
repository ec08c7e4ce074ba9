/* config_sections.h - the top level of cms.conf, which clients and all daemons share. */
#ifndef COMMON_CONFIG_SECTIONS_H
#define COMMON_CONFIG_SECTIONS_H

#include "common/config.h"

/* A section that the file lacks is NULL. */
struct config_sections {
    const config_setting_t *root;
    const config_setting_t *client, *database, *access, *logmgr, *stated, *triggerd, *agent;
};

/* Refuses unknown sections, and does not look inside the known ones. */
int config_sections_read(const struct config_file *file, struct config_sections *sections,
                         struct cms_error *err);
/* The same for a group that stands for a whole file. It may be NULL. */
int config_sections_read_group(const config_setting_t *group, struct config_sections *sections,
                               struct cms_error *err);

#endif
