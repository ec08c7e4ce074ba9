/* agent.h - one running cms-agent: what its threads and routes share. */
#ifndef AGENT_AGENT_H
#define AGENT_AGENT_H

#include "server/folder.h"
#include "server/http.h"
#include "server/uplink.h"
#include "stated/agent/actions.h"
#include "stated/agent/settings.h"

struct agent {
    const struct agent_settings *settings; /* those that it started with */
    char id[DELIVERY_ID_SIZE];             /* of this process, which a task must be meant for */
    struct folder folder;
    int root; /* a descriptor of agent.root */
    struct buffer kmsg_path;
    struct cms *cms;
    struct spool *spool;
    struct courier *courier;
    struct kmsg *kmsg; /* may be NULL */
    struct actions *actions;
    struct tasks *tasks;
    struct tracing *tracing;
    _Atomic int64_t clock_offset; /* by how much our clock is ahead of the head's */
    struct uplink_queue *queue;
    json_t *hardware; /* the uplink's thread has these two */
    int64_t surveyed;

    pthread_mutex_t lock; /* for the rest */
    struct uplink *uplink;
    struct monitors *monitors; /* NULL while they are replaced */
    enum node_state state;     /* as last told */
    struct buffer reason;
};

/* The callbacks of server/daemon.h. */
void *agent_start(const void *first_settings, struct cms_error *err);
int agent_reload(void *state, const void *new_settings, json_t *fixed, struct cms_error *err);
void agent_add_status(void *state, json_t *status, json_t *problems);
void agent_stop(void *state);

/* Sends what is in the queue without waiting for the next heartbeat. */
void agent_hurry(struct agent *agent);

/* POST /v1/log on the node's socket. */
void route_local_log(struct http_request *request, void *context);

#endif
