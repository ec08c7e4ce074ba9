#include "common/clock.h"
#include "server/memory.h"
#include "server/switchboard_report.h"
#include "server/thread.h"
#include "stated/agent/disk.h"
#include "stated/agent/tracing/private.h"

/* {"events":{"app":true},"since":1798070400000000} */
#define STATE_FILE "tracing.state"
#define CHECK_EVERY (60 * USEC_PER_SEC)
#define RETRY_EVERY (10 * USEC_PER_SEC)
#define CHILD_TIMEOUT (120 * USEC_PER_SEC)
/* For the last chunk to be read. */
#define DRAIN_PATIENCE (20 * USEC_PER_SEC)
#define END_TIMEOUT (5 * USEC_PER_SEC)

json_t *tracing_list(json_t *events)
{
    json_t *names = memory_require(json_array()), *on;
    const char *name;

    json_object_foreach (events, name, on)
        json_array_append_new(names, json_string(name));
    return names;
}

bool tracing_has_summaries(const struct tracing *tracing)
{
    return tracing->order.settings->summaries || json_object_get(tracing->events, "sched");
}

static struct child_order order_of(const struct tracing *tracing, const char *command)
{
    struct child_order order = tracing->order;

    order.command = command;
    return order;
}

int tracing_ask(struct tracing *tracing, const char *command, const atomic_bool *cancelled, json_t **result,
                struct cms_error *err)
{
    struct child_order order = order_of(tracing, command);

    return child_run(&order, (struct subprocess){ .timeout = CHILD_TIMEOUT, .cancelled = cancelled }, result,
                     err);
}

/* Nobody would read its session, which costs the kernel time. */
static void end_summaries(struct tracing *tracing)
{
    struct child_order order = order_of(tracing, "end-kernel");
    struct cms_error err;

    if (feed_stop(tracing->kernel, 0) &&
        child_run(&order, (struct subprocess){ .timeout = END_TIMEOUT }, NULL, &err) < 0)
        report("ending the kernel's summaries: %s", err.text);
}

static void steer_feeds(struct tracing *tracing)
{
    if (json_object_get(tracing->events, "app"))
        feed_start(tracing->apps);
    else
        feed_stop(tracing->apps, DRAIN_PATIENCE);
    if (tracing_has_summaries(tracing))
        feed_start(tracing->kernel);
    else
        end_summaries(tracing);
}

static void adopt(struct tracing *tracing, json_t *events, int64_t since)
{
    struct cms_error err;

    if (!json_object_size(tracing->events) || !tracing->since)
        tracing->since = since;
    else if (json_equal(events, tracing->events))
        return;
    json_incref(events);
    json_decref(tracing->events);
    tracing->events = events;
    json_t *state =
        memory_require(json_pack("{sO sI}", "events", events, "since", (json_int_t)tracing->since));
    if (disk_save(tracing->agent->folder.fd, STATE_FILE, state, &err) < 0)
        report("%s", err.text);
    json_decref(state);
}

int tracing_switch(struct tracing *tracing, json_t *events, int64_t at, const atomic_bool *cancelled,
                   json_t **result, struct cms_error *err)
{
    struct child_order order = order_of(tracing, "apply");
    int64_t offset = tracing->agent->clock_offset;

    order.events = tracing_list(events);
    order.at = at ? at + offset : 0;
    int status = child_run(&order, (struct subprocess){ .timeout = CHILD_TIMEOUT, .cancelled = cancelled },
                           result, err);
    json_decref(order.events);
    if (status < 0)
        return -1;
    if (json_whole(*result, "started"))
        json_object_set_new(*result, "started", json_integer(json_whole(*result, "started") - offset));
    adopt(tracing, events, at ? at : clock_now() - offset);
    steer_feeds(tracing);
    outage_end(&tracing->outage);
    return 0;
}

