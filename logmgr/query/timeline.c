#include "logmgr/query/timeline.h"

#include "common/fields.h"
#include "common/record_json.h"
#include "common/text.h"
#include "common/timestamp.h"
#include "logmgr/journal/record_codec.h"
#include "logmgr/query/shapes.h"
#include "server/memory.h"

#include <sys/param.h>
#include <syslog.h>

/* Past these, records that would start another event are only counted. Failures and the job's own events
 * always have room, up to twice the number. */
enum {
    MAX_EVENTS = 5000,
    MAX_BYTES = 16 << 20
};

enum kind {
    KIND_JOB,
    KIND_STATE,
    KIND_HARDWARE,
    KIND_WARNING,
    KIND_TRACE
};

static const char *const kind_names[] = { "job", "state", "hardware", "warning", "trace" };

/* Records fold if all of this is equal, and their types, and the patterns of their messages. */
struct trait {
    uint32_t serial; /* not 0 for a record that stands alone */
    uint8_t kind, severity, is_failure, unused;
};

enum {
    LABEL_TRAIT,
    LABEL_DETAIL,
    LABEL_SHAPE
};

struct timeline {
    struct group_table table; /* in the order of the groups' first records */
    struct string_table hosts;
    struct string_table
        firsts; /* for each group: its number, its first record, encoded, and that one's c-name */
    uint64_t left_out;
    struct buffer label, text;
};

struct timeline *timeline_create(void)
{
    return memory_alloc(1, sizeof(struct timeline));
}

void timeline_destroy(struct timeline *timeline)
{
    group_table_release(&timeline->table);
    string_table_release(&timeline->hosts);
    string_table_release(&timeline->firsts);
    buffer_release(&timeline->label);
    buffer_release(&timeline->text);
    free(timeline);
}

static bool field_is(const struct record *record, const char *key, const char *value, struct buffer *spare)
{
    buffer_clear(spare);
    return fields_get(record->fields, span_of(key), spare) && span_is(buffer_span(spare), value);
}

static struct trait trait_of(struct timeline *timeline, const struct record *record, bool is_own)
{
    struct trait trait = { .severity = record->priority % RECORD_SEVERITIES,
                           .is_failure = field_is(record, "failure", "true", &timeline->text) };

    if (record->source == SOURCE_STATE) {
        trait.kind = KIND_STATE;
        trait.is_failure = field_is(record, "state", "down", &timeline->text) &&
                           !field_is(record, "previous", "down", &timeline->text);
    } else if (record->source == SOURCE_TRACE) {
        trait.kind = KIND_TRACE;
    } else if (span_starts_with(record->type, "job.")) {
        trait.kind = KIND_JOB;
        trait.serial = (uint32_t)timeline->table.labels.count + 1;
    } else if (record->source == SOURCE_HARDWARE ||
               (record->type.len && record->source != SOURCE_APP && record->source != SOURCE_SCHEDULER)) {
        trait.kind = KIND_HARDWARE;
    } else {
        trait.kind = is_own ? KIND_JOB : KIND_WARNING;
    }
    return trait;
}

/* The detail keeps apart what a pattern would mask but a reader needs: which state, or which Xid. */
static void make_label(struct timeline *timeline, const struct record *record, struct trait trait)
{
    static const char *const telling_fields[] = { "state", "reason", "xid" };
    static const char *const trace_flags[] = { "slow_cpu", "slow_disk" };
    struct buffer *text = &timeline->text;

    buffer_clear(&timeline->label);
    group_label_add(&timeline->label, span_make(&trait, sizeof(trait)));
    buffer_clear(text);
    buffer_add_span(text, record->type);
    for (size_t i = 0; i < ARRAY_SIZE(telling_fields); i++)
        fields_get(record->fields, span_of(telling_fields[i]), text);
    for (size_t i = 0; trait.kind == KIND_TRACE && i < ARRAY_SIZE(trace_flags); i++)
        if (fields_get(record->fields, span_of(trace_flags[i]), text))
            buffer_add_text(text, trace_flags[i]);
    group_label_add(&timeline->label, buffer_span(text));
    buffer_clear(text);
    /* A summary comes each second from each node, and names other threads every time. */
    pattern_add_shape(text, span_is(record->type, "trace.summary") ? record->type : record->message);
    group_label_add(&timeline->label, buffer_span(text));
    memory_require_buffer(&timeline->label);
}

static bool has_room(const struct timeline *timeline, struct trait trait)
{
    size_t allowance = trait.is_failure || trait.serial ? 2 : 1;

    return timeline->firsts.count < allowance * MAX_EVENTS &&
           string_table_memory(&timeline->firsts) < allowance * MAX_BYTES;
}

