/* notices.c - the records that say that a bound was met, each once for a whole storm. */
#include "common/text.h"
#include "common/units.h"
#include "triggers/engine/internal.h"

#include <syslog.h>

#define NOTICE_INTERVAL (3600 * USEC_PER_SEC)

enum {
    MAX_EVIDENCE_LEN = 1000
};

static void explain_limit(struct buffer *out, const struct watch *watch)
{
    units_add_count(out, (uint64_t)watch->rule->limit.count);
    buffer_add_text(out, " in ");
    units_add_duration(out, watch->rule->limit.within);
    buffer_add_text(out, " is its limit; further firings are dropped");
}

static void explain_regex(struct buffer *out, const struct watch *watch)
{
    (void)watch;
    buffer_add_text(out, "a regex needed too much work and was cut off; such lines do not match");
}

static void explain_keys(struct buffer *out, const struct watch *watch)
{
    buffer_add_text(out, "it forgets the keys that it used least recently, to stay within max_keys (");
    units_add_count(out, (uint64_t)watch->rule->max_keys);
    buffer_add_text(out, ") and ");
    units_add_size(out, RULE_MAX_BYTES);
}

static void explain_stale(struct buffer *out, const struct watch *watch)
{
    buffer_add_text(out, "firings that are more than max_age (");
    units_add_duration(out, watch->rule->max_age);
    buffer_add_text(out, ") late are dropped");
}

static void explain_site(struct buffer *out, const struct watch *watch)
{
    size_t nodes = inventory_count(watch->engine->inventory);

    buffer_printf(out, "max_nodes_out (%zu of %zu) is reached; firings that would take out more are dropped",
                  rules_max_nodes_out(watch->engine->rules, nodes), nodes);
}

static const struct {
    const char *type;
    int severity;
    void (*explain)(struct buffer *out, const struct watch *watch);
} kinds[NOTICE_KINDS] = {
    [NOTICE_LIMIT] = { "trigger.limit", LOG_WARNING, explain_limit },
    [NOTICE_REGEX] = { "trigger.regex_limit", LOG_WARNING, explain_regex },
    [NOTICE_KEYS] = { "trigger.key_limit", LOG_WARNING, explain_keys },
    [NOTICE_STALE] = { "trigger.stale", LOG_WARNING, explain_stale },
    [NOTICE_SITE] = { "trigger.site_limit", LOG_ERR, explain_site },
};

/* A notice needs no depth: each kind is too rare to feed a loop. */
void notice_give(struct watch *watch, enum notice_kind kind, const struct sighting *sighting)
{
    struct engine *engine = watch->engine;
    int64_t *last = kind == NOTICE_SITE ? &engine->site_noticed : &watch->noticed[kind];
    struct record_scratch scratch = { 0 };
    struct buffer *message = &scratch.parts[PART_MESSAGE];
    struct record record;

    if (engine->clock < *last + (kind == NOTICE_LIMIT ? watch->rule->limit.within : NOTICE_INTERVAL))
        return;
    *last = engine->clock;
    trigger_record_init(&record, engine->clock, kinds[kind].type, kinds[kind].severity);
    buffer_printf(message, "%s: ", watch->rule->name);
    kinds[kind].explain(message, watch);
    record.message = buffer_span(message);
    record_set_field(&record, &scratch, span_of("trigger"), span_of(watch->rule->name));
    if (sighting && sighting->record.count) {
        record.host = sighting->node;
        record_set_field(&record, &scratch, span_of("evidence"),
                         text_cut(sighting->record.message, MAX_EVIDENCE_LEN));
        if (!sighting->record.trusted)
            record_set_field(&record, &scratch, span_of(FIELD_UNTRUSTED), span_of("true"));
    }
    engine->world.notice(&record, engine->world.context);
    record_scratch_release(&scratch);
}
