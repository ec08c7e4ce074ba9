/* intake.c - finds the rules that take a record, and its key and node in each. */
#include "common/fields.h"
#include "common/take.h"
#include "triggers/engine/internal.h"

#define WARY_TIME (60 * USEC_PER_SEC)

enum {
    MAX_CUTS_A_SECOND = 100,
    MAX_REPEATS = 1000000, /* more than storage ever folds; only a doctored import says so */
};

static void read_marks(struct engine *engine, struct sighting *sighting)
{
    struct span fields = sighting->record.fields;
    int depth = 0;

    if (!fields.len)
        return;
    buffer_clear(&engine->value);
    fields_get(fields, span_of(FIELD_DEPTH), &engine->value);
    struct span digits = buffer_span(&engine->value);
    take_number(&digits, 1, 9, &depth);
    sighting->depth = (unsigned)depth;
    if (fields_get(fields, span_of(FIELD_UNTRUSTED), &engine->value))
        sighting->record.trusted = false;
}

static struct sighting sight(struct engine *engine, const struct record *record)
{
    struct sighting sighting = { .record = *record };
    int node = find_node(engine->inventory, record->host);

    if (node >= 0) {
        struct node_names names = inventory_names(engine->inventory, (size_t)node);
        sighting.record.host = names.name;
        sighting.record.cname = names.cname;
    }
    sighting.record.count = 1;
    read_marks(engine, &sighting);
    return sighting;
}

static void note_cut(struct watch *watch, const struct sighting *sighting)
{
    int64_t second = watch->engine->clock / USEC_PER_SEC;

    watch->cuts.in_second = watch->cuts.second == second ? watch->cuts.in_second + 1 : 1;
    watch->cuts.second = second;
    watch->cuts.last = watch->engine->clock;
    watch->counters[COUNT_REGEX_CUT]++;
    watch->engine->revision++;
    notice_give(watch, NOTICE_REGEX, sighting);
}

static bool passes_regexes(struct watch *watch, const struct matcher *matcher, struct sighting *sighting)
{
    struct engine *engine = watch->engine;
    bool is_wary = engine->clock < watch->cuts.last + WARY_TIME;
    enum regex_result result = REGEX_GAVE_UP;

    if (!is_wary || watch->cuts.in_second < MAX_CUTS_A_SECOND ||
        watch->cuts.second != engine->clock / USEC_PER_SEC)
        result = matcher_run_regexes(matcher, sighting->record.message, is_wary ? EFFORT_LOW : EFFORT_FULL,
                                     engine->regex_scratch, &engine->captures);
    if (result == REGEX_GAVE_UP)
        note_cut(watch, sighting);
    sighting->captures = buffer_span(&engine->captures);
    return result == REGEX_MATCH;
}

/* For a record that the rule must ignore, and only counts. Whatever a forged line costs a regex, it must not
 * lower the work limit for the trusted ones. */
static void count_untrusted(struct watch *watch, const struct matcher *matcher, struct span message)
{
    struct engine *engine = watch->engine;

    if (engine->clock < watch->counts_untrusted_from)
        return;
    enum regex_result result =
        matcher_run_regexes(matcher, message, EFFORT_LOW, engine->regex_scratch, &engine->captures);
    if (result == REGEX_GAVE_UP)
        watch->counts_untrusted_from = engine->clock + USEC_PER_SEC;
    watch->counters[COUNT_UNTRUSTED] += result == REGEX_MATCH;
    engine->revision += result == REGEX_MATCH;
}

/* A rule's own change of a node is recorded too, and would come back to it. */
static bool is_unasked_audit(const struct match *match, const struct record *record)
{
    return !match->type.count && span_is(record->type, "access.change");
}

/* If so, the sighting is complete and engine->key_name is its key's. */
static bool takes(struct watch *watch, const struct matcher *matcher, struct sighting *sighting)
{
    struct engine *engine = watch->engine;
    const struct rule *rule = watch->rule;

    sighting->captures = span_of(NULL);
    sighting->node = sighting->record.host;
    if (!matcher->match || is_unasked_audit(matcher->match, &sighting->record) ||
        !filter_match(matcher->filter, &sighting->record, engine->filter_scratch))
        return false;
    if (!sighting->record.trusted && rule_ignores_untrusted(rule)) {
        count_untrusted(watch, matcher, sighting->record.message);
        return false;
    }
    if (matcher->match->regex.count && !passes_regexes(watch, matcher, sighting))
        return false;
    engine->revision++;
    if (sighting->depth >= FIRING_MAX_DEPTH) {
        watch->counters[COUNT_TOO_DEEP]++;
        return false;
    }
    sighting_find_node(sighting, rule->node, engine->inventory, &engine->node);
    buffer_clear(&engine->key_name);
    buffer_add_char(&engine->key_name, KEY_OF_PER);
    return watch_allows_type(watch, sighting->node) &&
           sighting_add_values(&engine->key_name, sighting, rule->per, engine->inventory);
}

/* Returns whether the rule had a use for it. */
static bool offer(struct watch *watch, struct sighting *sighting)
{
    const struct buffer *key_name = &watch->engine->key_name;

    if (takes(watch, &watch->follow_up, sighting) &&
        condition_follow_up(watch, buffer_span(key_name), sighting))
        return true;
    if (!takes(watch, &watch->match, sighting))
        return false;
    condition_match(watch, buffer_span(key_name), sighting);
    return true;
}

/* Storage folds repeats that a live engine saw one by one, so they are unfolded here. */
void intake_record(struct engine *engine, const struct record *record)
{
    const uint32_t *ranks;
    size_t count = sieve_sift(engine->sieve, record, &ranks);
    bool is_used = true;

    if (!count)
        return;
    struct sighting sighting = sight(engine, record);
    for (uint32_t left = MIN(MAX(record->count, 1), MAX_REPEATS); left && is_used; left--) {
        is_used = false;
        for (size_t i = 0; i < count; i++)
            is_used |= offer(engine->ranked[ranks[i]], &sighting);
    }
}

static bool may_match(struct engine *engine, const struct record *record, bool runs_regexes)
{
    const uint32_t *ranks;
    size_t count = sieve_sift(engine->sieve, record, &ranks);

    if (!count)
        return false;
    struct sighting sighting = sight(engine, record);
    for (size_t i = 0; i < count; i++) {
        const struct watch *watch = engine->ranked[ranks[i]];
        const struct matcher *matchers[] = { &watch->match, &watch->follow_up };
        for (size_t at = 0; at < ARRAY_SIZE(matchers) && matchers[at]->match; at++)
            if (filter_match(matchers[at]->filter, &sighting.record, engine->filter_scratch) &&
                (!runs_regexes ||
                 matcher_run_regexes(matchers[at], record->message, EFFORT_LOW, engine->regex_scratch,
                                     &engine->captures) != REGEX_NO_MATCH))
                return true;
    }
    return false;
}

bool engine_may_want(struct engine *engine, const struct record *record)
{
    return may_match(engine, record, true);
}

bool engine_may_concern(struct engine *engine, const struct record *record)
{
    return may_match(engine, record, false);
}
