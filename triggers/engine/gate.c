/* gate.c - all that can keep an alert from firing: inhibition, suppression, mutes, age and the caps. */
#include "common/delay.h"
#include "triggers/engine/internal.h"

static bool drop(struct watch *watch, enum rule_counter cause)
{
    watch->counters[cause]++;
    return false;
}

static bool drop_aloud(struct watch *watch, enum rule_counter cause, enum notice_kind notice,
                       const struct alert *alert)
{
    notice_give(watch, notice, alert_last(alert));
    return drop(watch, cause);
}

/* The key under which an inhibited rule keeps the cause of such an alert; empty if it can have none. */
static struct span name_cause(const struct watch *inhibited, const struct alert *alert)
{
    struct engine *engine = inhibited->engine;

    buffer_clear(&engine->cause_name);
    buffer_add_char(&engine->cause_name, KEY_OF_CAUSE);
    return sighting_add_values(&engine->cause_name, alert_last(alert), inhibited->rule->inhibit.same,
                               engine->inventory)
               ? buffer_span(&engine->cause_name)
               : span_of(NULL);
}

static void inhibit_others(const struct watch *watch, const struct alert *alert)
{
    for (size_t i = 0; i < watch->inhibited_count; i++) {
        struct watch *other = watch->inhibited[i];
        struct span name = name_cause(other, alert);
        /* A forged line must not keep a node in service either. */
        if (!name.len || (!alert->trusted && rule_ignores_untrusted(other->rule)))
            continue;
        struct key *cause = key_use(other, name);
        cause->last_fired = alert->time;
        key_settle(other, cause);
    }
}

static bool is_inhibited(const struct watch *watch, const struct alert *alert)
{
    struct span name = watch->rule->inhibit.by.count ? name_cause(watch, alert) : span_of(NULL);
    const struct key *cause = name.len ? key_find(watch, name) : NULL;

    return cause && alert->time < cause->last_fired + watch->rule->inhibit.lasts;
}

static bool is_suppressed(const struct watch *watch, const struct key *key)
{
    return key && (key->trouble || watch->engine->clock < key->last_fired + watch->rule->suppress);
}

/* A notice that is being gathered has paid already. */
static bool counts_for_limit(const struct watch *watch, const struct alert *alert)
{
    return !alert->is_recovery && (dispatch_is_single(watch->rule, false) || !watch->gathering[false]);
}

static bool is_at_limit(struct watch *watch)
{
    struct moments *used = &watch->limit_used;

    while (used->count && moments_get(used, 0) <= watch->engine->clock - watch->rule->limit.within)
        moments_take(used);
    return used->count >= (size_t)watch->rule->limit.count;
}

static bool site_has_room(const struct watch *watch, const struct alert *alert, unsigned step)
{
    struct engine *engine = watch->engine;
    const struct engine_world *world = &engine->world;

    if (engine->mode == ENGINE_EXAMPLE || !dispatch_takes_node_out(watch->rule, alert->is_recovery, step))
        return true;
    int node = find_node(engine->inventory, alert_last(alert)->node);
    if (node < 0 || world->node((size_t)node, world->context).is_out)
        return true;
    if (world->nodes_out(world->context) >=
        rules_max_nodes_out(engine->rules, inventory_count(engine->inventory)))
        return false;
    engine->site_noticed = LONG_AGO;
    return true;
}

/* A silence or a recovery is about now, however long its last record was under way. */
static bool is_stale(const struct watch *watch, const struct alert *alert)
{
    const struct engine *engine = watch->engine;
    bool is_about_now = alert->is_recovery || watch->rule->kind == RULE_SILENCE;
    int64_t delay = is_about_now ? 0 : delay_of(&alert_last(alert)->record);

    return engine->mode == ENGINE_LIVE && engine->wall_clock - engine->clock + delay > watch->rule->max_age;
}

