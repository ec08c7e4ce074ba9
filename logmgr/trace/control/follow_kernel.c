/* follow_kernel.c - the kernel's summaries for the agent: from LTTng's chunks if it can, else from perf. */
#include "logmgr/trace/commands.h"
#include "logmgr/trace/control/follow.h"
#include "logmgr/trace/control/tracer.h"
#include "logmgr/trace/control/tree.h"
#include "logmgr/trace/live/live.h"
#include "logmgr/trace/live/perf_rings.h"

#include <errno.h>
#include <syslog.h>

/* Returns 1 once the session runs, or 0 with the reason why LTTng cannot trace the kernel in err. */
static int start_session(const struct order *order, const struct order_place *place, struct cms_error *err)
{
    const struct tracer_plan plan = { place->folder, false, true, (uint64_t)order->buffer_size,
                                      (uint64_t)order->disk_size };
    struct event_rules rules = { 0 };
    bool ok = true;

    if (tracer_create(place->session, &plan, err) < 0)
        return errno == ENOTCONN ? 0 : -1;
    if (!tracer_has_kernel(place->session)) {
        tracer_destroy(place->session, NULL);
        cms_error_set(err, ENOTSUP, "lttng-modules is missing, or lttng-sessiond does not run as root");
        return 0;
    }
    for (size_t i = 0; ok && i < json_array_size(order->events); i++)
        ok = event_rules_add(&rules, json_string_value(json_array_get(order->events, i)), err) == 0;
    ok = ok && tracer_set_rules(place->session, &rules, err) == 0 && tracer_start(place->session, err) == 0;
    event_rules_release(&rules);
    return ok ? 1 : -1;
}

static void take_chunk(const char *chunk, int64_t ended, bool is_last, void *live)
{
    struct cms_error err;

    (void)ended, (void)is_last;
    if (live_add_chunk(live, chunk, &err) < 0)
        follow_print_loss(err.text);
}

/* perf is tried first, so that each new start on a node without either does not promise summaries again. */
static int fall_back(struct live *live, struct cms_error *err)
{
    struct cms_error cause, notice;
    struct perf_rings *rings = perf_rings_open(&cause);

    if (!rings)
        return cms_error_set(err, errno, "LTTng cannot trace this kernel, and %s", cause.text);
    perf_rings_close(rings);
    cms_error_set(&notice, 0, "only the scheduler is summarised, from perf: %s", err->text);
    follow_print_notice(LOG_NOTICE, "trace.fallback", notice.text);
    return live_run_perf(live, 0, err);
}

static int follow_kernel(const struct order *order, json_t **result, struct cms_error *err)
{
    struct order_place place = order_place(order, PLACE_KERNEL);
    struct live live;
    int status = start_session(order, &place, err);

    (void)result;
    if (status < 0)
        return -1;
    live_open(&live, order->node, 0);
    status = status ? follow_session(&place, order->interval, take_chunk, &live, err) : fall_back(&live, err);
    return live_close(&live, status < 0 ? &(struct cms_error){ "" } : err) < 0 ? -1 : status;
}

static int end_kernel(const struct order *order, json_t **result, struct cms_error *err)
{
    struct order_place place = order_place(order, PLACE_KERNEL);

    (void)result;
    return tracer_destroy(place.session, err) < 0 && errno != ENOTCONN ? -1 : tree_remove(place.folder, err);
}

int trace_command_follow_kernel(int argc, char **argv)
{
    return order_serve(argc, argv, follow_kernel);
}

int trace_command_end_kernel(int argc, char **argv)
{
    return order_serve(argc, argv, end_kernel);
}
