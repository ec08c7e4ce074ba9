/* settings.h - the sections of the configuration that the manager uses. They point into the file. */
#ifndef LOGMGR_SETTINGS_H
#define LOGMGR_SETTINGS_H

#include "common/client_settings.h"
#include "logmgr/query/query.h"

struct manager_settings {
    const config_setting_t *database, *inputs; /* checked; NULL if absent */
    const config_setting_t *place;             /* the logmgr group */
    struct config_texts recognisers;           /* the site's files; checked */
    struct endpoints parents;                  /* none unless it is a relay */
    struct journal_settings journal;
    struct store_settings store;
    struct query_settings search;
    struct client_settings client; /* for reaching the mirrors or the parents */
};

/* The read_settings of a struct daemon_type, for a struct manager_settings. */
int manager_settings_read(const struct config_sections *sections, void *result, struct endpoints *listen,
                          struct cms_error *err);
/* Reads their files again. The caller drops the result. */
struct recognisers *manager_settings_recognisers(const struct manager_settings *settings,
                                                 struct cms_error *err);
/* The same from the section logmgr, which may be NULL, without checking the rest of it. */
struct recognisers *manager_settings_only_recognisers(const config_setting_t *logmgr, struct cms_error *err);

#endif
