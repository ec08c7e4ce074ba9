/* database_settings.h - the group "database" of the configuration: where the server is and how to log in.
 * Ownership: the texts belong to the configuration file that the group came from.
 * Errors: -1, with the file, line and cause in err. */
#ifndef COMMON_DATABASE_SETTINGS_H
#define COMMON_DATABASE_SETTINGS_H

#include "common/config.h"

enum {
    DATABASE_MAX_HOSTS = 16
};

struct database_host {
    char name[256];
    int64_t port;
};

/* A text that is not configured is NULL. With neither socket nor host, the server's usual socket is meant. */
struct database_settings {
    const char *socket;
    struct database_host hosts[DATABASE_MAX_HOSTS]; /* always over TCP, "localhost" too */
    size_t host_count;
    const char *name;
    const char *user;          /* NULL: the name of the process's own user */
    const char *password_file; /* for config_read_secret() */
    int64_t timeout;           /* how long a silent server is waited for */
    bool tls;                  /* required, and the server's certificate and name are verified */
    const char *ca_file;       /* NULL: the system's authorities */
    const char *cert_file, *key_file;
};

/* A NULL group gives the defaults. */
int database_settings_read(const config_setting_t *group, struct database_settings *settings,
                           struct cms_error *err);

#endif
