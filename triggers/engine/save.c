/* save.c - the engine's state as bytes, and back: a version, the clocks, a named section for each rule, and a
 * checksum. Times are saved as when something happened, so that an edited duration applies to it.
 * Changes have the same form, with only the rules, keys and items that are new: a whole save is the change
 * from nothing. Each queue loses only its oldest items, so its length says which are left. */
#include "common/take.h"
#include "triggers/engine/archive.h"
#include "triggers/engine/internal.h"

#include <errno.h>

/* Raise the version in daemon/checkpoint.c with it, or an older daemon starts anew instead of refusing. */
#define VERSION "cms rule state 1\n"

static void put_moments(struct buffer *out, struct moments *moments, bool is_whole)
{
    archive_put_moments(out, moments, is_whole ? moments->count : moments->unsaved);
    moments->unsaved = 0;
}

static void put_window(struct buffer *out, struct window *window, bool is_whole)
{
    struct hit *hit = is_whole ? window->hits : NULL;

    /* The new ones are at the end, which is the head's prev. */
    for (struct hit *last = window->hits; hit != window->hits && !last->prev->is_saved;)
        hit = last = last->prev;
    for (; hit; hit = hit->next) {
        archive_put_flag(out, true);
        archive_put_number(out, hit->time);
        archive_put_sighting(out, hit->sighting);
        archive_put_bytes(out, hit->node);
        archive_put_bytes(out, hit->value);
        archive_put_number(out, hit->depth);
        archive_put_flag(out, hit->trusted);
        hit->is_saved = true;
    }
    archive_put_flag(out, false);
    archive_put_number(out, (int64_t)window->count);
}

static void take_window(struct archive *in, struct window *window)
{
    while (archive_take_flag(in)) {
        struct hit hit = { .time = archive_take_number(in) };
        hit.sighting = archive_take_sighting(in);
        hit.node = archive_take_bytes(in);
        hit.value = archive_take_bytes(in);
        hit.depth = (unsigned)archive_take_number(in);
        hit.trusted = archive_take_flag(in);
        window_add_hit(window, &hit);
    }
    window_trim(window, (size_t)archive_take_number(in));
}

static void put_key(struct buffer *out, struct key *key, bool is_whole)
{
    archive_put_bytes(out, key->timer.name);
    archive_put_number(out, key->last_fired);
    archive_put_number(out, key->step);
    archive_put_sighting(out, key->trouble);
    archive_put_number(out, key->calm_since);
    put_moments(out, &key->recent, is_whole);
    archive_put_sighting(out, key->pending);
    archive_put_number(out, key->deadline);
    put_window(out, &key->window, is_whole);
    key->was_saved = true;
    key->has_changed = false;
}

static void take_key(struct archive *in, struct watch *watch, struct span name, bool keeps_windows)
{
    const struct rule *rule = watch->rule;
    struct key *key = key_use(watch, name);

    free(key->trouble);
    free(key->pending);
    key->last_fired = archive_take_number(in);
    key->step = archive_take_number(in);
    key->trouble = archive_take_sighting(in);
    key->calm_since = archive_take_number(in);
    archive_take_moments(in, &key->recent);
    key->pending = archive_take_sighting(in);
    key->deadline = archive_take_number(in);
    take_window(in, &key->window);
    if (!keeps_windows) {
        window_expire(&key->window, INT64_MAX);
        free(key->pending);
        key->pending = NULL;
    }
    if (!rule->recovery.is_set)
        key_end_trouble(key);
    /* A lowered max_keys takes effect here. No callback may run, so it does so without a notice. */
    int64_t noticed = watch->noticed[NOTICE_KEYS];
    watch->noticed[NOTICE_KEYS] = watch->engine->clock;
    key_settle(watch, key);
    watch->noticed[NOTICE_KEYS] = noticed;
}

