/* client_settings.h - the "client" group: how libcms reaches the daemons. */
#ifndef COMMON_CLIENT_SETTINGS_H
#define COMMON_CLIENT_SETTINGS_H

#include "common/config_sections.h"
#include "common/endpoint.h"

/* Where a manager listens, and clients look for it, unless the configuration says otherwise. */
#define DEFAULT_MANAGER_ADDRESS "unix:/run/cms/logmgrd.sock"
#define DEFAULT_MIRROR_ADDRESS "unix:/run/cms/stated.sock"
#define DEFAULT_AGENT_ADDRESS "unix:/run/cms/agent.sock"
#define DEFAULT_TRIGGER_ADDRESS "unix:/run/cms/triggerd.sock"

/* Each may be NULL; the last two only together. */
struct client_tls {
    const char *ca_file, *cert_file, *key_file;
};

/* How a client proves itself over TCP. lib/credentials.h puts them to use. */
struct client_proofs {
    const char *token_file; /* may be NULL */
    struct client_tls tls;
    bool munge;
    const char *munge_socket; /* NULL for MUNGE's default; else it implies munge */
};

/* Reads a group tls = { ca_file; cert_file; key_file; }, which may be NULL. */
int client_tls_read(const config_setting_t *group, struct client_tls *tls, struct cms_error *err);

/* What it points to lives as long as the file. */
struct client_settings {
    struct endpoints managers; /* at least one */
    struct endpoints mirrors;  /* of cms-stated; at least one */
    bool names_mirrors;        /* if not, they are the default */
    struct endpoints triggers; /* of cms-triggerd; at least one */
    bool names_triggers;       /* if not, they are the default */
    struct client_proofs proofs;
    int64_t timeout; /* microseconds */
};

int client_settings_read_sections(const struct config_sections *sections, struct client_settings *settings,
                                  struct cms_error *err);
/* Also refuses unknown keys at the top of the file. */
int client_settings_read(const struct config_file *file, struct client_settings *settings,
                         struct cms_error *err);

#endif