void timeline_add(struct timeline *timeline, const struct record *record, bool is_own)
{
    struct trait trait = trait_of(timeline, record, is_own);
    struct group alone = { record->count, record->time, record->time, { 0 } };

    make_label(timeline, record, trait);
    if (!has_room(timeline, trait) &&
        string_table_find(&timeline->table.labels, buffer_span(&timeline->label)) < 0) {
        timeline->left_out += record->count;
        return;
    }
    uint32_t number = group_table_merge(&timeline->table, buffer_span(&timeline->label), &alone);
    if (record->host.len)
        id_set_add(&timeline->table.groups[number].hosts, memory_intern(&timeline->hosts, record->host));
    if (number < timeline->firsts.count)
        return;
    buffer_clear(&timeline->text);
    buffer_add(&timeline->text, &number, sizeof(number));
    record_encode(&timeline->text, record);
    buffer_add_span(&timeline->text, record->cname);
    memory_require_buffer(&timeline->text);
    memory_intern(&timeline->firsts, buffer_span(&timeline->text));
}

/* The timeline's groups, joined by pattern. */
struct events {
    struct group_table table;
    uint32_t *sources; /* for each, the first of the timeline's groups in it */
};

static void join_patterns(struct timeline *timeline, const struct shapes *shapes, struct events *events)
{
    events->sources = memory_alloc(timeline->table.labels.count, sizeof(*events->sources));
    for (uint32_t i = 0; i < timeline->table.labels.count; i++) {
        struct span old = string_table_get(&timeline->table.labels, i);
        size_t known = events->table.labels.count;
        buffer_clear(&timeline->label);
        group_label_add(&timeline->label, group_label_value(old, LABEL_TRAIT));
        group_label_add(&timeline->label, group_label_value(old, LABEL_DETAIL));
        group_label_add(&timeline->label, shapes_pattern(shapes, group_label_value(old, LABEL_SHAPE)));
        memory_require_buffer(&timeline->label);
        if (group_table_merge(&events->table, buffer_span(&timeline->label), &timeline->table.groups[i]) ==
            known)
            events->sources[known] = i;
    }
}

static struct trait event_trait(const struct events *events, size_t number)
{
    struct trait trait;

    memcpy(&trait, group_label_value(string_table_get(&events->table.labels, number), LABEL_TRAIT).data,
           sizeof(trait));
    return trait;
}

/* Returns the count of events if there is none. */
static size_t find_first_failure(const struct events *events, bool has_completed)
{
    size_t count = events->table.labels.count, first_error = count;

    for (size_t i = 0; i < count; i++) {
        struct trait trait = event_trait(events, i);
        if (trait.is_failure)
            return i;
        if (first_error == count && !has_completed && trait.severity <= LOG_ERR && !trait.serial)
            first_error = i;
    }
    return first_error;
}

static void add_event(struct buffer *out, const struct timeline *timeline, const struct events *events,
                      size_t number, bool is_first_failure)
{
    const struct group *group = &events->table.groups[number];
    struct span rest =
        span_after(string_table_get(&timeline->firsts, events->sources[number]), sizeof(uint32_t));
    struct record record = RECORD_INIT;

    record_decode(&rest, &record);
    record.cname = rest;
    record.count = (uint32_t)MIN(group->count, UINT32_MAX);
    buffer_printf(out, "{\"kind\":\"%s\",", kind_names[event_trait(events, number).kind]);
    record_add_json_members(out, &record);
    if (group->count > 1) {
        group_add_nodes(out, group, &timeline->hosts);
        buffer_add_text(out, ",\"last\":\"");
        timestamp_add(out, group->last);
        buffer_add_text(out, "\",\"pattern\":");
        text_add_json(out, group_label_value(string_table_get(&events->table.labels, number), LABEL_SHAPE));
    }
    buffer_add_text(out, is_first_failure ? ",\"first_failure\":true}" : "}");
}

int timeline_add_json(struct timeline *timeline, bool has_completed, struct buffer *out,
                      struct cms_error *err)
{
    struct shapes shapes = { 0 };
    struct events events = { 0 };

    shapes_add(&shapes, &timeline->table, LABEL_SHAPE);
    if (shapes_cluster(&shapes, err) < 0) {
        shapes_release(&shapes);
        return -1;
    }
    join_patterns(timeline, &shapes, &events);
    size_t count = events.table.labels.count, failure = find_first_failure(&events, has_completed);
    buffer_add_text(out, "\"events\":[");
    for (size_t i = 0; i < count; i++) {
        buffer_add_text(out, i ? "," : "");
        add_event(out, timeline, &events, i, i == failure);
    }
    buffer_add_char(out, ']');
    if (failure < count) {
        buffer_add_text(out, ",\"first_failure\":");
        add_event(out, timeline, &events, failure, true);
    }
    if (timeline->left_out) {
        buffer_add_text(out, ",\"left_out\":");
        buffer_add_number(out, timeline->left_out);
    }
    group_table_release(&events.table);
    free(events.sources);
    shapes_release(&shapes);
    return 0;
}
