/* keys.c - what a rule remembers for each key, for as long as it matters and within bounds. */
#include "triggers/engine/archive.h"
#include "triggers/engine/internal.h"

struct key *key_find(const struct watch *watch, struct span name)
{
    struct key *key;

    HASH_FIND(hh, watch->keys, name.data, name.len, key);
    return key;
}

struct key *key_use(struct watch *watch, struct span name)
{
    struct key *key = key_find(watch, name);

    if (!key) {
        key = memory_alloc(1, sizeof(*key) + name.len);
        key->timer.rank = watch->timer.rank;
        key->timer.name = span_make(memcpy(key + 1, name.data, name.len), name.len);
        key->last_fired = LONG_AGO;
        HASH_ADD_KEYPTR(hh, watch->keys, key->timer.name.data, name.len, key);
        DL_APPEND(watch->by_use, key);
    }
    return key;
}

void key_end_trouble(struct key *key)
{
    free(key->trouble);
    key->trouble = NULL;
    key->calm_since = 0;
    moments_release(&key->recent);
}

void key_forget(struct watch *watch, struct key *key)
{
    timers_set(&watch->engine->timers, &key->timer, TIMER_OFF);
    if (key->was_saved)
        archive_put_bytes(&watch->forgotten, key->timer.name);
    if (watch->keys)
        HASH_DEL(watch->keys, key);
    DL_DELETE(watch->by_use, key);
    watch->key_bytes -= key->bytes;
    window_expire(&key->window, INT64_MAX);
    key_end_trouble(key);
    free(key->pending);
    free(key);
}

int64_t key_recovery_time(const struct rule *rule, const struct key *key)
{
    return key->trouble && rule->kind != RULE_SILENCE ? key->calm_since + rule->recovery.within : TIMER_OFF;
}

/* Of a key that waits for nothing. */
static int64_t useful_until(const struct rule *rule, const struct key *key)
{
    if (key->timer.name.data[0] == KEY_OF_CAUSE)
        return key->last_fired + rule->inhibit.lasts + rule->inhibit.wait;
    int64_t until = key->last_fired + MAX(rule->suppress, rule->escalate.within);

    return key->window.hits ? MAX(until, key->window.hits->prev->time + rule->threshold.within) : until;
}

static void keep_bounds(struct watch *watch)
{
    while (watch->by_use &&
           (HASH_COUNT(watch->keys) > watch->rule->max_keys || watch->key_bytes > RULE_MAX_BYTES)) {
        key_forget(watch, watch->by_use);
        watch->counters[COUNT_KEYS_DROPPED]++;
        notice_give(watch, NOTICE_KEYS, NULL);
    }
}

void key_settle(struct watch *watch, struct key *key)
{
    int64_t due = MIN(key->pending ? key->deadline : TIMER_OFF, key_recovery_time(watch->rule, key));

    if (!key->pending && !key->trouble && (due = useful_until(watch->rule, key)) <= watch->engine->clock) {
        key_forget(watch, key);
        return;
    }
    timers_set(&watch->engine->timers, &key->timer, due);
    DL_DELETE(watch->by_use, key);
    DL_APPEND(watch->by_use, key);
    key->has_changed = true;
    watch->key_bytes -= key->bytes;
    key->bytes = sizeof(*key) + key->timer.name.len + key->window.bytes + sighting_size(key->pending) +
                 sighting_size(key->trouble) + key->recent.count * sizeof(int64_t) +
                 (key->window.by_value ? HASH_INITIAL_NUM_BUCKETS * sizeof(UT_hash_bucket) : 0);
    watch->key_bytes += key->bytes;
    keep_bounds(watch);
}
