/* engine.c - an engine's life, and its clock. */
#include "triggers/engine/internal.h"

#define UNRANKED UINT32_MAX

/* Inhibitors come first, so that one record can be both the cause and a symptom. */
static void rank_watch(struct engine *engine, struct watch *watch, uint32_t *ranked)
{
    struct config_texts by = watch->rule->inhibit.by;

    if (watch->timer.rank != UNRANKED)
        return;
    watch->timer.rank = 0; /* which ends a circle of inhibitors */
    for (size_t i = 0; i < by.count; i++) {
        struct watch *cause = &engine->watches[rules_find(engine->rules, span_of(by.items[i]))];
        cause->inhibited =
            memory_resize(cause->inhibited, cause->inhibited_count + 1, sizeof(struct watch *));
        cause->inhibited[cause->inhibited_count++] = watch;
        rank_watch(engine, cause, ranked);
    }
    watch->timer.rank = *ranked;
    engine->ranked[(*ranked)++] = watch;
}

static void create_watches(struct engine *engine)
{
    uint32_t ranked = 0;

    engine->watches = memory_alloc(engine->count + 1, sizeof(struct watch));
    engine->ranked = memory_alloc(engine->count + 1, sizeof(struct watch *));
    for (size_t i = 0; i < engine->count; i++) {
        const struct rule *rule = rules_get(engine->rules, i);
        engine->watches[i] = (struct watch){ .engine = engine,
                                             .rule = rule,
                                             .is_active = rule->enabled || engine->mode == ENGINE_EXAMPLE,
                                             .timer.rank = UNRANKED };
    }
    for (struct watch *watch = engine->watches; watch < engine->watches + engine->count; watch++) {
        rank_watch(engine, watch, &ranked);
        watch_reset(watch);
        if (!watch->is_active)
            continue;
        matcher_init(&watch->match, watch->rule->match);
        matcher_init(&watch->follow_up, watch->rule->follow_up);
        sieve_add(engine->sieve, &watch->match, watch->timer.rank);
        sieve_add(engine->sieve, &watch->follow_up, watch->timer.rank);
    }
    sieve_finish(engine->sieve);
}

struct engine *engine_create(const struct rules *rules, enum engine_mode mode,
                             const struct engine_world *world)
{
    struct engine *engine = memory_alloc(1, sizeof(*engine));

    *engine = (struct engine){
        .rules = rules,
        .mode = mode,
        .world = *world,
        .count = rules_count(rules),
        .sieve = sieve_create(rules_count(rules)),
        .clock = LONG_AGO,
        .site_noticed = LONG_AGO,
        .filter_scratch = memory_require(filter_scratch_create()),
        .regex_scratch = memory_require(regex_scratch_create()),
    };
    create_watches(engine);
    return engine;
}

void engine_destroy(struct engine *engine)
{
    if (!engine)
        return;
    for (struct watch *watch = engine->watches; watch < engine->watches + engine->count; watch++) {
        watch_reset(watch);
        matcher_release(&watch->match);
        matcher_release(&watch->follow_up);
        free(watch->inhibited);
    }
    sieve_destroy(engine->sieve);
    filter_scratch_destroy(engine->filter_scratch);
    regex_scratch_destroy(engine->regex_scratch);
    buffer_release(&engine->captures);
    buffer_release(&engine->node);
    buffer_release(&engine->key_name);
    buffer_release(&engine->cause_name);
    buffer_release(&engine->value);
    free(engine->timers.heap);
    free(engine->ranked);
    free(engine->watches);
    free(engine);
}

void engine_use_inventory(struct engine *engine, const struct inventory *inventory)
{
    engine->inventory = inventory;
    for (size_t i = 0; i < engine->count; i++) {
        matcher_use_inventory(&engine->watches[i].match, inventory);
        matcher_use_inventory(&engine->watches[i].follow_up, inventory);
    }
}

static void run_timers(struct engine *engine, int64_t until)
{
    for (struct timer *timer; (timer = timers_first(&engine->timers)) && timer->due <= until;) {
        struct watch *watch = engine->ranked[timer->rank];
        engine->clock = MAX(engine->clock, timer->due);
        engine->revision++;
        if (timer == &watch->timer)
            watch_run_timer(watch);
        else
            condition_run_key(watch, (struct key *)timer);
    }
    engine->clock = until;
}

static void move_clock(struct engine *engine, int64_t time)
{
    run_timers(engine, MAX(engine->clock, time));
    if (engine->has_started)
        return;
    engine->has_started = true;
    engine->revision++;
    for (size_t i = 0; i < engine->count; i++)
        if (engine->watches[i].is_active && !engine->watches[i].has_started)
            condition_start(&engine->watches[i]);
    run_timers(engine, engine->clock);
}

void engine_feed(struct engine *engine, const struct record *record, int64_t now)
{
    bool is_live = engine->mode == ENGINE_LIVE;

    if (is_live && record->imported)
        return;
    engine->wall_clock = now;
    move_clock(engine, is_live ? record->received : record->time);
    intake_record(engine, record);
}

void engine_advance_to(struct engine *engine, int64_t time, int64_t now)
{
    engine->wall_clock = now;
    move_clock(engine, time);
}

void engine_advance(struct engine *engine, int64_t now)
{
    engine_advance_to(engine, now, now);
}

void engine_excuse_outage(struct engine *engine, int64_t until)
{
    engine->revision++;
    for (size_t i = 0; i < engine->count; i++)
        condition_excuse(&engine->watches[i], until);
}

int64_t engine_next_deadline(const struct engine *engine)
{
    const struct timer *timer = timers_first(&engine->timers);

    if (!engine->has_started)
        return MAX(engine->clock, 0);
    return timer ? timer->due : ENGINE_NEVER;
}

/* Only the watches' own timers run on: no record is known to be missing after the end. */
void engine_flush(struct engine *engine)
{
    for (;;) {
        struct watch *next = NULL;
        for (size_t rank = 0; rank < engine->count; rank++) {
            struct watch *watch = engine->ranked[rank];
            watch->next_calendar = TIMER_OFF;
            watch_set_timer(watch);
            if (watch->timer.place && (!next || watch->timer.due < next->timer.due))
                next = watch;
        }
        if (!next)
            return;
        engine->clock = MAX(engine->clock, next->timer.due);
        engine->revision++;
        watch_run_timer(next);
    }
}

uint64_t engine_revision(const struct engine *engine)
{
    return engine->revision;
}
