/* manager.h - the parts of the log manager, started, reloaded and stopped as one.
 * The functions are the callbacks of a struct daemon_type, whose state is a struct manager. */
#ifndef LOGMGR_MANAGER_H
#define LOGMGR_MANAGER_H

#include "logmgr/agents/hop.h"
#include "logmgr/forward.h"
#include "logmgr/relay/downstream.h"
#include "logmgr/settings.h"
#include "server/daemon.h"

#include <pthread.h>

struct manager {
    const struct manager_settings *started_with;
    struct journal *journal;
    struct database *database; /* NULL in a relay, as is the store */
    struct store *store;
    struct upstream *upstream; /* only in a relay */
    struct downstream *downstream;
    struct query_service *queries;
    struct forwarder *forwarder;
    struct hop *hop;

    pthread_mutex_t inputs_lock; /* inputs stop while status is still served */
    struct inputs *inputs;       /* NULL from then on */
};

/* Succeeds with the database away. */
void *manager_start(const void *first_settings, struct cms_error *err);
void manager_offer_means(void *state, struct daemon_means *means);
int manager_reload(void *state, const void *new_settings, json_t *fixed, struct cms_error *err);
void manager_add_status(void *state, json_t *status, json_t *problems);

void manager_stop_inputs(void *state);
void manager_unblock(void *state);
void manager_stop(void *state);

#endif
