/* apply.c - bringing a node's sessions into line with an order, and saying how they stand.
 *
 * LTTng either keeps a session in memory or writes it out, so there are two. The flight recorder has all the
 * events. The other has only those of libcms-trace, and is read and ended by follow-apps. */
#include "common/clock.h"
#include "logmgr/trace/commands.h"
#include "logmgr/trace/control/order.h"
#include "logmgr/trace/control/tracer.h"

#include <errno.h>
#include <time.h>

static int inspect(const struct order *order, json_t **result, struct cms_error *err)
{
    struct order_place recorder = order_place(order, PLACE_RECORDER);
    int state = tracer_state(recorder.session, err);

    if (state < 0)
        return -1;
    *result = json_pack("{sb sb}", "running", state == TRACER_RUNNING, "kernel",
                        state != TRACER_ABSENT && tracer_has_kernel(recorder.session));
    return 0;
}

/* Without the kernel's tracer, perf stands in for sched, and nothing for the rest. */
static int gather_rules(const struct order *order, bool has_kernel, struct event_rules *rules,
                        struct cms_error *err)
{
    for (size_t i = 0; i < json_array_size(order->events); i++) {
        const char *name = json_string_value(json_array_get(order->events, i));
        if (!name || (!has_kernel && strcmp(name, "sched") == 0))
            continue;
        if (event_rules_add(rules, name, err) < 0)
            return -1;
        if (!has_kernel && rules->kernel.count)
            return cms_error_set(err, ENOTSUP,
                                 "'%s' is taken for events of the kernel, which need lttng-modules and an "
                                 "lttng-sessiond that runs as root",
                                 name);
    }
    return 0;
}

static int prepare_recorder(const struct order *order, const char *session, struct cms_error *err)
{
    const struct tracer_plan plan = { .user = true,
                                      .kernel = true,
                                      .buffer_size = (uint64_t)order->buffer_size };
    struct event_rules rules = { 0 };
    int result = tracer_create(session, &plan, err);

    if (result == 0)
        result = gather_rules(order, tracer_has_kernel(session), &rules, err);
    if (result == 0)
        result = tracer_set_rules(session, &rules, err);
    event_rules_release(&rules);
    if (result < 0 && tracer_state(session, NULL) == TRACER_STOPPED)
        tracer_destroy(session, NULL);
    return result;
}

static int prepare_apps(const struct order *order, const struct order_place *apps, struct cms_error *err)
{
    const struct tracer_plan plan = { apps->folder, true, false, (uint64_t)order->buffer_size,
                                      (uint64_t)order->disk_size };
    struct event_rules rules = { 0 };
    bool ok = tracer_create(apps->session, &plan, err) == 0 && event_rules_add(&rules, "app", err) == 0 &&
              tracer_set_rules(apps->session, &rules, err) == 0;

    event_rules_release(&rules);
    return ok ? 0 : -1;
}

static bool wants_apps(const struct order *order)
{
    for (size_t i = 0; i < json_array_size(order->events); i++)
        if (span_is(span_of(json_string_value(json_array_get(order->events, i))), "app"))
            return true;
    return false;
}

static void sleep_until(int64_t time)
{
    int64_t wait = time - clock_now();

    if (wait > 0)
        nanosleep(&(struct timespec){ wait / USEC_PER_SEC, wait % USEC_PER_SEC * 1000 }, NULL);
}

/* What takes time is done first, so that the nodes start together. */
static int switch_on(const struct order *order, json_t **result, struct cms_error *err)
{
    struct order_place recorder = order_place(order, PLACE_RECORDER), apps = order_place(order, PLACE_APPS);
    bool has_apps = wants_apps(order);

    if (tracer_state(recorder.session, NULL) == TRACER_RUNNING)
        sleep_until(order->at);
    if (prepare_recorder(order, recorder.session, err) < 0 ||
        (has_apps ? prepare_apps(order, &apps, err) : tracer_stop(apps.session, err)) < 0)
        return -1;
    sleep_until(order->at);
    int64_t started = clock_now();
    if (tracer_start(recorder.session, err) < 0 || (has_apps && tracer_start(apps.session, err) < 0) ||
        inspect(order, result, err) < 0)
        return -1;
    json_object_set_new(*result, "started", json_integer(started));
    return 0;
}

static int apply(const struct order *order, json_t **result, struct cms_error *err)
{
    if (json_array_size(order->events))
        return switch_on(order, result, err);
    /* Without a daemon nothing is traced either. */
    if ((tracer_stop(order_place(order, PLACE_APPS).session, err) < 0 ||
         tracer_destroy(order_place(order, PLACE_RECORDER).session, err) < 0) &&
        errno != ENOTCONN)
        return -1;
    *result = json_object();
    return 0;
}

int trace_command_apply(int argc, char **argv)
{
    return order_serve(argc, argv, apply);
}

int trace_command_inspect(int argc, char **argv)
{
    return order_serve(argc, argv, inspect);
}
