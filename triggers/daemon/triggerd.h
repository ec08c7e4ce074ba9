/* triggerd.h - the daemon's parts, and the one lock that they share.
 *
 * Followers feed the engine. Its firings enter the queue and their records the outbox. The keeper saves all
 * of these together, and only then lets the runner start a step or the outbox send a record.
 * Threads: every member is under the lock, except those that say otherwise. Nothing blocks with it held. */
#ifndef TRIGGERS_DAEMON_TRIGGERD_H
#define TRIGGERS_DAEMON_TRIGGERD_H

#include "lib/delivery.h"
#include "triggers/daemon/nodes.h"
#include "triggers/daemon/outbox.h"
#include "triggers/daemon/settings.h"
#include "triggers/daemon/share.h"

#include <jansson.h>
#include <pthread.h>

struct triggerd {
    /* These do not change after the start. */
    const struct triggerd_settings *first_settings;
    struct cms *cms;
    struct folder folder;
    struct share *share;   /* NULL without a lease */
    struct outbox *outbox; /* has a lock of its own */
    char run_id[DELIVERY_ID_SIZE];

    pthread_mutex_t lock;
    pthread_cond_t moved; /* a follower or the node feed got further, which others may wait for */
    atomic_bool stopping; /* may be read without the lock */
    const struct triggerd_settings *settings;
    struct rules *rules;
    struct engine_world world;
    struct engine *engine;
    uint64_t firings; /* of this run */
    struct nodes *nodes;
    struct node_feed *node_feed;
    struct followers *followers;
    struct queue *queue;
    struct runner *runner;
    struct keeper *keeper;
};

/* All three are borrowed, and share may be NULL. first_settings has those that only a restart changes. */
struct triggerd *triggerd_start(const struct triggerd_settings *first_settings,
                                const struct triggerd_settings *settings, struct share *share,
                                struct cms_error *err);
int triggerd_reload(struct triggerd *daemon, const struct triggerd_settings *settings, struct cms_error *err);
void triggerd_stop(struct triggerd *daemon);

#endif