static void *keep(void *context)
{
    struct tracing *tracing = context;
    struct cms_error err;

    pthread_mutex_lock(&tracing->lock);
    while (!tracing->stopping) {
        json_t *result = NULL;
        bool has_failed = json_object_size(tracing->events) &&
                          tracing_switch(tracing, tracing->events, 0, &tracing->stopping, &result, &err) < 0;
        json_decref(result);
        if (has_failed && !tracing->stopping)
            outage_begin(&tracing->outage, err.text);
        if (!tracing->stopping)
            clock_wait(&tracing->changed, &tracing->lock,
                       clock_steady() + (has_failed ? RETRY_EVERY : CHECK_EVERY));
    }
    pthread_mutex_unlock(&tracing->lock);
    return NULL;
}

/* The configuration's events join those that were on; they are saved only with an operator's next change. */
static void restore(struct tracing *tracing, const json_t *state)
{
    struct config_texts configured = tracing->order.settings->events;

    tracing->events = memory_require(json_object());
    json_object_update(tracing->events, json_object_get(state, "events"));
    tracing->since = json_object_size(tracing->events) ? json_whole(state, "since") : clock_now();
    for (size_t i = 0; i < configured.count; i++)
        json_object_set_new(tracing->events, configured.items[i], json_true());
}

static void create_feeds(struct tracing *tracing)
{
    struct child_order apps = order_of(tracing, "follow-apps"), kernel = order_of(tracing, "follow-kernel");
    struct config_texts names = tracing->order.settings->summary_events;
    const struct agent *agent = tracing->agent;

    kernel.events = tracing->summary_events = memory_require(json_array());
    for (size_t i = 0; i < names.count; i++)
        json_array_append_new(kernel.events, json_string(names.items[i]));
    tracing->apps = feed_create(&apps, "the summaries of programs", agent->spool, agent->root);
    tracing->kernel = feed_create(&kernel, "the summaries of the kernel", agent->spool, agent->root);
}

struct tracing *tracing_start(struct agent *agent, struct cms_error *err)
{
    const struct agent_settings *settings = agent->settings;
    json_t *state = disk_load(agent->folder.fd, STATE_FILE, err);
    if (!state)
        return NULL;
    struct tracing *tracing = memory_alloc(1, sizeof(*tracing));
    tracing->agent = agent;
    tracing->outage.subject = "tracing";
    buffer_printf(&tracing->folder, "%s/traces", settings->dir);
    tracing->order = (struct child_order){ .settings = &settings->tracing,
                                           .node = settings->name,
                                           .folder = buffer_text(&tracing->folder) };
    create_feeds(tracing);
    pthread_mutex_init(&tracing->lock, NULL);
    pthread_cond_init(&tracing->changed, NULL);
    restore(tracing, state);
    json_decref(state);
    if (settings->tracing.summaries)
        feed_start(tracing->kernel);
    tracing->keeper = thread_start("tracing", keep, tracing);
    return tracing;
}

void tracing_stop(struct tracing *tracing)
{
    if (!tracing)
        return;
    tracing->stopping = true;
    pthread_mutex_lock(&tracing->lock);
    pthread_cond_signal(&tracing->changed);
    pthread_mutex_unlock(&tracing->lock);
    pthread_join(tracing->keeper, NULL);
    end_summaries(tracing);
    feed_destroy(tracing->kernel);
    feed_destroy(tracing->apps);
    json_decref(tracing->events);
    json_decref(tracing->summary_events);
    buffer_release(&tracing->folder);
    pthread_cond_destroy(&tracing->changed);
    pthread_mutex_destroy(&tracing->lock);
    free(tracing);
}

void tracing_add_problems(struct tracing *tracing, json_t *problems)
{
    struct cms_error cause;

    if (outage_get(&tracing->outage, &cause))
        report_add_problem(problems, tracing->outage.subject, cause.text);
    feed_add_problems(tracing->apps, problems);
    feed_add_problems(tracing->kernel, problems);
}
