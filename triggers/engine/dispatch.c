/* dispatch.c - turns an alert that may fire into a firing with its actions, or gathers it into a notice. */
#include "triggers/engine/internal.h"

static struct actions actions_of(const struct rule *rule, bool is_recovery)
{
    return is_recovery ? rule->recovery.actions : rule->actions;
}

static struct actions step_of(const struct rule *rule, unsigned step)
{
    return step ? rule->escalate.steps[step - 1] : (struct actions){ 0 };
}

static bool changes_node(const struct action *action)
{
    return action->changes_node;
}

static bool has_action(struct actions actions, bool (*is_sought)(const struct action *))
{
    for (size_t i = 0; i < actions.count; i++)
        if (is_sought(&actions.items[i]))
            return true;
    return false;
}

bool dispatch_is_single(const struct rule *rule, bool is_recovery)
{
    return !rule->gather || (!is_recovery && rule->escalate.step_count) ||
           has_action(actions_of(rule, is_recovery), changes_node);
}

bool dispatch_takes_node_out(const struct rule *rule, bool is_recovery, unsigned step)
{
    return has_action(actions_of(rule, is_recovery), action_takes_node_out) ||
           has_action(step_of(rule, step), action_takes_node_out);
}

/* The caller frees the list. */
static const struct action **list_actions(const struct firing *firing, size_t *count)
{
    const struct rule *rule = firing->rule;
    struct actions own = actions_of(rule, firing->is_recovery), step = step_of(rule, firing->step);
    const struct action **list = memory_alloc(own.count + step.count + 1, sizeof(struct action *));

    for (size_t i = 0; i < own.count; i++)
        if (firing->gathered ? !own.items[i].changes_node : !rule->gather || own.items[i].changes_node)
            list[(*count)++] = &own.items[i];
    for (size_t i = 0; i < step.count; i++)
        list[(*count)++] = &step.items[i];
    return list;
}

static void add_key(struct buffer *out, struct span name)
{
    for (size_t i = 1; i < name.len; i++)
        buffer_add_char(out, name.data[i] ? name.data[i] : ',');
}

static void fire(const struct watch *watch, const struct alert *alert, unsigned step)
{
    const struct engine *engine = watch->engine;
    struct nodeset *nodes = alert_nodes(alert);
    struct buffer key = { 0 }, folded = { 0 };

    add_key(&key, alert->key);
    nodeset_fold(nodes, &folded);
    struct firing firing = {
        .rule = watch->rule,
        .time = engine->clock,
        .key = buffer_span(&key),
        .node = span_of(""),
        .node_number = find_node(engine->inventory, alert_last(alert)->node),
        .nodes = buffer_span(&folded),
        .node_count = nodeset_count(nodes),
        .count = alert->count,
        .gathered = alert->gathered,
        .depth = alert->depth + 1,
        .step = step,
        .is_recovery = alert->is_recovery,
        .trusted = alert->trusted,
        .alert = alert,
        .inventory = engine->inventory,
    };
    if (firing.node_number >= 0)
        firing.node = inventory_names(engine->inventory, (size_t)firing.node_number).name;
    for (size_t i = 0; i < alert->evidence_count; i++)
        if (alert->evidence[i]->record.count)
            firing.evidence[firing.evidence_count++] = &alert->evidence[i]->record;

    const struct action **actions = list_actions(&firing, &firing.action_count);
    firing.actions = actions;
    engine->world.fire(&firing, engine->world.context);
    free(actions);
    buffer_release(&key);
    buffer_release(&folded);
    nodeset_destroy(nodes);
}

void dispatch_alert(struct watch *watch, struct alert *alert, unsigned step)
{
    struct alert **gathering = &watch->gathering[alert->is_recovery];

    if (dispatch_is_single(watch->rule, alert->is_recovery))
        fire(watch, alert, step);
    if (!watch->rule->gather) {
        alert_destroy(alert);
        return;
    }
    if (*gathering) {
        alert_merge(*gathering, alert);
    } else {
        *gathering = alert;
        alert->time = watch->engine->clock;
        watch_set_timer(watch);
    }
    (*gathering)->gathered++;
}

void dispatch_gathered(struct watch *watch, bool is_recovery)
{
    struct alert *alert = watch->gathering[is_recovery];

    watch->gathering[is_recovery] = NULL;
    watch_set_timer(watch);
    if (watch->is_active)
        fire(watch, alert, 0);
    alert_destroy(alert);
}
