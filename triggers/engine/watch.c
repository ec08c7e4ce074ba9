/* watch.c - a rule's own timer, and what it asks of a node. */
#include "triggers/engine/internal.h"

#include <strings.h>

void watch_reset(struct watch *watch)
{
    while (watch->by_use)
        key_forget(watch, watch->by_use);
    for (struct alert *alert; (alert = watch->held); alert_destroy(alert))
        watch->held = alert->next;
    for (size_t i = 0; i < ARRAY_SIZE(watch->gathering); i++) {
        alert_destroy(watch->gathering[i]);
        watch->gathering[i] = NULL;
    }
    buffer_release(&watch->forgotten);
    moments_release(&watch->limit_used);
    mutes_release(&watch->mutes);
    memset(watch->counters, 0, sizeof(watch->counters));
    for (size_t i = 0; i < ARRAY_SIZE(watch->noticed); i++)
        watch->noticed[i] = LONG_AGO;
    watch->cuts.last = watch->counts_untrusted_from = LONG_AGO;
    watch->cuts.second = watch->cuts.in_second = watch->last_fired = 0;
    watch->held_count = watch->held_bytes = 0;
    watch->has_started = false;
    watch->next_calendar = TIMER_OFF;
    watch_set_timer(watch);
}

static int64_t end_of(const struct alert *alert, int64_t duration)
{
    return alert ? alert->time + duration : TIMER_OFF;
}

void watch_set_timer(struct watch *watch)
{
    int64_t due = MIN(watch->next_calendar, end_of(watch->held, watch->rule->inhibit.wait));

    for (size_t i = 0; i < ARRAY_SIZE(watch->gathering); i++)
        due = MIN(due, end_of(watch->gathering[i], watch->rule->gather));
    timers_set(&watch->engine->timers, &watch->timer, due);
}

/* A gathering excludes its far end, so it closes before anything else of that moment fires. */
void watch_run_timer(struct watch *watch)
{
    int64_t due = watch->timer.due;

    if (end_of(watch->gathering[false], watch->rule->gather) <= due)
        dispatch_gathered(watch, false);
    else if (end_of(watch->gathering[true], watch->rule->gather) <= due)
        dispatch_gathered(watch, true);
    else if (watch->next_calendar <= due)
        condition_run_calendar(watch);
    else
        gate_release_oldest(watch);
}

static struct node_facts facts_of(const struct engine *engine, struct span name)
{
    int node = find_node(engine->inventory, name);

    return node < 0 ? (struct node_facts){ .state = NODE_UNKNOWN }
                    : engine->world.node((size_t)node, engine->world.context);
}

bool watch_allows_type(const struct watch *watch, struct span node)
{
    struct config_texts types = watch->rule->node_types;
    const char *type = types.count ? facts_of(watch->engine, node).type : NULL;

    for (size_t i = 0; type && i < types.count; i++)
        if (strcasecmp(type, types.items[i]) == 0)
            return true;
    return !types.count;
}

bool watch_allows_state(const struct watch *watch, struct span node)
{
    unsigned states = watch->rule->node_states;

    return !states || states >> facts_of(watch->engine, node).state & 1;
}
