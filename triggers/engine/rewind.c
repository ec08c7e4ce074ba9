/* rewind.c - follows a clock that was set back. All that the engine remembers moves with it and so keeps its
 * age: otherwise no window, cap or suppression would end until the clock had made up the whole step. */
#include "triggers/engine/internal.h"

static void rewind_moments(struct moments *moments, int64_t step)
{
    for (size_t i = 0; i < moments->count; i++)
        moments->times[moments->first + i] -= step;
}

/* Zero and LONG_AGO both stand for no time. */
static void rewind_time(int64_t *time, int64_t step)
{
    if (*time && *time != LONG_AGO)
        *time -= step;
}

static void rewind_key(struct key *key, int64_t step)
{
    rewind_time(&key->deadline, step);
    rewind_time(&key->last_fired, step);
    rewind_time(&key->calm_since, step);
    rewind_moments(&key->recent, step);
    for (struct hit *hit = key->window.hits; hit; hit = hit->next)
        hit->time -= step;
}

static void rewind_watch(struct watch *watch, int64_t step)
{
    for (struct key *key = watch->by_use; key; key = key->next)
        rewind_key(key, step);
    for (struct alert *alert = watch->held; alert; alert = alert->next)
        alert->time -= step;
    for (size_t i = 0; i < ARRAY_SIZE(watch->gathering); i++)
        if (watch->gathering[i])
            watch->gathering[i]->time -= step;
    rewind_moments(&watch->limit_used, step);
    rewind_time(&watch->mutes.until, step);
    for (size_t i = 0; i < watch->mutes.nodes.count; i++)
        rewind_time(&watch->mutes.node_until[i], step);
    for (size_t i = 0; i < ARRAY_SIZE(watch->noticed); i++)
        rewind_time(&watch->noticed[i], step);
    rewind_time(&watch->cuts.last, step);
    rewind_time(&watch->counts_untrusted_from, step);
    rewind_time(&watch->last_fired, step);
    if (watch->has_started && watch->rule->kind == RULE_CALENDAR)
        condition_start(watch);
}

int64_t engine_clock(const struct engine *engine)
{
    return engine->clock;
}

void engine_rewind(struct engine *engine, int64_t step)
{
    engine->revision++;
    engine->clock -= step;
    rewind_time(&engine->site_noticed, step);
    /* All alike, so the heap stays in order. */
    for (size_t place = 1; place <= engine->timers.count; place++)
        engine->timers.heap[place]->due -= step;
    for (size_t i = 0; i < engine->count; i++)
        rewind_watch(&engine->watches[i], step);
}
