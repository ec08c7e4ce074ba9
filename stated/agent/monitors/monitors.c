/* monitors.c - runs each monitor when it is due, on a thread that may never return. One other thread keeps
 * the time, takes the samples and calls the hooks. A monitor does not run again until its last run has ended.
 */
#include "stated/agent/monitors/monitors.h"

#include "common/clock.h"
#include "common/text.h"
#include "common/units.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/thread.h"
#include "stated/agent/disk.h"
#include "stated/agent/monitors/listing.h"
#include "stated/agent/monitors/probes.h"
#include "stated/agent/monitors/tracker.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

/* A probe that heeds its deadline gets this long to say so itself, or to kill its tool when we stop. */
#define GRACE USEC_PER_SEC

enum {
    MAX_REASON_LEN = 230
};

enum run_state {
    RUN_NONE,
    RUN_BUSY,
    RUN_OVERDUE, /* and that has been reported */
    RUN_DONE
};

struct monitor {
    struct monitors *all;
    const struct monitor_settings *settings;
    struct probe probe; /* these two are the probe's thread's while it runs */
    struct sample sample;
    struct tracker tracker;
    enum run_state state;
    int64_t due;
    bool has_answered;
};

struct monitors {
    struct monitors_settings settings;
    struct monitor *items;
    struct monitors_hooks hooks;
    char *state_dir; /* NULL until started */
    pthread_t thread;
    atomic_bool is_stopping;

    pthread_mutex_t lock; /* for users, and each monitor's state and checks */
    pthread_cond_t changed;
    int users; /* the owner, and each probe that runs */
};

struct monitors *monitors_create(const config_setting_t *group, struct cms_error *err)
{
    struct monitors *all = memory_alloc(1, sizeof(*all));

    if (monitors_settings_read(group, &all->settings, err) < 0) {
        monitors_settings_release(&all->settings);
        free(all);
        return NULL;
    }
    pthread_mutex_init(&all->lock, NULL);
    pthread_cond_init(&all->changed, NULL);
    all->users = 1;
    all->items = memory_alloc(all->settings.count, sizeof(*all->items));
    for (size_t i = 0; i < all->settings.count; i++) {
        struct monitor *monitor = &all->items[i];
        monitor->all = all;
        monitor->settings = &all->settings.items[i];
        monitor->probe = (struct probe){ .settings = monitor->settings,
                                         .sample = &monitor->sample,
                                         .cancelled = &all->is_stopping };
    }
    return all;
}

/* Unlocks, and frees everything after the last user. */
static void leave(struct monitors *all)
{
    bool is_last = --all->users == 0;

    pthread_cond_broadcast(&all->changed);
    pthread_mutex_unlock(&all->lock);
    if (!is_last)
        return;
    for (struct monitor *monitor = all->items; monitor < all->items + all->settings.count; monitor++) {
        sample_release(&monitor->sample);
        tracker_release(&monitor->tracker);
        string_table_release(&monitor->probe.seen);
        buffer_release(&monitor->probe.saved);
    }
    monitors_settings_release(&all->settings);
    free(all->items);
    free(all->state_dir);
    free(all);
}

void monitors_destroy(struct monitors *all)
{
    int64_t deadline = clock_steady() + GRACE;

    if (!all)
        return;
    pthread_mutex_lock(&all->lock);
    all->is_stopping = true;
    pthread_cond_broadcast(&all->changed);
    pthread_mutex_unlock(&all->lock);
    if (all->state_dir)
        pthread_join(all->thread, NULL);
    pthread_mutex_lock(&all->lock);
    for (size_t i = 0; i < all->settings.count; i++)
        while (all->items[i].state == RUN_BUSY && clock_wait(&all->changed, &all->lock, deadline) == 0)
            continue;
    leave(all);
}

static void *run_probe(void *context)
{
    struct monitor *monitor = context;

    monitor->settings->type->run(&monitor->probe);
    pthread_mutex_lock(&monitor->all->lock);
    monitor->state = RUN_DONE;
    leave(monitor->all);
    return NULL;
}

