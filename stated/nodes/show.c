#include "stated/nodes/show.h"

#include "common/take.h"
#include "common/text.h"
#include "common/timestamp.h"
#include "server/memory.h"

struct node_group {
    struct opinion common; /* what its nodes share, and the earliest time */
    const struct node **nodes;
    size_t count, capacity;
};

static void add_key(struct buffer *out, const char *key)
{
    buffer_add_text(out, ",\"");
    buffer_add_text(out, key);
    buffer_add_text(out, "\":");
}

static void add_text(struct buffer *out, const char *key, const char *text)
{
    if (!*text)
        return;
    add_key(out, key);
    text_add_json(out, span_of(text));
}

static void add_time(struct buffer *out, int64_t time)
{
    buffer_add_char(out, '"');
    timestamp_add(out, time);
    buffer_add_char(out, '"');
}

/* From "state" on, without a comma before it. */
static void add_opinion(struct buffer *out, const struct opinion *opinion)
{
    buffer_add_text(out, "\"state\":");
    text_add_json(out, span_of(node_state_name(opinion ? opinion->state : NODE_UNKNOWN)));
    if (!opinion || opinion->state == NODE_UNKNOWN)
        return;
    add_text(out, "reason", opinion->reason);
    add_key(out, "since");
    add_time(out, opinion->since);
    add_text(out, "set_by", opinion->set_by);
    add_text(out, "source", opinion->source);
}

static void add_aliases(struct buffer *out, struct span rest)
{
    add_key(out, "aliases");
    buffer_add_char(out, '[');
    while (rest.len) {
        text_add_json(out, take_until(&rest, ','));
        if (take_char(&rest, ',') && rest.len)
            buffer_add_char(out, ',');
    }
    buffer_add_char(out, ']');
}

static void add_opinions(struct buffer *out, const struct node *node)
{
    const char *opening = "{";

    add_key(out, "opinions");
    buffer_add_char(out, '[');
    for (size_t i = 0; i < node->opinion_count; i++) {
        if (node->opinions[i].state == NODE_UNKNOWN)
            continue;
        buffer_add_text(out, opening);
        add_opinion(out, &node->opinions[i]);
        buffer_add_char(out, '}');
        opening = ",{";
    }
    buffer_add_char(out, ']');
}

void show_node(struct buffer *out, const struct node *node)
{
    const char *const *texts = node->facts.texts;

    buffer_add_text(out, "{\"name\":");
    text_add_json(out, span_of(texts[NODE_NAME]));
    add_text(out, "cname", texts[NODE_CNAME]);
    if (node->facts.nid >= 0) {
        add_key(out, "nid");
        buffer_add_number(out, (uint64_t)node->facts.nid);
    }
    add_text(out, "type", texts[NODE_TYPE]);
    add_aliases(out, span_of(texts[NODE_ALIASES]));
    add_text(out, "cabinet", texts[NODE_CABINET]);
    add_text(out, "chassis", texts[NODE_CHASSIS]);
    add_text(out, "slot", texts[NODE_SLOT]);
    buffer_add_char(out, ',');
    add_opinion(out, node->worst);
    add_opinions(out, node);
    add_key(out, "attrs");
    buffer_add_text(out, *texts[NODE_ATTRS] ? texts[NODE_ATTRS] : "{}");
}

void show_history_row(struct buffer *out, const struct history_row *row)
{
    buffer_add_text(out, "{\"time\":");
    add_time(out, row->time);
    add_key(out, "change");
    buffer_add_number(out, (uint64_t)history_change_of(row->id));
    add_text(out, "name", row->name);
    add_text(out, "kind", row->kind);
    add_text(out, "source", row->source);
    add_text(out, "opinion", row->opinion);
    add_text(out, "state", row->state);
    add_text(out, "previous", row->previous);
    add_text(out, "reason", row->reason);
    add_text(out, "set_by", row->set_by);
    add_text(out, "note", row->note);
    add_text(out, "evidence", row->evidence);
    if (row->past)
        buffer_add_text(out, ",\"past\":true");
}

void show_nodeset(struct buffer *out, const struct nodeset *names)
{
    struct buffer folded = { 0 };

    nodeset_fold(names, &folded);
    memory_require_buffer(&folded);
    buffer_printf(out, "\"count\":%zu,\"nodes\":", nodeset_count(names));
    text_add_json(out, buffer_span(&folded));
    buffer_release(&folded);
}

static struct node_group *find_group(struct node_groups *groups, const struct opinion *opinion)
{
    struct buffer key = { 0 };

    buffer_add_char(&key, (char)opinion->state);
    buffer_add_text(&key, opinion->reason);
    size_t index = memory_intern(&groups->keys, buffer_span(&key));
    buffer_release(&key);
    if (index == groups->count) {
        groups->items = memory_grow(groups->items, groups->count, &groups->capacity, sizeof(*groups->items));
        groups->items[groups->count++] = (struct node_group){ .common = *opinion };
    }
    return &groups->items[index];
}

void node_groups_add(struct node_groups *groups, const struct node *node)
{
    const struct opinion *opinion = node->worst ? node->worst : &opinion_none;
    struct node_group *group = find_group(groups, opinion);

    if (strcmp(group->common.source, opinion->source) != 0)
        group->common.source = "";
    if (strcmp(group->common.set_by, opinion->set_by) != 0)
        group->common.set_by = "";
    if (opinion->since < group->common.since)
        group->common.since = opinion->since;
    group->nodes = memory_grow(group->nodes, group->count, &group->capacity, sizeof(struct node *));
    group->nodes[group->count++] = node;
}

static int compare_groups(const void *first, const void *second)
{
    const struct node_group *a = first, *b = second;

    if (a->common.state != b->common.state)
        return a->common.state > b->common.state ? -1 : 1;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return strcmp(a->common.reason, b->common.reason);
}

void node_groups_sort(struct node_groups *groups)
{
    if (groups->count)
        qsort(groups->items, groups->count, sizeof(*groups->items), compare_groups);
}

void node_groups_show(struct buffer *out, const struct node_groups *groups, size_t index)
{
    const struct node_group *group = &groups->items[index];
    struct nodeset *names = memory_require(nodeset_create());

    for (size_t i = 0; i < group->count; i++)
        if (nodeset_add_name(names, span_of(group->nodes[i]->facts.texts[NODE_NAME])) < 0)
            memory_require(NULL);
    buffer_add_char(out, '{');
    add_opinion(out, &group->common);
    buffer_add_char(out, ',');
    show_nodeset(out, names);
    nodeset_destroy(names);
}

void node_groups_release(struct node_groups *groups)
{
    for (size_t i = 0; i < groups->count; i++)
        free(groups->items[i].nodes);
    free(groups->items);
    string_table_release(&groups->keys);
}
