/* conditions.c - when each kind of rule meets its condition, and when a key has recovered.
 * A key is settled before its alert is raised, because raising may forget keys. */
#include "triggers/engine/internal.h"
#include "triggers/language/schedule.h"

static const struct span only_key = { (const char[]){ KEY_OF_PER }, 1 };

/* Takes over the sighting. */
static struct alert *alert_of(const struct watch *watch, struct span key_name, struct sighting *sighting)
{
    struct alert *alert = alert_create(key_name, watch->engine->clock);

    alert_add(alert, sighting);
    return alert;
}

static struct sighting *take_pending(struct key *key)
{
    struct sighting *pending = key->pending;

    key->pending = NULL;
    key->deadline = 0;
    return pending;
}

static void start_waiting(const struct watch *watch, struct key *key, const struct sighting *sighting)
{
    free(key->pending);
    key->pending = sighting_copy(sighting);
    key->deadline = watch->engine->clock + watch->rule->patience;
}

static struct sighting make_blank(const struct watch *watch)
{
    struct sighting blank = { .record = { .source = SOURCE_TRIGGER, .trusted = true } };

    sighting_find_node(&blank, watch->rule->node, watch->engine->inventory, &watch->engine->node);
    return blank;
}

static void plan_calendar(struct watch *watch, int64_t after)
{
    watch->next_calendar = schedule_next(watch->rule->schedule, after);
    watch_set_timer(watch);
}

void condition_start(struct watch *watch)
{
    const struct rule *rule = watch->rule;

    watch->has_started = true;
    if (rule->kind == RULE_CALENDAR) {
        plan_calendar(watch, watch->engine->clock - 1);
    } else if (rule->kind == RULE_SILENCE && !rule->per.count) {
        struct sighting blank = make_blank(watch);
        struct key *key = key_use(watch, only_key);
        start_waiting(watch, key, &blank);
        key_settle(watch, key);
    }
}

void condition_run_calendar(struct watch *watch)
{
    struct sighting blank = make_blank(watch);

    plan_calendar(watch, watch->engine->clock);
    gate_raise(watch, alert_of(watch, only_key, sighting_copy(&blank)));
}

static struct alert *count_match(struct watch *watch, struct key *key, const struct sighting *sighting)
{
    struct engine *engine = watch->engine;
    const struct rule *rule = watch->rule;

    if (rule->threshold.count == 1)
        return alert_of(watch, key->timer.name, sighting_copy(sighting));
    buffer_clear(&engine->value);
    if (rule->distinct.count) {
        buffer_add_char(&engine->value, '='); /* an empty value is one too */
        if (!sighting_add_values(&engine->value, sighting, rule->distinct, engine->inventory))
            return NULL;
    }
    window_expire(&key->window, engine->clock - rule->threshold.within);
    window_add_hit(&key->window, &(struct hit){ .time = engine->clock,
                                                .sighting = sighting_copy(sighting),
                                                .node = sighting->node,
                                                .value = buffer_span(&engine->value),
                                                .depth = sighting->depth,
                                                .trusted = sighting->record.trusted });
    if (key->window.count < (size_t)rule->threshold.count)
        return NULL;
    struct alert *alert = alert_create(key->timer.name, engine->clock);
    window_drain(&key->window, alert);
    return alert;
}

/* Takes over the sighting. */
static struct alert *recover(const struct watch *watch, struct key *key, struct sighting *sighting)
{
    struct alert *alert = alert_of(watch, key->timer.name, sighting);

    alert->is_recovery = true;
    key_end_trouble(key);
    return alert;
}

static void put_off_recovery(const struct watch *watch, struct key *key)
{
    moments_add(&key->recent, watch->engine->clock);
    while (key->recent.count >= (size_t)watch->rule->recovery.below) {
        int64_t oldest = moments_take(&key->recent);
        key->calm_since = MAX(key->calm_since, oldest);
    }
}

static bool is_about(const struct sighting *earlier, const struct sighting *sighting)
{
    return earlier && span_equal(earlier->node, sighting->node);
}

/* The rule's own action may have changed the node's state. Its lines must still end a silence, and still keep
 * it from recovering. */
static bool is_followed(const struct watch *watch, struct span key_name, const struct sighting *sighting)
{
    const struct key *key = key_find(watch, key_name);

    return key && (is_about(key->trouble, sighting) ||
                   (watch->rule->kind == RULE_SILENCE && is_about(key->pending, sighting)));
}

void condition_match(struct watch *watch, struct span key_name, const struct sighting *sighting)
{
    enum rule_kind kind = watch->rule->kind;
    struct alert *alert = NULL;

    if (!watch_allows_state(watch, sighting->node) && !is_followed(watch, key_name, sighting))
        return;
    watch->counters[COUNT_MATCHED]++;

    struct key *key = key_use(watch, key_name);
    if (key->trouble && kind == RULE_SILENCE)
        alert = recover(watch, key, sighting_copy(sighting));
    else if (key->trouble)
        put_off_recovery(watch, key);
    if (kind == RULE_THRESHOLD)
        alert = count_match(watch, key, sighting);
    else if (kind != RULE_MISSING || !key->pending)
        start_waiting(watch, key, sighting);
    key_settle(watch, key);
    if (alert)
        gate_raise(watch, alert);
}

bool condition_follow_up(struct watch *watch, struct span key_name, const struct sighting *sighting)
{
    struct key *key = key_find(watch, key_name);

    if (!key || !key->pending)
        return false;
    struct sighting *first = take_pending(key);
    key_settle(watch, key);
    if (watch->rule->kind == RULE_MISSING) {
        free(first);
        return true;
    }
    struct alert *alert = alert_of(watch, key_name, first);
    alert_add(alert, sighting_copy(sighting));
    gate_raise(watch, alert);
    return true;
}

void condition_run_key(struct watch *watch, struct key *key)
{
    int64_t now = watch->engine->clock;
    struct alert *alert = NULL;

    if (key_recovery_time(watch->rule, key) <= now)
        alert = recover(watch, key, sighting_copy(key->trouble));
    else if (key->pending && key->deadline <= now && watch->rule->kind == RULE_PAIR)
        free(take_pending(key));
    else if (key->pending && key->deadline <= now)
        alert = alert_of(watch, key->timer.name, take_pending(key));
    key_settle(watch, key);
    if (alert)
        gate_raise(watch, alert);
}

static void excuse_key(struct watch *watch, struct key *key, int64_t until)
{
    const struct rule *rule = watch->rule;
    bool misses = key->pending && rule->kind != RULE_PAIR && key->deadline < until + rule->patience;
    bool seems_calm = key_recovery_time(rule, key) != TIMER_OFF && key->calm_since < until;

    if (misses)
        key->deadline = until + rule->patience;
    if (seems_calm)
        key->calm_since = until;
    if (misses || seems_calm)
        key_settle(watch, key);
}

/* Settling moves a key to the end of the list, and none grows here, so no other is forgotten. */
void condition_excuse(struct watch *watch, int64_t until)
{
    struct key *key = watch->by_use;

    for (size_t left = HASH_COUNT(watch->keys); key && left; left--) {
        struct key *next = key->next;
        excuse_key(watch, key, until);
        key = next;
    }
}

void condition_retry(struct watch *watch, struct alert *alert)
{
    if (watch->rule->kind == RULE_SILENCE && watch->is_active && !alert->is_recovery) {
        struct key *key = key_use(watch, alert->key);
        if (!key->pending && !key->trouble)
            start_waiting(watch, key, alert_last(alert));
        key_settle(watch, key);
    }
    alert_destroy(alert);
}
