#include "logmgr/recognise/finding.h"

#include "common/clock.h"
#include "common/fields.h"
#include "common/take.h"
#include "common/timestamp.h"
#include "server/memory.h"

void finding_begin(struct finding *finding, const char *type, const char *scheduler)
{
    struct record *record = finding->record;
    struct buffer *object = &finding->scratch->parts[PART_FIELDS];

    finding->had_fields = record->fields.len;
    if (!finding->had_fields || record->fields.data != buffer_data(object)) {
        buffer_clear(object);
        buffer_add_span(object, record->fields);
    }
    record->type = span_of(type);
    if (scheduler)
        finding_add_text(finding, "scheduler", scheduler);
}

static bool has_key(struct span object, struct span key)
{
    struct span encoded_key, encoded_value;

    while (fields_next(&object, &encoded_key, &encoded_value))
        if (span_equal(encoded_key, key))
            return true;
    return false;
}

void finding_add_field(struct finding *finding, struct span key, struct span value)
{
    struct buffer *object = &finding->scratch->parts[PART_FIELDS];

    value = span_trim(value);
    if (!value.len || (finding->had_fields && has_key(buffer_span(object), key)))
        return;
    fields_add(object, key, value);
    memory_require_buffer(object);
    finding->record->fields = buffer_span(object);
}

void finding_add(struct finding *finding, const char *key, struct span value)
{
    finding_add_field(finding, span_of(key), value);
}

void finding_add_text(struct finding *finding, const char *key, const char *value)
{
    finding_add(finding, key, span_of(value));
}

void finding_add_time(struct finding *finding, const char *key, int64_t time)
{
    struct buffer text = { 0 };

    if (time == RECORD_NO_TIME)
        return;
    timestamp_add_seconds(&text, time);
    finding_add(finding, key, buffer_span(&text));
    buffer_release(&text);
}

void finding_add_nodes(struct finding *finding, struct nodeset *nodes)
{
    struct buffer folded = { 0 };

    nodeset_fold(nodes, &folded);
    memory_require_buffer(&folded);
    finding_add(finding, "nodes", buffer_span(&folded));
    buffer_release(&folded);
    nodeset_destroy(nodes);
}

void finding_add_exit(struct finding *finding, struct span code_and_signal)
{
    struct span code = take_while(&code_and_signal, ascii_is_digit);

    finding_add(finding, "exit_code", code);
    if (take_char(&code_and_signal, ':') && !span_is(code_and_signal, "0") &&
        span_consists_of(code_and_signal, ascii_is_digit))
        finding_add(finding, "signal", code_and_signal);
}

void finding_add_list(struct finding *finding, const char *key, struct span list)
{
    if (!span_is(list, "(null)") && !span_is(list, "None assigned") && !span_is(list, "None"))
        finding_add(finding, key, list);
}

int64_t finding_read_time(const struct finding *finding, struct span text)
{
    struct timestamp_parts parts;
    int64_t time = 0;
    bool valid = timestamp_take_rfc3339(&text, &parts)
                     ? timestamp_from_parts(&parts, finding->zone, finding->near, &time)
                     : timestamp_take_seconds(&text, &time);

    return valid && !text.len && time > USEC_PER_DAY ? time : RECORD_NO_TIME;
}

int64_t finding_read_duration(struct span text)
{
    int64_t days = 0, seconds = 0;
    int number, parts = 0;

    do {
        if (!take_number(&text, 1, 6, &number))
            return -1;
        if (!parts && take_char(&text, '-')) {
            days = number;
            if (!take_number(&text, 1, 2, &number))
                return -1;
        }
        seconds = seconds * 60 + number;
    } while (++parts < 3 && take_char(&text, ':'));
    return text.len || parts < 2 ? -1 : days * USEC_PER_DAY + seconds * USEC_PER_SEC;
}

bool finding_is_for_state(struct span type)
{
    return span_starts_with(type, "job.") || span_starts_with(type, "reservation.") ||
           span_starts_with(type, "node.");
}
