/* private.h - what tracing.c shares with the task. The functions want the lock held. */
#ifndef AGENT_TRACING_PRIVATE_H
#define AGENT_TRACING_PRIVATE_H

#include "server/report.h"
#include "stated/agent/tracing/feed.h"
#include "stated/agent/tracing/tracing.h"

struct tracing {
    struct agent *agent;
    struct buffer folder;
    struct child_order order; /* without a command */
    json_t *summary_events;
    struct feed *apps, *kernel;
    struct outage outage;
    atomic_bool stopping;
    pthread_t keeper;
    pthread_mutex_t lock; /* for the rest, and for steering LTTng and the feeds */
    pthread_cond_t changed;
    json_t *events; /* an object, with true for each name that is on */
    int64_t since;  /* by the head's clock */
};

/* The names of such an object, as an array. */
json_t *tracing_list(json_t *events);
bool tracing_has_summaries(const struct tracing *tracing);
int tracing_ask(struct tracing *tracing, const char *command, const atomic_bool *cancelled, json_t **result,
                struct cms_error *err);
/* Makes these the events that are on, from the time at by the head's clock, or 0 for now. */
int tracing_switch(struct tracing *tracing, json_t *events, int64_t at, const atomic_bool *cancelled,
                   json_t **result, struct cms_error *err);

#endif
