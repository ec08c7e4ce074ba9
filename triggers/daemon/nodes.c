#include "triggers/daemon/nodes.h"

#include "lib/node_row.h"
#include "server/memory.h"
#include "server/report.h"
#include "triggers/actions/action.h"

struct node {
    enum node_state state;
    uint32_t type;
    json_t *out_by; /* the rules that have it out, as keys; NULL if none ever had */
    bool is_out;
};

struct node_list {
    struct inventory *inventory;
    struct string_table types;
    struct node *items;
    size_t count, capacity;
};

struct nodes {
    struct node_list *list;
    int64_t change;
    size_t out_count;
    json_t *holds;    /* how many each name has */
    json_t *releases; /* { name, change } for the holds that wait for the copy */
};

struct node_list *node_list_create(void)
{
    struct node_list *list = memory_alloc(1, sizeof(*list));

    list->inventory = memory_require(inventory_create());
    return list;
}

void node_list_destroy(struct node_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        json_decref(list->items[i].out_by);
    inventory_destroy(list->inventory);
    string_table_release(&list->types);
    free(list->items);
    free(list);
}

static enum node_state state_at(struct cms_row *row, const char *key)
{
    int state = node_state_parse(span_of(cms_row_text(row, key)), NULL);

    return state < 0 ? NODE_UNKNOWN : (enum node_state)state;
}

static void take_opinion(struct node *node, struct cms_row *row, const char *state_key)
{
    bool is_out = state_at(row, state_key) >= NODE_DRAIN;
    const char *source = cms_row_text(row, "source");

    if (!source || !span_starts_with(span_of(source), OPINION_PREFIX))
        return;
    if (!node->out_by)
        node->out_by = memory_require(json_object());
    if (is_out)
        json_object_set_new(node->out_by, source, json_true());
    else
        json_object_del(node->out_by, source);
}

void node_list_add(struct node_list *list, struct cms_row *row)
{
    struct cms_row *opinion;
    struct cms_error err;

    if (node_row_add_names(list->inventory, row, &err) < 0) {
        report_limited("leaving out a node: %s", err.text);
        return;
    }
    list->items = memory_grow(list->items, list->count, &list->capacity, sizeof(*list->items));
    struct node *node = &list->items[list->count++];
    *node = (struct node){ .state = state_at(row, "state"),
                           .type = memory_intern(&list->types, span_of(cms_row_text(row, "type"))) };
    for (size_t i = 0; (opinion = cms_row_item(row, "opinions", i)); i++)
        take_opinion(node, opinion, "state");
}

struct nodes *nodes_create(void)
{
    struct nodes *nodes = memory_alloc(1, sizeof(*nodes));

    nodes->list = node_list_create();
    nodes->holds = memory_require(json_object());
    nodes->releases = memory_require(json_array());
    return nodes;
}

void nodes_destroy(struct nodes *nodes)
{
    node_list_destroy(nodes->list);
    json_decref(nodes->holds);
    json_decref(nodes->releases);
    free(nodes);
}

static void recount(struct nodes *nodes, size_t number)
{
    struct node *node = &nodes->list->items[number];
    const char *name = inventory_names(nodes->list->inventory, number).name.data;

    nodes->out_count -= node->is_out;
    node->is_out = json_object_size(node->out_by) || json_object_get(nodes->holds, name);
    nodes->out_count += node->is_out;
}

struct node_list *nodes_replace(struct nodes *nodes, struct node_list *list)
{
    struct node_list *old = nodes->list;

    nodes->list = list;
    nodes->out_count = 0;
    for (size_t i = 0; i < list->count; i++)
        recount(nodes, i);
    return old;
}

bool nodes_apply(struct nodes *nodes, struct cms_row *row)
{
    int number = inventory_find(nodes->list->inventory, span_of(cms_row_text(row, "name")));

    if (number < 0)
        return false;
    struct node *node = &nodes->list->items[number];
    if (cms_row_text(row, "state"))
        node->state = state_at(row, "state");
    take_opinion(node, row, "opinion");
    recount(nodes, (size_t)number);
    return true;
}

static void add_holds(struct nodes *nodes, const char *name, int more)
{
    int64_t holds = json_whole(nodes->holds, name) + more;
    int number = inventory_find(nodes->list->inventory, span_of(name));

    if (holds > 0)
        json_object_set_new(nodes->holds, name, json_integer(holds));
    else
        json_object_del(nodes->holds, name);
    if (number >= 0)
        recount(nodes, (size_t)number);
}

void nodes_reach(struct nodes *nodes, int64_t change)
{
    nodes->change = change;
    for (size_t i = json_array_size(nodes->releases); i-- > 0;) {
        const json_t *release = json_array_get(nodes->releases, i);
        if (json_whole(release, "change") <= change) {
            add_holds(nodes, json_text(release, "name"), -1);
            json_array_remove(nodes->releases, i);
        }
    }
}

const struct inventory *nodes_inventory(const struct nodes *nodes)
{
    return nodes->list->inventory;
}

struct node_facts nodes_facts(const struct nodes *nodes, size_t number)
{
    const struct node *node = &nodes->list->items[number];
    struct span type = string_table_get(&nodes->list->types, node->type);

    return (struct node_facts){ .state = node->state,
                                .type = type.len ? type.data : NULL,
                                .is_out = node->is_out };
}

size_t nodes_count_out(const struct nodes *nodes)
{
    return nodes->out_count;
}

void nodes_hold(struct nodes *nodes, const char *name)
{
    add_holds(nodes, name, 1);
}

void nodes_release(struct nodes *nodes, const char *name, int64_t change)
{
    if (change <= nodes->change)
        add_holds(nodes, name, -1);
    else
        json_array_append_new(nodes->releases, memory_require(json_pack("{ss sI}", "name", name, "change",
                                                                        (json_int_t)change)));
}
