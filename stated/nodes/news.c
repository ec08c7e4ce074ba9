#include "stated/nodes/news.h"

#include "common/fields.h"
#include "common/record_json.h"
#include "server/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <syslog.h>

static const uint8_t severities[NODE_STATES] = {
    [NODE_UNKNOWN] = LOG_NOTICE, [NODE_UP] = LOG_NOTICE, [NODE_SUSPECT] = LOG_WARNING,
    [NODE_DRAIN] = LOG_WARNING,  [NODE_DOWN] = LOG_ERR,  [NODE_MAINT] = LOG_NOTICE,
};

static bool is_note(const struct history_row *row)
{
    return strcmp(row->kind, "note") == 0;
}

static bool is_reboot(const struct history_row *row)
{
    return strcmp(row->kind, "reboot") == 0;
}

/* "n1 is now drain (was up), set by root: bad DIMM"; "n1 stays down; scheduler says up" */
static void add_message(struct buffer *out, const struct history_row *row)
{
    const char *who = strcmp(row->source, SOURCE_ADMIN) == 0 && *row->set_by ? row->set_by : row->source;

    if (is_note(row)) {
        buffer_printf(out, "note on %s by %s: %s", row->name, row->set_by, row->note);
        return;
    }
    if (is_reboot(row)) {
        buffer_printf(out, "%s has rebooted", row->name);
        return;
    }
    if (strcmp(row->state, row->previous) != 0)
        buffer_printf(out, "%s is now %s (was %s)", row->name, row->state, row->previous);
    else
        buffer_printf(out, "%s stays %s", row->name, row->state);
    if (!*row->opinion)
        buffer_printf(out, "; %s cleared the opinion of %s", row->set_by, row->source);
    else if (strcmp(row->opinion, row->state) == 0)
        buffer_printf(out, ", set by %s", who);
    else
        buffer_printf(out, "; %s says %s", who, row->opinion);
    if (*row->reason)
        buffer_printf(out, ": %s", row->reason);
}

static void add_fields(struct buffer *out, const struct history_row *row)
{
    char change[24];
    const char *const fields[][2] = {
        { "state", is_note(row) ? "" : row->state },
        { "previous", is_note(row) || is_reboot(row) ? "" : row->previous },
        { "opinion", row->opinion },
        { "opinion_source", row->source },
        { "reason", row->reason },
        { "set_by", row->set_by },
        { "change", change },
    };

    snprintf(change, sizeof(change), "%" PRId64, history_change_of(row->id));
    for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
        if (*fields[i][1])
            fields_add(out, span_of(fields[i][0]), span_of(fields[i][1]));
}

/* Good news for a node that stays down is no error. */
static unsigned severity_of(const struct history_row *row)
{
    int state = node_state_parse(span_of(row->opinion), NULL);

    return severities[state < 0 ? NODE_UNKNOWN : state];
}

void news_add_record(struct buffer *out, const struct history_row *row)
{
    struct buffer message = { 0 }, fields = { 0 };
    struct record record = RECORD_INIT;

    add_message(&message, row);
    add_fields(&fields, row);
    memory_require_buffer(&message);
    memory_require_buffer(&fields);
    record.time = record.received = row->time;
    record.priority = (uint8_t)(LOG_DAEMON | severity_of(row));
    record.source = SOURCE_STATE;
    record.host = span_of(row->name);
    record.program = span_of("cms-stated");
    record.type = span_of(is_note(row) ? "node.note" : is_reboot(row) ? "node.reboot" : "node.state");
    record.fields = buffer_span(&fields);
    record.message = buffer_span(&message);
    record_add_json_line(out, &record);
    buffer_release(&message);
    buffer_release(&fields);
}
