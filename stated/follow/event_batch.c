#include "stated/follow/event_batch.h"

#include "common/record_json.h"
#include "server/json_member.h"
#include "server/memory.h"
#include "server/report.h"
#include "stated/follow/node_events.h"
#include "stated/jobs/jobs.h"

#include <errno.h>

/* Manual changes wait while a batch is applied, so it stays short. */
enum {
    MAX_EVENTS = 5000,
    MAX_BYTES = 8 << 20,
    MAX_NODES = 100000
};

struct cms_query *event_batch_query(void)
{
    static const char *const params[][2] = {
        { "trusted", "1" },           { "type", "job.*" },         { "type", "reservation.*" },
        { "type", "node.scheduler" }, { "type", "node.hardware" }, { "limit", "0" },
    };
    struct cms_query *query = memory_require(cms_query_create(NULL));

    for (size_t i = 0; i < ARRAY_SIZE(params); i++)
        if (cms_query_add(query, params[i][0], params[i][1], NULL) < 0)
            memory_require(NULL);
    return query;
}

static void report_bad(struct event_batch *batch, const json_t *event, const char *cause)
{
    const char *type = json_text(event, "type"), *time = json_text(event, "time");

    batch->bad++;
    report_limited("the %s event of %s is not fully applied: %s", type ? type : "unreadable",
                   time ? time : "an unknown time", cause);
}

static int add_fact(struct event_batch *batch, const json_t *event, struct cms_error *err)
{
    struct record record = RECORD_INIT;
    struct record_scratch scratch = { 0 };
    int result = record_from_json(&record, event, &scratch, err);

    record.imported = json_is_true(json_object_get(event, "imported"));
    if (result == 0)
        result = facts_add_record(&batch->facts, &record, err);
    if (result >= 0) {
        const struct booking *says = &batch->facts.items[batch->facts.count - 1].says;
        batch->nodes += says->texts[BOOKING_NODES] ? strtoul(says->texts[BOOKING_NODE_COUNT], NULL, 10) : 0;
    }
    record_scratch_release(&scratch);
    return result;
}

void event_batch_add(struct event_batch *batch, struct span line)
{
    json_t *event = json_loadb(line.data, line.len, JSON_ALLOW_NUL, NULL);
    struct cms_error err = { "it is not JSON" };

    batch->count++;
    batch->bytes += line.len;
    if (span_starts_with(span_of(json_text(event, "type")), "node.")) {
        if (!batch->node_events)
            batch->node_events = memory_require(json_array());
        node_events_carry_reason(event, batch->last_node_event);
        json_array_append(batch->node_events, event);
        json_decref(batch->last_node_event);
        batch->last_node_event = json_incref(event);
    } else if (!event || add_fact(batch, event, &err) != 0) {
        report_bad(batch, event, err.text);
    }
    json_decref(batch->last_event);
    batch->last_event = event;
}

bool event_batch_is_full(const struct event_batch *batch)
{
    return batch->count >= MAX_EVENTS || batch->bytes >= MAX_BYTES || batch->nodes >= MAX_NODES;
}

int event_batch_apply(struct event_batch *batch, struct change *change, struct cms_error *err)
{
    json_t *given = memory_require(json_object());
    int result = 0;

    for (size_t i = 0; result == 0 && i < json_array_size(batch->node_events);) {
        const json_t *event = json_array_get(batch->node_events, i);
        if (node_events_apply(event, change, given, err) == 0) {
            i++;
        } else if (errno == EINVAL) {
            report_bad(batch, event, err->text);
            json_array_remove(batch->node_events, i);
        } else {
            result = -1;
        }
    }
    json_decref(given);
    return result < 0 ? -1 : jobs_take_facts(change, &batch->facts, err);
}

void event_batch_reject(struct event_batch *batch, const char *cause)
{
    facts_release(&batch->facts);
    json_array_clear(batch->node_events);
    batch->bad = 0; /* a part of it may have been counted */
    report_bad(batch, batch->last_event, cause);
}

void event_batch_clear(struct event_batch *batch)
{
    facts_release(&batch->facts);
    json_decref(batch->last_event);
    json_decref(batch->node_events);
    *batch = (struct event_batch){ .last_node_event = batch->last_node_event };
}

void event_batch_release(struct event_batch *batch)
{
    event_batch_clear(batch);
    json_decref(batch->last_node_event);
    batch->last_node_event = NULL;
}
