/* daemon.h - what every daemon does alike: options, configuration, signals, the HTTP API and /v1/status.
 * Threads: add_status runs on HTTP workers, at any time from start until stop; the other callbacks run on
 * the main thread. */
#ifndef SERVER_DAEMON_H
#define SERVER_DAEMON_H

#include "common/config_sections.h"
#include "common/endpoint.h"
#include "server/http.h"
#include "server/token_table.h"

struct record;
struct service;

/* What a daemon has that access control can use. What it leaves zeroed is done through the "client" section.
 */
struct daemon_means {
    const struct token_table *tokens; /* if the tokens are read from the database */
    struct service *upstream;         /* else these daemons are asked for them */
    const char *dir;                  /* a private folder, where a copy of them outlasts a restart */
    const char *host;                 /* for its records, if not this machine's name */
    int (*record)(void *state, struct record *record); /* as audit_sink */
};

struct daemon_type {
    const char *name;       /* such as "logmgrd" */
    const char *summary;    /* a sentence for --help */
    const char *more_usage; /* lines for --help about other ways to run it; may be NULL */

    /* Their context is what start returned. */
    const struct http_route *routes;
    size_t route_count;
    http_file_server *serve_file; /* may be NULL */
    int max_body_mib;             /* of a request; 0 is the default */

    /* For a daemon that runs several times from one file: the option that says which one this is, such as
     * "mirror". take_arguments comes before each read_settings, with NULL if the option was not given. */
    const char *instance_option, *instance_help;
    void (*take_arguments)(void *settings, const char *config_path, const char *instance);

    /* Checks the daemon's sections and fills in a zeroed struct of settings_size, opening nothing.
     * Settings may point into the file. Those that start got stay valid until stop has returned, and those
     * of a reload until the next one has. */
    size_t settings_size;
    int (*read_settings)(const struct config_sections *sections, void *settings, struct endpoints *listen,
                         struct cms_error *err);

    /* For --check: whatever else start would read. May be NULL. */
    int (*check)(const void *settings, struct cms_error *err);

    void *(*start)(const void *settings, struct cms_error *err);
    void (*offer_means)(void *state, struct daemon_means *means); /* may be NULL */
    /* Applies all that can change while running, or nothing. Adds to the array fixed the name of each
     * setting that differs from the one in use and needs a restart. */
    int (*reload)(void *state, const void *settings, json_t *fixed, struct cms_error *err);
    void (*add_status)(void *state, json_t *status, json_t *problems);

    /* The steps of stopping. Between the first and the last, the HTTP server ends. */
    void (*stop_intake)(void *state); /* may be NULL */
    void (*unblock)(void *state);     /* only if a handler does not return by itself; may be NULL */
    void (*stop)(void *state);
};

/* Runs in the foreground until SIGTERM or SIGINT. Returns the exit status: 0, or 2 after an error. */
int daemon_main(const struct daemon_type *type, int argc, char **argv);

/* For a handler: clock_now() before the daemon took any input. */
int64_t daemon_started(void);
/* For a handler: does what SIGHUP does, so the reload callback runs on its thread. Reloads take turns. */
int daemon_reload(struct cms_error *err);

#endif
