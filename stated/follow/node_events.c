#include "stated/follow/node_events.h"

#include "common/timestamp.h"
#include "server/json_member.h"
#include "server/memory.h"
#include "stated/nodes/nodes.h"
#include "stated/slurm/drain_reason.h"

#include <errno.h>

void node_events_carry_reason(json_t *record, const json_t *previous)
{
    json_t *fields = json_object_get(record, "fields"), *earlier = json_object_get(previous, "fields");

    if (json_text(earlier, "reason") && !json_text(earlier, "state") && !json_text(fields, "reason") &&
        !span_is(span_of(json_text(fields, "state")), "up") &&
        json_equal(json_object_get(fields, "nodes"), json_object_get(earlier, "nodes")))
        json_object_set(fields, "reason", json_object_get(earlier, "reason"));
}

/* What the scheduler is known to think of a node, or NULL. */
static const char *find_state(const struct change *change, const json_t *given, struct span name)
{
    const void *memory = change_memory(change, &nodes_part);
    const char *state = json_text(given, name.data), *reason;
    int node = state ? -1 : inventory_find(nodes_inventory(memory), name);

    return node < 0 ? state : nodes_opinion(memory, (size_t)node, SOURCE_SCHEDULER, &reason);
}

/* Some lines tell only a part: that a node responds again, say, but not whether it is also drained. */
static bool is_meant(const struct node_event *event, const char *only_if, const char *state)
{
    if (!event->state.len)
        return state && strcmp(state, "up") != 0;
    return !only_if || !state || strcmp(state, only_if) == 0;
}

static int apply_from_scheduler(struct node_event *event, const char *only_if, struct change *change,
                                json_t *given, struct cms_error *err)
{
    struct nodeset *named = memory_require(nodeset_create()), *meant = memory_require(nodeset_create());
    struct buffer folded = { 0 };
    const char *old_state = NULL;
    int result = nodeset_add(named, event->nodes, err) < 0 ? cms_error_set(err, EINVAL, "%s", err->text) : 0;

    for (size_t i = 0; i < nodeset_count(named); i++) {
        old_state = find_state(change, given, nodeset_name(named, i));
        if (is_meant(event, only_if, old_state) &&
            !drain_reason_is_echo(change_memory(change, &nodes_part), nodeset_name(named, i), event->reason,
                                  event->time))
            nodeset_add_name(meant, nodeset_name(named, i));
    }
    if (!event->state.len && nodeset_count(named) == 1)
        event->state = span_of(old_state); /* a new reason alone, which Slurm logs for one node at a time */
    nodeset_fold(meant, &folded);
    event->nodes = buffer_text(&folded);
    json_t *state = event->state.len && nodeset_count(meant) ? json_string(event->state.data) : NULL;
    if (state)
        result = nodes_take_event(change, event, err);
    for (size_t i = 0; state && result == 0 && i < nodeset_count(meant); i++)
        json_object_set(given, nodeset_name(meant, i).data, state);
    json_decref(state);
    buffer_release(&folded);
    nodeset_destroy(named);
    nodeset_destroy(meant);
    return result;
}

int node_events_apply(const json_t *record, struct change *change, json_t *given, struct cms_error *err)
{
    const json_t *fields = json_object_get(record, "fields");
    struct node_event event = {
        .nodes = json_text(fields, "nodes"),
        .source = json_text(record, "type") + strlen("node."),
        .state = span_of(json_text(fields, "state")),
        .reason = span_of(json_text(fields, "reason")),
        .set_by = span_of(json_text(fields, "set_by")),
        .evidence = span_of(json_text(record, "message")),
        .imported = json_is_true(json_object_get(record, "imported")),
    };

    if (!event.nodes || !timestamp_parse_rfc3339(span_of(json_text(record, "time")), NULL, &event.time))
        return cms_error_set(err, EINVAL, "it has no nodes, or no time");
    if (event.imported || strcmp(event.source, SOURCE_SCHEDULER) != 0)
        return event.state.len ? nodes_take_event(change, &event, err) : 0;
    /* The scheduler knows which nodes there are, and calls them by the names that people use. */
    event.adds_nodes = true;
    return apply_from_scheduler(&event, json_text(fields, "only_if"), change, given, err);
}
