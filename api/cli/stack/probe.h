/* probe.h - asking whether a server answers on its Unix socket. Each try waits at most a few seconds. */
#ifndef CLI_STACK_PROBE_H
#define CLI_STACK_PROBE_H

#include <jansson.h>

enum probe_result {
    PROBE_SILENT,
    PROBE_NO_DATABASE, /* a daemon answers, but has not reached its database */
    PROBE_SCHEMA_TOO_NEW,
    PROBE_READY,
};

enum probe_result probe_database(const char *socket);
enum probe_result probe_daemon(const char *socket);
/* A new reference to what the daemon says of itself, or NULL. */
json_t *probe_status(const char *socket);

#endif
