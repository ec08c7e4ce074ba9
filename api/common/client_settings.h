/* client_settings.h - the "client" group: how libcms reaches the daemons. */
#ifndef COMMON_CLIENT_SETTINGS_H
#define COMMON_CLIENT_SETTINGS_H

#include "common/config_sections.h"
#include "common/endpoint.h"

/* Where a manager listens, and clients look for it, unless the configuration says otherwise. */
#define DEFAULT_MANAGER_ADDRESS "unix:/run/cms/logmgrd.sock"
#define DEFAULT_MIRROR_ADDRESS "unix:/run/cms/stated.sock"
#define DEFAULT_TRIGGER_ADDRESS "unix:/run/cms/triggerd.sock"

/* What it points to lives as long as the file. */
struct client_settings {
    struct endpoints managers; /* at least one */
    struct endpoints mirrors;  /* of cms-stated; at least one */
    bool names_mirrors;        /* if not, they are the default */
    struct endpoints triggers; /* of cms-triggerd; at least one */
    bool names_triggers;       /* if not, they are the default */
    const char *token_file;    /* NULL if there is none; config_read_token() reads it */
    int64_t timeout;           /* microseconds */
};

int client_settings_read_sections(const struct config_sections *sections, struct client_settings *settings,
                                  struct cms_error *err);
/* Also refuses unknown keys at the top of the file. */
int client_settings_read(const struct config_file *file, struct client_settings *settings,
                         struct cms_error *err);

#endif
