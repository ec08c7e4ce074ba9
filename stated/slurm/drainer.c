#include "stated/slurm/drainer.h"

#include "common/clock.h"
#include "common/slurm_text.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/thread.h"
#include "stated/follow/followers.h"
#include "stated/nodes/table.h"
#include "stated/slurm/commands.h"
#include "stated/slurm/drain_plan.h"
#include "stated/slurm/drain_reason.h"
#include "stated/slurm/drain_step.h"

#include <errno.h>
#include <unistd.h>

enum {
    PAUSE_USEC = 100 * 1000,
    BYTES_OF_NAMES = 32 << 10 /* in one argument */
};

struct drainer {
    struct mirror *mirror;
    struct slurm_settings settings;
    pthread_t thread;
    atomic_bool is_stopping;
    struct outage outage;
    _Atomic int64_t passes, drained, resumed;

    int64_t fence, change, next_pass;
    uint64_t wishes;
};

static int scontrol(struct drainer *drainer, const char *const *argv, struct buffer *out,
                    struct cms_error *err)
{
    return slurm_run(&drainer->settings, argv, NULL, &drainer->is_stopping, out, err);
}

/* Slurm has no compare-and-set. A second look, just before the update, leaves a person the least time in
 * which a drain of theirs could be overwritten. Returns how many nodes are still as the plan saw them. */
static int add_unchanged(struct drainer *drainer, const char *names, const json_t *old_reasons,
                         struct buffer *out, struct cms_error *err)
{
    const char *const argv[] = { "scontrol", "--all", "--local", "show", "node", names, NULL };
    struct buffer shown = { 0 };
    int count = scontrol(drainer, argv, &shown, err);

    for (struct span rest = buffer_span(&shown), record; count >= 0 && slurm_take_record(&rest, &record);) {
        struct span name = slurm_field(record, "NodeName");
        const char *old_reason = json_string_value(json_object_getn(old_reasons, name.data, name.len));
        if (old_reason && span_is(slurm_view_read(record).reason, old_reason))
            buffer_printf(out, "%s%.*s", count++ ? "," : "", (int)name.len, name.data);
    }
    buffer_release(&shown);
    return count;
}

/* UNDRAIN, because RESUME would also bring back a node that is down. */
static int update(struct drainer *drainer, const char *reason, const char *names, const json_t *old_reasons,
                  struct cms_error *err)
{
    struct buffer nodes = { 0 }, why = { 0 }, output = { 0 };

    buffer_add_text(&nodes, "NodeName=");
    buffer_printf(&why, "Reason=%s", reason);
    int count = add_unchanged(drainer, names, old_reasons, &nodes, err);
    const char *const argv[] = { "scontrol",
                                 "update",
                                 buffer_text(&nodes),
                                 *reason ? "State=DRAIN" : "State=UNDRAIN",
                                 *reason ? buffer_text(&why) : NULL,
                                 NULL };
    if (count > 0 && leases_fence(drainer->mirror->leases, EVENTS_LEASE) != drainer->fence)
        count = cms_error_set(err, ESTALE, "another mirror has taken over");
    if (count > 0 && scontrol(drainer, argv, &output, err) < 0)
        count = -1;
    if (count > 0)
        *(*reason ? &drainer->drained : &drainer->resumed) += count;
    buffer_release(&nodes);
    buffer_release(&why);
    buffer_release(&output);
    return count < 0 ? -1 : 0;
}

static int carry_out(struct drainer *drainer, const char *reason, json_t *old_reasons, struct cms_error *err)
{
    struct buffer names = { 0 };
    int result = 0;

    for (void *at = json_object_iter(old_reasons); at && result == 0;) {
        buffer_printf(&names, "%s%s", buffer_len(&names) ? "," : "", json_object_iter_key(at));
        at = json_object_iter_next(old_reasons, at);
        if (!at || buffer_len(&names) >= BYTES_OF_NAMES) {
            result = update(drainer, reason, buffer_text(&names), old_reasons, err);
            buffer_clear(&names);
        }
    }
    buffer_release(&names);
    return result;
}

/* A node that Slurm refuses must not hold up the others, but a Slurm that hangs ends the pass. */
static int carry_out_all(struct drainer *drainer, json_t *orders, struct cms_error *err)
{
    const char *reason;
    json_t *old_reasons;
    int result = 0;

    json_object_foreach (orders, reason, old_reasons) {
        if (carry_out(drainer, reason, old_reasons, err) == 0)
            continue;
        result = -1;
        if (errno != ECHILD)
            break;
    }
    return result;
}