/* Under the lock. */
static void begin_run(struct monitor *monitor, int64_t now)
{
    int64_t interval = monitor->settings->interval;
    pthread_t thread;

    /* Monitors keep in step, so that the node is disturbed once and not by each. */
    monitor->due = monitor->due ? now + interval - (now - monitor->due) % interval : now + interval;
    monitor->probe.deadline = now + monitor->settings->timeout;
    sample_init(&monitor->sample, monitor->settings);
    int errnum = pthread_create(&thread, NULL, run_probe, monitor);
    monitor->state = errnum ? RUN_DONE : RUN_BUSY;
    if (errnum) {
        sample_fail(&monitor->sample, "cannot start a thread: %s", strerror(errnum));
        return;
    }
    pthread_detach(thread);
    monitor->all->users++;
}

/* Under the lock. Gives the sample of a run that has ended, or once one that says that it has not. */
static bool take_sample(struct monitor *monitor, int64_t now, struct sample *sample)
{
    struct buffer timeout = { 0 };

    if (monitor->state == RUN_DONE) {
        *sample = monitor->sample;
        monitor->sample = (struct sample){ 0 };
        monitor->state = RUN_NONE;
        return true;
    }
    if (monitor->state != RUN_BUSY || now < monitor->probe.deadline + GRACE)
        return false;
    monitor->state = RUN_OVERDUE;
    units_add_duration(&timeout, monitor->settings->timeout);
    sample_init(sample, monitor->settings);
    sample_fail(sample, "hung: no answer within %s", buffer_text(&timeout));
    if (monitor->settings->type->run == probe_plugin)
        sample_check(sample, NULL, CHECK_CRITICAL, "hung: no answer within %s", buffer_text(&timeout));
    buffer_release(&timeout);
    return true;
}

static void name_state_file(const struct monitor *monitor, char name[NAME_MAX])
{
    snprintf(name, NAME_MAX, "monitor-%s", monitor->settings->name);
}

