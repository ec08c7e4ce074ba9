/* differences_of_nodes.c - one event for all the nodes that changed in the same way. */
#include "stated/slurm/differences.h"

#include "common/slurm_text.h"
#include "common/string_table.h"
#include "common/take.h"
#include "server/memory.h"
#include "stated/nodes/nodes.h"
#include "stated/slurm/commands.h"
#include "stated/slurm/drain_reason.h"

/* So many names fit in a record even if they do not fold. */
enum {
    BYTES_OF_NAMES = 32 << 10
};

struct group {
    const char *state;
    struct span word, reason, who, when;
    struct nodeset *nodes;
    size_t bytes;
};

struct groups {
    struct string_table keys;
    struct group *items;
    size_t capacity;
};

static void add_event(struct differences *differences, struct group *group)
{
    struct buffer nodes = { 0 };

    nodeset_fold(group->nodes, &nodes);
    json_t *event = differences_add(differences, "node.scheduler", "Slurm has %.300s in state %.*s%s%.*s",
                                    buffer_text(&nodes), (int)group->word.len, group->word.data,
                                    group->reason.len ? ": " : "", (int)group->reason.len,
                                    group->reason.len ? group->reason.data : "");
    difference_set(event, "nodes", buffer_span(&nodes));
    difference_set(event, "state", span_of(group->state));
    difference_set(event, "scheduler_state", group->word);
    difference_set(event, "reason", group->reason);
    difference_set(event, "set_by", group->who);
    if (slurm_read_time(group->when) > 0 && slurm_read_time(group->when) < differences->time)
        json_object_set_new(event, "time", json_integer(slurm_read_time(group->when)));
    buffer_release(&nodes);
    nodeset_destroy(group->nodes);
    group->nodes = NULL;
    group->bytes = 0;
}

static struct group read_node(struct span record)
{
    struct slurm_reason reason = slurm_split_reason(slurm_field(record, "Reason"));
    struct group group = { .word = slurm_field(record, "State"), .reason = reason.text, .who = reason.who };
    bool is_known;

    group.state = slurm_node_state(group.word, &is_known);
    group.when = slurm_reason_dates(group.state) ? reason.when : span_of("");
    if (!is_known && !group.reason.len)
        group.reason = group.word;
    return group;
}

/* Slurm's own opinion of a node that it drains for us is what remains without that flag. */
static void leave_out_drain(struct group *node)
{
    struct buffer word = { 0 };

    for (struct span rest = node->word; rest.len; take_char(&rest, '+')) {
        struct span part = take_until(&rest, '+');
        if (!span_is(part, "DRAIN"))
            buffer_printf(&word, "%.*s+", (int)part.len, part.data);
    }
    node->state = slurm_node_state(buffer_span(&word), NULL);
    node->reason = node->who = node->when = span_of("");
    buffer_release(&word);
}

/* A node that is seen for the first time keeps Slurm's date. Later changes are stamped when they are seen, or
 * they might seem older than the last thing that was heard. */
static bool is_news(const void *memory, struct span name, struct group *group)
{
    int node = inventory_find(nodes_inventory(memory), name);
    const char *reason, *state = node < 0 ? NULL : nodes_opinion(memory, (size_t)node, "scheduler", &reason);

    if (state)
        group->when = span_of("");
    return !state || strcmp(state, group->state) != 0 || !span_is(group->reason, reason);
}

static struct group *find_group(struct groups *groups, const struct group *like)
{
    const struct span parts[] = { like->word, like->reason, like->who, like->when };
    struct buffer key = { 0 };
    size_t count = groups->keys.count;

    for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
        buffer_add_span(&key, parts[i]);
        buffer_add_char(&key, '\n');
    }
    size_t number = memory_intern(&groups->keys, buffer_span(&key));
    buffer_release(&key);
    groups->items = memory_grow(groups->items, count, &groups->capacity, sizeof(*groups->items));
    if (number == count)
        groups->items[number] = *like;
    if (!groups->items[number].nodes)
        groups->items[number].nodes = memory_require(nodeset_create());
    return &groups->items[number];
}

void differences_of_nodes(struct differences *differences, struct span text, const void *nodes_memory)
{
    struct groups groups = { 0 };

    for (struct span record; slurm_take_record(&text, &record);) {
        struct span name = slurm_field(record, "NodeName");
        struct group node = read_node(record);
        if (drain_reason_is_echo(nodes_memory, name, node.reason, differences->time))
            leave_out_drain(&node);
        if (!name.len || !node.word.len || !is_news(nodes_memory, name, &node))
            continue;
        struct group *group = find_group(&groups, &node);
        nodeset_add_name(group->nodes, name);
        group->bytes += name.len + 1;
        if (group->bytes >= BYTES_OF_NAMES)
            add_event(differences, group);
    }
    for (size_t i = 0; groups.items && i < groups.keys.count; i++)
        if (groups.items[i].nodes)
            add_event(differences, &groups.items[i]);
    free(groups.items);
    string_table_release(&groups.keys);
}
