/* No clock decides whether an action may start. The keeper saves a step as started before it runs, and the
 * database refuses that save once another daemon has taken the lease. */
#include "triggers/daemon/duty.h"

#include "common/clock.h"
#include "lib/handle.h"
#include "server/memory.h"
#include "server/thread.h"
#include "triggers/daemon/routes.h"
#include "triggers/daemon/triggerd.h"

#include <errno.h>
#include <stdio.h>

#define CLAIM_INTERVAL USEC_PER_SEC
/* After a start that failed, another daemon gets the chance. */
#define FAILURE_PAUSE (5 * USEC_PER_SEC)

struct duty {
    const struct triggerd_settings *first_settings;
    struct share share; /* without a lease it is zeroed */
    struct waiter waiter;
    pthread_t thread;
    struct outage outage;

    pthread_rwlock_t lock; /* written only to start or stop the rules */
    const struct triggerd_settings *settings;
    struct triggerd *active;
    struct cms_error holder;
};

static void step_down(struct duty *duty)
{
    if (duty->active)
        triggerd_stop(duty->active);
    duty->active = NULL;
}

static int step_up(struct duty *duty, struct cms_error *err)
{
    duty->active =
        triggerd_start(duty->first_settings, duty->settings, duty->share.name ? &duty->share : NULL, err);
    return duty->active ? 0 : -1;
}

/* A new number means that another daemon may have run meanwhile, so the state is loaded again. */
static int change_tenure(struct duty *duty, int64_t fence, struct cms_error *err)
{
    pthread_rwlock_wrlock(&duty->lock);
    if (duty->active)
        report("lost the lease '%s'", duty->share.name);
    step_down(duty);
    duty->share.fence = fence;
    duty->holder = fence ? (struct cms_error){ "" } : *err;
    int result = fence ? step_up(duty, err) : 0;
    pthread_rwlock_unlock(&duty->lock);
    if (result == 0 && fence)
        report("took the lease '%s'", duty->share.name);
    else if (result == 0)
        report("standing by for %s", err->text);
    return result;
}

/* Returns the pause before the next time. */
static int64_t compete(struct duty *duty)
{
    struct cms_error err = { "" };
    int64_t fence = share_claim(&duty->share, &duty->waiter, &err);
    bool is_news = fence != duty->share.fence || (!fence && strcmp(err.text, duty->holder.text) != 0);

    if (fence >= 0 && (!is_news || change_tenure(duty, fence, &err) == 0)) {
        outage_end(&duty->outage);
        return CLAIM_INTERVAL;
    }
    if (!duty->waiter.cancelled)
        outage_begin(&duty->outage, err.text);
    if (fence < 0)
        return CLAIM_INTERVAL;
    share_resign(&duty->share);
    duty->share.fence = 0;
    return FAILURE_PAUSE;
}

static void *run(void *context)
{
    struct duty *duty = context;

    while (waiter_wait(&duty->waiter, NULL, clock_steady() + compete(duty), NULL) == 0)
        continue;
    return NULL;
}

/* The holder's name outlasts a restart, after which it need not wait for its own lease to expire. */
static int start_competing(struct duty *duty, struct cms_error *err)
{
    const struct triggerd_settings *settings = duty->settings;
    struct share *share = &duty->share;
    struct folder folder = { .fd = -1 };

    if (triggerd_settings_check(settings, err) < 0 ||
        folder_open(&folder, settings->state_dir, "the triggers' state", "cms-triggerd", err) < 0)
        return -1;
    folder_close(&folder);
    if (!(share->cms = cms_open(settings->config_path, err)) || waiter_open(&duty->waiter, err) < 0)
        return -1;
    share->name = settings->lease;
    size_t len = strlen(settings->state_dir);
    snprintf(share->holder, sizeof(share->holder), "%.64s:%.190s", share->cms->host,
             settings->state_dir + (len > 190 ? len - 190 : 0));
    duty->thread = thread_start("lease", run, duty);
    return 0;
}

void *duty_start(const void *settings, struct cms_error *err)
{
    struct duty *duty = memory_alloc(1, sizeof(*duty));

    duty->settings = duty->first_settings = settings;
    duty->outage.subject = "the lease";
    pthread_rwlock_init(&duty->lock, NULL);
    if ((duty->settings->lease ? start_competing : step_up)(duty, err) == 0)
        return duty;
    duty_stop(duty);
    return NULL;
}

void duty_stop(void *state)
{
    struct duty *duty = state;

    if (duty->share.name) {
        waiter_cancel(&duty->waiter);
        pthread_join(duty->thread, NULL);
        waiter_close(&duty->waiter);
    }
    step_down(duty);
    if (duty->share.fence)
        share_resign(&duty->share);
    cms_close(duty->share.cms);
    pthread_rwlock_destroy(&duty->lock);
    free(duty);
}

void duty_offer_means(void *state, struct daemon_means *means)
{
    means->dir = ((const struct duty *)state)->first_settings->state_dir;
}

int duty_reload(void *state, const void *new_settings, json_t *fixed, struct cms_error *err)
{
    struct duty *duty = state;
    const struct triggerd_settings *settings = new_settings, *first = duty->first_settings;

    pthread_rwlock_rdlock(&duty->lock);
    int result =
        duty->active ? triggerd_reload(duty->active, settings, err) : triggerd_settings_check(settings, err);
    if (result == 0)
        duty->settings = settings;
    pthread_rwlock_unlock(&duty->lock);
    if (strcmp(settings->state_dir, first->state_dir) != 0)
        json_array_append_new(fixed, json_string("triggerd.state_dir"));
    if (!span_equal(span_of(settings->lease), span_of(first->lease)))
        json_array_append_new(fixed, json_string("triggerd.lease"));
    if (!config_is_same(settings->client, first->client))
        json_array_append_new(fixed, json_string("client"));
    return result;
}

void duty_add_status(void *state, json_t *status, json_t *problems)
{
    struct duty *duty = state;

    pthread_rwlock_rdlock(&duty->lock);
    if (duty->active)
        routes_add_status(duty->active, status, problems);
    if (duty->share.name) {
        json_object_set_new(status, "standby", json_boolean(!duty->active));
        json_object_set_new(status, "leases",
                            duty->active ? json_pack("[s]", duty->share.name) : json_array());
    }
    pthread_rwlock_unlock(&duty->lock);
    routes_add_problem(problems, &duty->outage);
}

bool duty_serve(struct http_request *request, void *state, void (*route)(struct http_request *, void *))
{
    struct duty *duty = state;

    pthread_rwlock_rdlock(&duty->lock);
    bool is_active = duty->active;
    if (is_active && route)
        route(request, duty->active);
    else if (!is_active)
        http_fail(request, HTTP_STATUS_UNAVAILABLE,
                  "this cms-triggerd stands by for %s; list both in client.triggers",
                  duty->holder.text[0] ? duty->holder.text : "the holder of its lease");
    pthread_rwlock_unlock(&duty->lock);
    return is_active;
}