static void put_keys(struct buffer *out, struct watch *watch, bool is_whole)
{
    struct key *key = is_whole ? watch->by_use : NULL;

    memory_require_buffer(&watch->forgotten);
    if (!is_whole)
        buffer_add_span(out, buffer_span(&watch->forgotten));
    buffer_clear(&watch->forgotten);
    archive_put_bytes(out, span_of(NULL));
    for (struct key *last = watch->by_use; key != watch->by_use && last->prev->has_changed;)
        key = last = last->prev;
    for (; key; key = key->next)
        put_key(out, key, is_whole);
    archive_put_bytes(out, span_of(NULL));
}

static void take_keys(struct archive *in, struct watch *watch, bool keeps_windows)
{
    for (struct span name; (name = archive_take_bytes(in)).len;) {
        struct key *key = key_find(watch, name);
        if (key)
            key_forget(watch, key);
    }
    for (struct span name; (name = archive_take_bytes(in)).len;)
        take_key(in, watch, name, keeps_windows);
}

static void put_alerts(struct buffer *out, struct watch *watch, bool is_whole)
{
    struct alert *alert = is_whole ? watch->held : NULL;

    for (size_t i = 0; i < ARRAY_SIZE(watch->gathering); i++)
        archive_put_alert(out, watch->gathering[i]);
    for (struct alert *last = watch->held; alert != watch->held && !last->prev->is_saved;)
        alert = last = last->prev;
    for (; alert; alert = alert->next) {
        archive_put_alert(out, alert);
        alert->is_saved = true;
    }
    archive_put_alert(out, NULL);
    archive_put_number(out, (int64_t)watch->held_count);
}

static void take_alerts(struct archive *in, struct watch *watch)
{
    for (size_t i = 0; i < ARRAY_SIZE(watch->gathering); i++) {
        alert_destroy(watch->gathering[i]);
        watch->gathering[i] = archive_take_alert(in);
    }
    for (struct alert *alert; (alert = archive_take_alert(in));)
        gate_hold(watch, alert);
    for (uint64_t count = (uint64_t)archive_take_number(in); watch->held_count > count;)
        alert_destroy(gate_take_oldest(watch));
}

static void put_mutes(struct buffer *out, const struct mutes *mutes, int64_t now)
{
    archive_put_number(out, mutes->until);
    for (size_t i = 0; i < mutes->nodes.count; i++) {
        if (mutes->node_until[i] <= now)
            continue;
        archive_put_bytes(out, string_table_get(&mutes->nodes, i));
        archive_put_number(out, mutes->node_until[i]);
    }
    archive_put_bytes(out, span_of(NULL));
}

static void take_mutes(struct archive *in, struct mutes *mutes)
{
    mutes_release(mutes);
    mutes->until = archive_take_number(in);
    for (struct span node; (node = archive_take_bytes(in)).len;)
        mutes_set_node(mutes, node, archive_take_number(in));
}

static void put_watch(struct buffer *out, struct watch *watch, bool is_whole)
{
    archive_put_number(out, (int64_t)watch->rule->fingerprint);
    archive_put_flag(out, watch->has_started);
    archive_put_number(out, watch->next_calendar);
    archive_put_number(out, watch->last_fired);
    archive_put_number(out, watch->cuts.last);
    archive_put_number(out, watch->cuts.second);
    archive_put_number(out, watch->cuts.in_second);
    for (size_t i = 0; i < ARRAY_SIZE(watch->noticed); i++)
        archive_put_number(out, watch->noticed[i]);
    for (size_t i = 0; i < RULE_COUNTERS; i++)
        archive_put_number(out, (int64_t)watch->counters[i]);
    put_moments(out, &watch->limit_used, is_whole);
    put_mutes(out, &watch->mutes, watch->engine->clock);
    put_alerts(out, watch, is_whole);
    put_keys(out, watch, is_whole);
}

