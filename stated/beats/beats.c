#include "common/clock.h"
#include "common/fields.h"
#include "server/memory.h"
#include "server/report.h"
#include "server/thread.h"
#include "stated/beats/private.h"
#include "stated/nodes/draft.h"

#include <errno.h>

#define LEASE "beats"
#define LEAST_PAUSE (200 * USEC_PER_MSEC)
#define BOOT_ID "boot_id"

static void on_beat(void *context, const char *node, json_t *beat, int64_t heard)
{
    struct beats *beats = context;

    pthread_mutex_lock(&beats->lock);
    roll_take_beat(&beats->roll, node, beat, heard);
    pthread_mutex_unlock(&beats->lock);
}

static void on_report(void *context, bool is_first)
{
    struct beats *beats = context;

    pthread_mutex_lock(&beats->lock);
    roll_take_report(&beats->roll, is_first, clock_steady());
    beats->has_report = true;
    pthread_cond_signal(&beats->reported);
    pthread_mutex_unlock(&beats->lock);
}

/* The tables remember the last boot id, since a node without a disk cannot. */
static bool has_rebooted(const struct node *node, struct span inventory)
{
    struct buffer old = { 0 }, new = { 0 };
    bool differs = fields_get(span_of(node->facts.texts[NODE_ATTRS]), span_of(BOOT_ID), &old) &&
                   fields_get(inventory, span_of(BOOT_ID), &new) && buffer_len(&new) &&
                   !span_equal(buffer_span(&old), buffer_span(&new));

    buffer_release(&old);
    buffer_release(&new);
    return differs;
}

static void store_inventory(struct draft *draft, size_t number, struct span inventory)
{
    const struct node *node = draft_node(draft, number);
    bool is_reboot = has_rebooted(node, inventory);
    struct cms_error err;

    if (draft_set_attrs(draft, &node->facts, inventory, SOURCE_AGENT, &err) < 0)
        report_limited("cannot keep an agent's inventory: %s", err.text);
    else if (is_reboot)
        draft_add_reboot(draft, number, SOURCE_AGENT);
}

static int apply_findings(struct change *change, void *context, struct cms_error *err)
{
    const struct findings *findings = context;
    struct draft *draft = draft_of(change);

    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        const struct claim claim = {
            .opinion = { .source = SOURCE_AGENT,
                         .reason = finding->reason,
                         .set_by = SOURCE_AGENT,
                         .state = finding->state,
                         .since = change_time(change) },
            .kind = CLAIM_REQUEST,
            .quiet_if_fine = true,
        };
        int number =
            finding->name ? draft_admit(draft, span_of(finding->name), SOURCE_AGENT) : finding->number;
        if (number >= 0 && finding->inventory)
            store_inventory(draft, (size_t)number, span_of(finding->inventory));
        if (number >= 0 && finding->state != NODE_UNKNOWN &&
            draft_claim(draft, (size_t)number, &claim, err) < 0)
            return -1;
    }
    return 0;
}

/* Returns whether the tables are as the roll has it. */
static bool judge(struct beats *beats, int64_t fence)
{
    struct ledger *ledger = beats->mirror->ledger;
    struct findings findings = { 0 };
    struct cms_error err;

    if (ledger_refresh(ledger, &err) < 0)
        return false;
    pthread_mutex_lock(&beats->lock);
    ledger_lock(ledger);
    const struct node_table *table = ledger_memory(ledger, &nodes_part);
    if (table)
        findings = roll_judge(&beats->roll, table, clock_steady());
    ledger_unlock(ledger);
    pthread_mutex_unlock(&beats->lock);

    const struct change_plan plan = {
        .build = apply_findings, .context = &findings, .lease = LEASE, .fence = fence
    };
    bool is_done = !findings.count || ledger_change(ledger, &plan, &err) >= 0;
    if (!is_done && errno == EINVAL)
        report_limited("cannot store what the agents say: %s", err.text);
    findings_release(&findings);
    return is_done;
}

/* Only a report can change the verdicts: without one, silence does not count. Returns false to stop. */
static bool await_report(struct beats *beats, bool starts_over)
{
    int64_t soonest = clock_steady() + LEAST_PAUSE;

    pthread_mutex_lock(&beats->lock);
    while (!beats->is_stopping && clock_wait(&beats->reported, &beats->lock, soonest) == 0)
        continue;
    while (!beats->is_stopping && !beats->has_report)
        pthread_cond_wait(&beats->reported, &beats->lock);
    beats->has_report = false;
    if (starts_over)
        roll_start_over(&beats->roll, clock_steady());
    bool goes_on = !beats->is_stopping;
    pthread_mutex_unlock(&beats->lock);
    return goes_on;
}

static void *run(void *context)
{
    struct beats *beats = context;
    bool is_in_step = false;
    int64_t fence = 0;

    while (await_report(beats, fence && !is_in_step)) {
        int64_t former = fence;
        fence = leases_fence(beats->mirror->leases, LEASE);
        is_in_step = fence && fence == former && judge(beats, fence);
    }
    return NULL;
}

struct beats *beats_start(const struct mirror *mirror)
{
    struct beats *beats = memory_alloc(1, sizeof(*beats));

    beats->mirror = mirror;
    beat_settings_read(mirror->settings->agents, &beats->roll.settings, NULL);
    pthread_mutex_init(&beats->lock, NULL);
    pthread_cond_init(&beats->reported, NULL);
    beats->board =
        switchboard_start(&(struct switchboard_hooks){ on_beat, errands_take_result, on_report, beats });
    switchboard_announce(beats->board, beats->roll.settings.interval, 0);
    leases_want(mirror->leases, LEASE);
    beats->thread = thread_start("beats", run, beats);
    return beats;
}

void beats_close(struct beats *beats)
{
    switchboard_close(beats->board);
}

void beats_stop(struct beats *beats)
{
    if (!beats)
        return;
    pthread_mutex_lock(&beats->lock);
    beats->is_stopping = true;
    pthread_cond_signal(&beats->reported);
    pthread_mutex_unlock(&beats->lock);
    pthread_join(beats->thread, NULL);
    switchboard_stop(beats->board);
    roll_release(&beats->roll);
    pthread_cond_destroy(&beats->reported);
    pthread_mutex_destroy(&beats->lock);
    free(beats);
}

void beats_add_status(struct beats *beats, json_t *status)
{
    json_object_set_new(status, "agents", json_integer((json_int_t)switchboard_count_nodes(beats->board)));
}

void route_agents(struct http_request *request, void *context)
{
    switchboard_serve(((struct mirror *)context)->beats->board, NULL, request);
}
