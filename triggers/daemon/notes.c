#include "triggers/daemon/notes.h"

#include "common/clock.h"
#include "common/fields.h"
#include "common/text.h"
#include "common/timestamp.h"
#include "server/memory.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    DESCRIPTION_BYTES = 1000
};

static const char *const result_names[] = {
    [ATTEMPT_OK] = "ok",           [ATTEMPT_FAILED] = "failed",
    [ATTEMPT_TIMEOUT] = "timeout", [ATTEMPT_INTERRUPTED] = "interrupted",
    [ATTEMPT_SKIPPED] = "skipped",
};

struct note {
    const char *type, *host;
    int severity;
    struct buffer message, fields;
};

static void add_field(struct note *note, const char *key, struct span value)
{
    if (value.len)
        fields_add(&note->fields, span_of(key), value);
}

static void add_number(struct note *note, const char *key, int64_t number)
{
    char text[24];

    snprintf(text, sizeof(text), "%" PRId64, number);
    add_field(note, key, span_of(text));
}

/* Releases the note. */
static void post(struct outbox *outbox, struct note *note)
{
    struct record record;

    memory_require_buffer(&note->message);
    memory_require_buffer(&note->fields);
    trigger_record_init(&record, clock_now(), note->type, note->severity);
    record.host = span_of(note->host);
    record.fields = buffer_span(&note->fields);
    record.message = buffer_span(&note->message);
    outbox_add(outbox, &record);
    buffer_release(&note->message);
    buffer_release(&note->fields);
}

static void add_outcome(struct note *note, const struct outcome *outcome)
{
    add_field(note, "result", span_of(result_names[outcome->result]));
    if (outcome->exit_code >= 0)
        add_number(note, "exit_code", outcome->exit_code);
    if (outcome->signal)
        add_number(note, "signal", outcome->signal);
    if (outcome->http_status)
        add_number(note, "http_status", outcome->http_status);
    if (outcome->duration)
        add_number(note, "duration_ms", outcome->duration / USEC_PER_MSEC);
    struct span output = buffer_span(buffer_len(&outcome->output) ? &outcome->output : &outcome->cause);
    output.len -= output.len && output.data[output.len - 1] == '\n';
    add_field(note, "output", output);
    buffer_add_text(&note->message, result_names[outcome->result]);
    if (buffer_len(&outcome->cause)) {
        buffer_add_text(&note->message, ": ");
        buffer_add_span(&note->message, buffer_span(&outcome->cause));
    }
}

void note_action(struct outbox *outbox, const json_t *plan, size_t index, int64_t attempt,
                 const struct outcome *outcome, bool will_retry)
{
    const json_t *step = json_array_get(json_object_get(plan, "steps"), index);
    bool is_lost = outcome->result != ATTEMPT_SKIPPED && !will_retry;
    struct note note = { .type = "trigger.action",
                         .host = json_text(plan, "host"),
                         .severity = outcome->result == ATTEMPT_OK ? LOG_INFO
                                     : is_lost                     ? LOG_ERR
                                                                   : LOG_WARNING };

    buffer_printf(&note.message, "%s: ", json_text(plan, "trigger"));
    buffer_add_span(&note.message, text_cut(span_of(json_text(step, "description")), DESCRIPTION_BYTES));
    buffer_add_text(&note.message, ": ");
    buffer_add_span(&note.fields, span_of(json_text(plan, "marks")));
    add_field(&note, "firing", span_of(json_text(plan, "id")));
    if (!note.host)
        add_field(&note, "nodes", span_of(json_text(json_object_get(plan, "environment"), "CMS_NODES")));
    add_field(&note, "action", span_of(json_text(step, "kind")));
    add_number(&note, "step", (int64_t)index + 1);
    if (attempt)
        add_number(&note, "attempt", attempt);
    add_outcome(&note, outcome);
    if (will_retry) {
        add_field(&note, "retry", span_of("true"));
        buffer_add_text(&note.message, "; will try again");
    }
    post(outbox, &note);
}

void note_mute(struct outbox *outbox, const char *rule, const char *nodes, int64_t until, const char *by)
{
    struct note note = { .type = "trigger.muted", .severity = LOG_NOTICE };
    struct buffer stamp = { 0 };

    if (until)
        timestamp_add_seconds(&stamp, until);
    buffer_printf(&note.message, "%s: %s by %s%s%s%s%s", rule, until ? "muted" : "unmuted", by,
                  nodes ? " on " : "", nodes ? nodes : "", until ? " until " : "", buffer_text(&stamp));
    add_field(&note, "trigger", span_of(rule));
    add_field(&note, "nodes", span_of(nodes));
    add_field(&note, "until", buffer_span(&stamp));
    add_field(&note, "by", span_of(by));
    post(outbox, &note);
    buffer_release(&stamp);
}

void note_reload(struct outbox *outbox, size_t rule_count)
{
    struct note note = { .type = "trigger.reloaded", .severity = LOG_INFO };

    buffer_printf(&note.message, "reloaded: %zu %s", rule_count, rule_count == 1 ? "rule" : "rules");
    add_number(&note, "rules", (int64_t)rule_count);
    post(outbox, &note);
}

void note_error(struct outbox *outbox, const char *what, const char *cause)
{
    struct note note = { .type = "trigger.error", .severity = LOG_ERR };

    buffer_printf(&note.message, "%s: %s", what, cause);
    post(outbox, &note);
}