static void take_watch(struct archive *in, struct watch *watch)
{
    bool keeps_windows = (uint64_t)archive_take_number(in) == watch->rule->fingerprint && watch->is_active;

    watch->has_started = archive_take_flag(in) && keeps_windows;
    watch->next_calendar = archive_take_number(in);
    if (!watch->has_started || watch->rule->kind != RULE_CALENDAR)
        watch->next_calendar = TIMER_OFF;
    watch->last_fired = archive_take_number(in);
    watch->cuts.last = archive_take_number(in);
    if (!keeps_windows)
        watch->cuts.last = LONG_AGO;
    watch->cuts.second = archive_take_number(in);
    watch->cuts.in_second = archive_take_number(in);
    for (size_t i = 0; i < ARRAY_SIZE(watch->noticed); i++)
        watch->noticed[i] = archive_take_number(in);
    for (size_t i = 0; i < RULE_COUNTERS; i++)
        watch->counters[i] = (uint64_t)archive_take_number(in);
    archive_take_moments(in, &watch->limit_used);
    take_mutes(in, &watch->mutes);
    take_alerts(in, watch);
    take_keys(in, watch, keeps_windows);
    watch_set_timer(watch);
}

static XXH64_canonical_t checksum(struct span bytes)
{
    XXH64_canonical_t sum;

    XXH64_canonicalFromHash(&sum, XXH3_64bits(bytes.data, bytes.len));
    return sum;
}

static void save(struct engine *engine, struct buffer *out, bool is_whole)
{
    struct buffer section = { 0 };
    size_t start = buffer_len(out);

    buffer_add_text(out, VERSION);
    archive_put_number(out, engine->clock);
    archive_put_number(out, engine->site_noticed);
    for (struct watch *watch = engine->watches; watch < engine->watches + engine->count; watch++) {
        buffer_clear(&section);
        put_watch(&section, watch, is_whole);
        memory_require_buffer(&section);
        uint64_t hash = XXH3_64bits(buffer_data(&section), buffer_len(&section));
        if (!is_whole && hash == watch->saved_hash)
            continue;
        watch->saved_hash = hash;
        archive_put_bytes(out, span_of(watch->rule->name));
        archive_put_bytes(out, buffer_span(&section));
    }
    buffer_release(&section);

    XXH64_canonical_t sum = checksum(span_after(buffer_span(out), start));
    buffer_add(out, &sum, sizeof(sum));
    memory_require_buffer(out);
}

void engine_save(struct engine *engine, struct buffer *out)
{
    save(engine, out, true);
}

void engine_save_changes(struct engine *engine, struct buffer *out)
{
    save(engine, out, false);
}

static bool take_checksum(struct span *saved)
{
    if (saved->len < sizeof(XXH64_canonical_t))
        return false;
    saved->len -= sizeof(XXH64_canonical_t);
    XXH64_canonical_t sum = checksum(*saved);
    return memcmp(&sum, saved->data + saved->len, sizeof(sum)) == 0;
}

static bool take_engine(struct archive *in, struct engine *engine)
{
    engine->clock = archive_take_number(in);
    engine->site_noticed = archive_take_number(in);
    while (in->rest.len && !in->failed) {
        int index = rules_find(engine->rules, archive_take_bytes(in));
        struct archive section = { archive_take_bytes(in), false };
        if (index >= 0)
            take_watch(&section, &engine->watches[index]);
        in->failed |= section.failed;
    }
    return !in->failed;
}

int engine_restore(struct engine *engine, struct span saved, struct cms_error *err)
{
    bool is_whole = take_checksum(&saved);

    if (is_whole && !take_text(&saved, VERSION))
        return cms_error_set(err, EINVAL, "the rules' saved state is of another version");
    engine->revision++;
    engine->has_started = false;
    if (is_whole && take_engine(&(struct archive){ saved, false }, engine))
        return 0;
    engine->clock = engine->site_noticed = LONG_AGO;
    for (size_t i = 0; i < engine->count; i++)
        watch_reset(&engine->watches[i]);
    return cms_error_set(err, EINVAL, "the rules' saved state is damaged");
}