static bool may_fire(struct watch *watch, const struct alert *alert, const struct key *key, unsigned step)
{
    /* The rule may have been edited since the alert's records came. */
    if (!watch->is_active)
        return false;
    if (!alert->trusted && rule_ignores_untrusted(watch->rule))
        return drop(watch, COUNT_UNTRUSTED);
    if (!alert->is_recovery && is_suppressed(watch, key))
        return drop(watch, COUNT_SUPPRESSED);
    if (!alert->is_recovery && is_inhibited(watch, alert))
        return drop(watch, COUNT_INHIBITED);
    if (mutes_cover(watch, alert))
        return drop(watch, COUNT_MUTED);
    if (is_stale(watch, alert))
        return drop_aloud(watch, COUNT_STALE, NOTICE_STALE, alert);
    if (counts_for_limit(watch, alert) && is_at_limit(watch))
        return drop_aloud(watch, COUNT_LIMITED, NOTICE_LIMIT, alert);
    return site_has_room(watch, alert, step) || drop_aloud(watch, COUNT_SITE_LIMITED, NOTICE_SITE, alert);
}

static unsigned next_step(const struct watch *watch, const struct key *key)
{
    const struct rule *rule = watch->rule;
    bool goes_on = key && watch->engine->clock < key->last_fired + rule->escalate.within;

    return (unsigned)MIN(goes_on ? (size_t)key->step + 1 : 1, rule->escalate.step_count);
}

static void remember_firing(struct watch *watch, const struct alert *alert, unsigned step)
{
    struct key *key = key_use(watch, alert->key);

    key->last_fired = watch->engine->clock;
    key->step = step;
    if (watch->rule->recovery.is_set) {
        key->trouble = sighting_copy(alert_last(alert));
        key->trouble->record.trusted = alert->trusted;
        key->trouble->depth = alert->depth;
        key->calm_since = key->last_fired;
    }
    key_settle(watch, key);
}

static void admit(struct watch *watch, struct alert *alert)
{
    const struct key *key = key_find(watch, alert->key);
    unsigned step = alert->is_recovery ? 0 : next_step(watch, key);

    if (!may_fire(watch, alert, key, step)) {
        condition_retry(watch, alert);
        return;
    }
    if (counts_for_limit(watch, alert))
        moments_add(&watch->limit_used, watch->engine->clock);
    if (!alert->is_recovery)
        remember_firing(watch, alert, step);
    watch->counters[COUNT_FIRED]++;
    watch->last_fired = watch->engine->clock;
    dispatch_alert(watch, alert, step);
}

static bool node_fits(const struct watch *watch, const struct alert *alert)
{
    const struct sighting *last = alert_last(alert);

    if (!last->record.count && !last->node.len)
        return true;
    return watch_allows_type(watch, last->node) && watch_allows_state(watch, last->node);
}

void gate_hold(struct watch *watch, struct alert *alert)
{
    watch->held_count++;
    watch->held_bytes += alert_size(alert);
    DL_APPEND(watch->held, alert);
    watch_set_timer(watch);
}

struct alert *gate_take_oldest(struct watch *watch)
{
    struct alert *alert = watch->held;

    DL_DELETE(watch->held, alert);
    watch->held_count--;
    watch->held_bytes -= alert_size(alert);
    watch_set_timer(watch);
    return alert;
}

void gate_release_oldest(struct watch *watch)
{
    struct alert *alert = gate_take_oldest(watch);

    if (node_fits(watch, alert))
        admit(watch, alert);
    else
        condition_retry(watch, alert);
}

void gate_raise(struct watch *watch, struct alert *alert)
{
    if (alert->is_recovery) {
        admit(watch, alert);
        return;
    }
    if (!node_fits(watch, alert)) {
        condition_retry(watch, alert);
        return;
    }
    inhibit_others(watch, alert);
    if (!watch->rule->inhibit.wait) {
        admit(watch, alert);
        return;
    }
    gate_hold(watch, alert);
    /* Too early is better than never. */
    while (watch->held_bytes > RULE_MAX_BYTES)
        gate_release_oldest(watch);
}
