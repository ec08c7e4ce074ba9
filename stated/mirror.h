/* mirror.h - one running cms-stated: what its routes and duties share. The members never change. */
#ifndef STATED_MIRROR_H
#define STATED_MIRROR_H

#include "lib/call.h"
#include "stated/ledger/lease.h"
#include "stated/ledger/ledger.h"
#include "stated/settings.h"

struct mirror {
    const struct mirror_settings *settings; /* those that it started with */
    struct database *database;
    struct ledger *ledger;
    struct leases *leases;
    struct cms *cms;          /* a client of the log managers, by the "client" section */
    struct service *managers; /* the same, for lib/call.h */
    struct feed *feed;
    struct beats *beats;
    struct followers *followers;
    struct poller *poller;
    struct readings *readings;
    struct drainer *drainer;
};

/* The callbacks of server/daemon.h. */
void *mirror_start(const void *first_settings, struct cms_error *err);
int mirror_reload(void *state, const void *new_settings, json_t *fixed, struct cms_error *err);
void mirror_add_status(void *state, json_t *status, json_t *problems);
void mirror_stop_intake(void *state);
void mirror_unblock(void *state);
void mirror_stop(void *state);

#endif
