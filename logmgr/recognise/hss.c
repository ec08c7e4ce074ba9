/* hss.c - events of Cray's Hardware Supervisory System, as xtconsumer prints them:
 * STAMP|STAMP|0x40008063 - ec_node_failed|src=:1:s0|::c4-2c0s2n0 ::c4-2c0s2n2 */
#include "common/take.h"
#include "logmgr/recognise/daemons.h"
#include "logmgr/recognise/shape.h"
#include "server/memory.h"

struct hss_event {
    const char *name, *state, *reason;
    bool failure;
};

static const struct hss_event known_events[] = {
    { "ec_node_failed", "down", "node failed", true },
    { "ec_node_unavailable", "down", "node unavailable", true },
    { "ec_node_halt", "down", "node halted", true },
    { "ec_node_halt_rsp", "down", "node halted", true },
    { "ec_heartbeat_stop", "suspect", "heartbeat stopped", true },
    { "ec_node_available", "up", NULL, false },
};
static const struct hss_event unknown_event;

bool is_cray_node(struct span word)
{
    for (const char *mark = "c-csn"; *mark; mark++)
        if (!take_char(&word, *mark) || !take_while(&word, ascii_is_digit).len)
            return false;
    return !word.len;
}

static const struct hss_event *find_event(struct span name)
{
    for (size_t i = 0; i < ARRAY_SIZE(known_events); i++)
        if (span_is(name, known_events[i].name))
            return &known_events[i];
    return span_starts_with(name, "ec_node_") ? &unknown_event : NULL;
}

static bool is_stamp_char(char c)
{
    return ascii_is_digit(c) || ascii_is_one_of(c, "-: .+TZ");
}

/* Blades and cabinets have events too, and are left out. */
static struct nodeset *read_nodes(struct span list)
{
    struct nodeset *nodes = memory_require(nodeset_create());

    while (list.len) {
        struct span word = take_until(&list, ' ');
        const char *colon = word.len ? memrchr(word.data, ':', word.len) : NULL;
        if (colon)
            word = span_after(word, (size_t)(colon - word.data) + 1);
        if (is_cray_node(word) && nodeset_add_name(nodes, word) < 0)
            memory_require(NULL);
        take_spaces(&list);
    }
    return nodes;
}

bool recognise_hss(struct finding *finding)
{
    struct span rest = finding->record->message;
    struct shape_values found;

    for (struct span at = rest; take_while(&at, is_stamp_char), take_char(&at, '|');)
        rest = at;
    if (!shape_take(&rest, "0x{} - {event}|{*}|", &found))
        return false;
    const struct hss_event *known = find_event(found.values[0]);
    if (!known)
        return false;
    struct nodeset *nodes = read_nodes(take_until(&rest, '|'));
    if (!nodeset_count(nodes)) {
        nodeset_destroy(nodes);
        return false;
    }
    finding_begin(finding, "node.hardware", NULL);
    finding_add_nodes(finding, nodes);
    finding_add_text(finding, "state", known->state);
    finding_add_text(finding, "reason", known->reason);
    finding_add(finding, "event", found.values[0]);
    finding_add_text(finding, "failure", known->failure ? "true" : NULL);
    return true;
}