static void save_state(struct monitor *monitor)
{
    int folder = open(monitor->all->state_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    char name[NAME_MAX];

    name_state_file(monitor, name);
    if (folder < 0 || disk_replace(folder, name, buffer_span(&monitor->probe.saved), NULL) < 0)
        report_limited("cannot save %s/%s, so a restart will repeat its events: %s", monitor->all->state_dir,
                       name, strerror(errno));
    if (folder >= 0)
        close(folder);
}

/* Under the lock, which the hooks run without. */
static void deliver(struct monitor *monitor, struct sample *sample, int64_t now)
{
    struct monitors *all = monitor->all;

    tracker_count(&monitor->tracker, sample, now);
    tracker_judge(&monitor->tracker, sample);
    monitor->has_answered = true;
    pthread_mutex_unlock(&all->lock);
    tracker_tell(&monitor->tracker, sample, now, &all->hooks);
    if (buffer_len(&sample->saved)) {
        buffer_clear(&monitor->probe.saved);
        buffer_add_span(&monitor->probe.saved, buffer_span(&sample->saved));
        save_state(monitor);
    }
    sample_release(sample);
    pthread_mutex_lock(&all->lock);
}

static int64_t next_duty(const struct monitor *monitor)
{
    const int64_t times[] = { [RUN_NONE] = monitor->due,
                              [RUN_BUSY] = monitor->probe.deadline + GRACE,
                              [RUN_OVERDUE] = INT64_MAX,
                              [RUN_DONE] = 0 };

    return times[monitor->state];
}

static void *keep_time(void *context)
{
    struct monitors *all = context;
    struct monitor *end = all->items + all->settings.count;

    pthread_mutex_lock(&all->lock);
    while (!all->is_stopping) {
        int64_t now = clock_steady(), wake = now + USEC_PER_DAY;
        for (struct monitor *monitor = all->items; monitor < end && !all->is_stopping; monitor++) {
            struct sample sample;
            if (take_sample(monitor, now, &sample))
                deliver(monitor, &sample, now);
            else if (monitor->state == RUN_NONE && now >= monitor->due)
                begin_run(monitor, now);
        }
        for (const struct monitor *monitor = all->items; monitor < end; monitor++)
            wake = MIN(wake, next_duty(monitor));
        if (wake > now && !all->is_stopping)
            clock_wait(&all->changed, &all->lock, wake);
    }
    pthread_mutex_unlock(&all->lock);
    return NULL;
}

void monitors_start(struct monitors *all, const char *state_dir, const struct monitors_hooks *hooks)
{
    all->hooks = *hooks;
    all->state_dir = memory_copy_text(state_dir);
    for (struct monitor *monitor = all->items; monitor < all->items + all->settings.count; monitor++) {
        char name[NAME_MAX];
        name_state_file(monitor, name);
        probe_read(&monitor->probe.saved, state_dir, name);
    }
    all->thread = thread_start("monitors", keep_time, all);
}

struct verdict {
    const struct monitor_settings *settings;
    enum node_state state;
    struct buffer reason;
    size_t unsaid;
};

/* The reason names the checks that call for the worst state. */
static void weigh_check(void *context, const struct check_change *check)
{
    struct verdict *verdict = context;
    enum node_state state = verdict->settings->states[check->status];
    struct buffer *reason = &verdict->reason;

    if (state == NODE_UP || state < verdict->state)
        return;
    if (state > verdict->state) {
        buffer_clear(reason);
        verdict->unsaid = 0;
        verdict->state = state;
    }
    size_t len = buffer_len(reason);
    buffer_printf(reason, "%s%s%s%s", len ? "; " : "", check->check, *check->text ? ": " : "", check->text);
    if (len && buffer_len(reason) > MAX_REASON_LEN) {
        buffer_truncate(reason, len);
        verdict->unsaid++;
    }
}

enum node_state monitors_verdict(struct monitors *all, struct buffer *reason)
{
    struct verdict verdict = { .state = NODE_UP };
    bool have_all_answered = true;

    pthread_mutex_lock(&all->lock);
    for (const struct monitor *monitor = all->items; monitor < all->items + all->settings.count; monitor++) {
        verdict.settings = monitor->settings;
        tracker_visit(&monitor->tracker, weigh_check, &verdict);
        have_all_answered &= monitor->has_answered;
    }
    pthread_mutex_unlock(&all->lock);
    buffer_add_span(reason, text_cut(buffer_span(&verdict.reason), MAX_REASON_LEN));
    if (verdict.unsaid)
        buffer_printf(reason, "; and %zu more", verdict.unsaid);
    buffer_release(&verdict.reason);
    return verdict.state == NODE_UP && !have_all_answered ? NODE_UNKNOWN : verdict.state;
}

bool monitors_has(const struct monitors *all, struct span name)
{
    for (size_t i = 0; i < all->settings.count; i++)
        if (span_is(name, all->settings.items[i].name))
            return true;
    return false;
}

enum check_status monitors_run_once(struct monitors *all, bool as_json, struct buffer *out)
{
    struct monitor *end = all->items + all->settings.count;
    enum check_status worst = CHECK_OK;

    pthread_mutex_lock(&all->lock);
    for (struct monitor *monitor = all->items; monitor < end; monitor++)
        begin_run(monitor, clock_steady());
    for (struct monitor *monitor = all->items; monitor < end; monitor++) {
        struct sample sample;
        while (!take_sample(monitor, clock_steady(), &sample))
            clock_wait(&all->changed, &all->lock, next_duty(monitor));
        sample_apply_limits(&sample);
        sample_list(&sample, as_json, out);
        for (size_t i = 0; i < sample.check_names.count; i++)
            worst = MAX(worst, sample.checks[i].status);
        sample_release(&sample);
    }
    pthread_mutex_unlock(&all->lock);
    return worst;
}