static int make_pass(struct drainer *drainer, struct drain_plan *plan, struct cms_error *err)
{
    static const char *const argv[] = { "scontrol", "--all", "--local", "show", "node", NULL };
    const struct change_plan change = {
        .build = drain_plan_build, .context = plan, .lease = EVENTS_LEASE, .fence = drainer->fence
    };
    struct buffer nodes = { 0 };
    int result = scontrol(drainer, argv, &nodes, err);

    plan->nodes = buffer_span(&nodes);
    if (result == 0 && ledger_change(drainer->mirror->ledger, &change, err) < 0)
        result = -1;
    buffer_release(&nodes);
    return result < 0 ? -1 : carry_out_all(drainer, plan->orders, err);
}

/* Changes whenever an opinion does on a node that should be drained. */
static uint64_t digest_wishes(const struct node_table *table)
{
    uint64_t digest = 0;

    for (size_t i = 0; table && i < table->count; i++) {
        const struct node *node = table->nodes[i];
        if (!drain_is_wanted(node->opinions, node->opinion_count))
            continue;
        for (size_t j = 0; j < node->opinion_count; j++)
            digest =
                (digest + i + (uint64_t)node->opinions[j].since + node->opinions[j].state) * 1099511628211U;
    }
    return digest;
}

static bool is_pass_due(struct drainer *drainer)
{
    struct ledger *ledger = drainer->mirror->ledger;
    int64_t old_fence = drainer->fence;
    uint64_t old_wishes = drainer->wishes;

    drainer->fence = leases_fence(drainer->mirror->leases, EVENTS_LEASE);
    if (!drainer->fence)
        return false;
    if (ledger_number(ledger) != drainer->change) {
        drainer->change = ledger_lock(ledger);
        drainer->wishes = digest_wishes(ledger_memory(ledger, &nodes_part));
        ledger_unlock(ledger);
    }
    return drainer->fence != old_fence || drainer->wishes != old_wishes ||
           clock_steady() >= drainer->next_pass;
}

static void *run(void *context)
{
    struct drainer *drainer = context;
    bool is_follow_up = false;

    for (; !drainer->is_stopping; usleep(PAUSE_USEC)) {
        struct drain_plan plan = { 0 };
        struct cms_error err;
        if (!is_pass_due(drainer))
            continue;
        drainer->next_pass = clock_steady() + drainer->settings.poll;
        if (make_pass(drainer, &plan, &err) == 0) {
            /* Look once at what came of the orders, but do not hammer a Slurm that ignores them. */
            is_follow_up = json_object_size(plan.orders) && !is_follow_up;
            if (is_follow_up || (!plan.has_notes && !drainer->wishes))
                drainer->next_pass = is_follow_up ? 0 : INT64_MAX;
            drainer->passes++;
            outage_end(&drainer->outage);
        } else if (!drainer->is_stopping) {
            outage_begin(&drainer->outage, err.text);
        }
        json_decref(plan.orders);
    }
    return NULL;
}

struct drainer *drainer_start(struct mirror *mirror)
{
    struct slurm_settings settings;

    if (slurm_settings_read(mirror->settings->slurm, &settings, NULL) < 0 || !settings.drain)
        return NULL;
    struct drainer *drainer = memory_alloc(1, sizeof(*drainer));
    drainer->mirror = mirror;
    drainer->settings = settings;
    drainer->outage.subject = "draining in Slurm";
    drainer->thread = thread_start("slurm-drain", run, drainer);
    return drainer;
}

void drainer_stop(struct drainer *drainer)
{
    if (!drainer)
        return;
    drainer->is_stopping = true;
    pthread_join(drainer->thread, NULL);
    free(drainer);
}

void drainer_add_status(struct drainer *drainer, json_t *status, json_t *problems)
{
    struct cms_error cause;

    if (!drainer)
        return;
    if (leases_fence(drainer->mirror->leases, EVENTS_LEASE) && outage_get(&drainer->outage, &cause))
        report_add_problem(problems, "drains do not reach Slurm", cause.text);
    json_object_set_new(status, "slurm_drain",
                        json_pack("{sIsIsI}", "passes", (json_int_t)drainer->passes, "drained",
                                  (json_int_t)drainer->drained, "resumed", (json_int_t)drainer->resumed));
}
