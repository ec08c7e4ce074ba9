/* daemon_config.h - one reading of the configuration, checked in full before any of it is used. */
#ifndef SERVER_DAEMON_CONFIG_H
#define SERVER_DAEMON_CONFIG_H

#include "server/access.h"
#include "server/daemon.h"
#include "server/tls.h"

struct daemon_config {
    struct config_file *file;
    void *settings; /* the daemon's own */
    struct endpoints listen;
    struct access *access; /* whoever takes it leaves NULL */
    SSL_CTX *tls;          /* likewise; NULL unless it listens on https */
};

struct daemon_config *daemon_config_load(const struct daemon_type *type, const char *path,
                                         const char *instance, struct cms_error *err);
/* NULL is fine. */
void daemon_config_destroy(struct daemon_config *config);

/* For --check: the section that only clients use. */
int daemon_config_check_client(const struct daemon_config *config, struct cms_error *err);
bool daemon_config_listens_alike(const struct daemon_config *a, const struct daemon_config *b);

#endif
