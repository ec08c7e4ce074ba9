/* firing_record.c - the records that a firing causes. */
#include "common/text.h"
#include "common/units.h"
#include "triggers/engine/alert.h"

#include <syslog.h>

enum {
    MAX_FIELD_LEN = 8000, /* so that the long ones together fit a record */
    MAX_NODES_LEN = 32000,
};

void trigger_record_init(struct record *record, int64_t time, const char *type, int severity)
{
    *record = RECORD_INIT;
    record->time = record->received = time;
    record->priority = (uint8_t)(LOG_DAEMON | severity);
    record->source = SOURCE_TRIGGER;
    record->trusted = true;
    record->program = span_of("cms-triggerd");
    record->type = span_of(type);
}

static void set_text(struct record *record, struct record_scratch *scratch, const char *key,
                     struct span value)
{
    if (value.len)
        record_set_field(record, scratch, span_of(key), text_cut(value, MAX_FIELD_LEN));
}

static void set_number(struct record *record, struct record_scratch *scratch, const char *key,
                       uint64_t number)
{
    struct buffer text = { 0 };

    if (number)
        buffer_add_number(&text, number);
    set_text(record, scratch, key, buffer_span(&text));
    buffer_release(&text);
}

void firing_mark(const struct firing *firing, struct record *record, struct record_scratch *scratch)
{
    set_text(record, scratch, "trigger", span_of(firing->rule->name));
    set_number(record, scratch, FIELD_DEPTH, firing->depth);
    set_text(record, scratch, FIELD_UNTRUSTED, span_of(firing->trusted ? NULL : "true"));
}

/* A notice about many nodes belongs to none of them. */
static void set_subject(const struct firing *firing, struct record *record)
{
    const struct sighting *last = alert_last(firing->alert);

    if (firing->gathered > 1 && firing->node_count > 1)
        return;
    record->host = last->node;
    record->job = last->record.job;
    if (firing->node_number >= 0)
        record->cname = inventory_names(firing->inventory, (size_t)firing->node_number).cname;
}

/* A part of a folded set would not be one. */
static void set_nodes(const struct firing *firing, struct record *record, struct record_scratch *scratch)
{
    if (firing->nodes.len && firing->nodes.len <= MAX_NODES_LEN)
        record_set_field(record, scratch, span_of("nodes"), firing->nodes);
}

static void add_summary(const struct firing *firing, struct buffer *out)
{
    const struct rule *rule = firing->rule;

    if (firing->gathered > 1) {
        buffer_printf(out, "%llu %s on ", (unsigned long long)firing->gathered,
                      firing->is_recovery ? "recoveries" : "firings");
        buffer_add_span(out, text_cut(firing->nodes, MAX_FIELD_LEN));
    } else if (firing->is_recovery) {
        buffer_add_text(out, "recovered");
    } else if (rule->kind == RULE_SILENCE || rule->kind == RULE_MISSING) {
        buffer_add_text(out, rule->kind == RULE_SILENCE ? "silent for " : "no follow-up in ");
        units_add_duration(out, rule->patience);
    } else if (rule->kind == RULE_CALENDAR) {
        buffer_add_text(out, "its time has come");
    } else if (rule->threshold.count > 1) {
        buffer_printf(out, "%llu within ", (unsigned long long)firing->count);
        units_add_duration(out, rule->threshold.within);
    }
}

/* The rule's own message describes the trouble, so it would mislead for a recovery. */
static void add_message(const struct firing *firing, struct buffer *out)
{
    if (firing->rule->message && !firing->is_recovery) {
        firing_expand(firing, firing->rule->message, out);
        return;
    }
    buffer_printf(out, "%s: ", firing->rule->name);
    size_t start = buffer_len(out);
    add_summary(firing, out);
    if (!firing->evidence_count)
        return;
    buffer_add_text(out, buffer_len(out) > start ? "; last: " : "");
    buffer_add_span(out, firing->evidence[firing->evidence_count - 1]->message);
}

static void set_long_fields(const struct firing *firing, struct record *record,
                            struct record_scratch *scratch)
{
    struct buffer text = { 0 };

    for (size_t i = 0; i < firing->action_count; i++) {
        buffer_add_text(&text, i ? "\n" : "");
        firing_describe(firing, firing->actions[i], &text);
    }
    set_text(record, scratch, "actions", buffer_span(&text));
    if (firing->evidence_count)
        set_text(record, scratch, "evidence", firing->evidence[firing->evidence_count - 1]->message);
    buffer_clear(&text);
    firing_add_evidence(firing, &text);
    set_text(record, scratch, "evidence_lines", buffer_span(&text));
    buffer_release(&text);
}

void firing_to_record(const struct firing *firing, struct record *record, struct record_scratch *scratch)
{
    struct buffer *message = &scratch->parts[PART_MESSAGE];

    trigger_record_init(record, firing->time, "trigger.fired",
                        firing->is_recovery ? LOG_NOTICE : firing->rule->severity);
    set_subject(firing, record);
    buffer_clear(message);
    add_message(firing, message);
    record->message = text_cut(buffer_span(message), RECORD_MESSAGE_MAX);
    firing_mark(firing, record, scratch);
    set_text(record, scratch, "key", firing->key);
    set_number(record, scratch, "count", firing->count);
    set_number(record, scratch, "step", firing->step);
    set_number(record, scratch, "gathered", firing->gathered);
    set_text(record, scratch, "recovered", span_of(firing->is_recovery ? "true" : NULL));
    set_number(record, scratch, "node_count", firing->node_count);
    set_nodes(firing, record, scratch);
    set_long_fields(firing, record, scratch);
}

void firing_log_record(const struct firing *firing, const struct action *action, struct record *record,
                       struct record_scratch *scratch)
{
    struct buffer *text = &scratch->parts[PART_MESSAGE];

    trigger_record_init(record, firing->time, action->log.type, action->log.severity);
    set_subject(firing, record);
    /* The marks go first, because a record whose fields are too long keeps the first of them. */
    firing_mark(firing, record, scratch);
    /* In an event of another type, this field could change those nodes. */
    if (!record->host.len && span_starts_with(record->type, "trigger."))
        set_nodes(firing, record, scratch);
    for (size_t i = 0; i < action->log.field_count; i++) {
        buffer_clear(text);
        firing_expand(firing, action->log.fields[i].value, text);
        set_text(record, scratch, action->log.fields[i].name, buffer_span(text));
    }
    buffer_clear(text);
    firing_expand(firing, action->log.message, text);
    record->message = text_cut(buffer_span(text), RECORD_MESSAGE_MAX);
}
