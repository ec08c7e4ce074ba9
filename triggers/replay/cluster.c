#include "triggers/replay/cluster.h"

#include "lib/node_row.h"
#include "server/memory.h"
#include "server/report.h"

#include <jansson.h>
#include <sys/param.h>

struct node {
    uint32_t type;
    bool is_invented;
    enum node_state worst; /* of its opinions */
    json_t *opinions;      /* a state for each rule's name */
};

struct cluster {
    struct audience audience;
    enum node_state first_state;
    struct inventory *inventory;
    struct string_table types;
    struct node *nodes;
    size_t count, capacity, out_count;
};

struct cluster *cluster_create(enum node_state state, struct audience audience)
{
    struct cluster *cluster = memory_alloc(1, sizeof(*cluster));

    cluster->audience = audience;
    cluster->first_state = state;
    cluster->inventory = memory_require(inventory_create());
    return cluster;
}

void cluster_destroy(struct cluster *cluster)
{
    for (size_t i = 0; i < cluster->count; i++)
        json_decref(cluster->nodes[i].opinions);
    free(cluster->nodes);
    string_table_release(&cluster->types);
    inventory_destroy(cluster->inventory);
    free(cluster);
}

static void add_node(struct cluster *cluster, const char *type, bool is_invented)
{
    cluster->nodes = memory_grow(cluster->nodes, cluster->count, &cluster->capacity, sizeof(struct node));
    cluster->nodes[cluster->count++] =
        (struct node){ .type = memory_intern(&cluster->types, span_of(type)), .is_invented = is_invented };
}

int cluster_load(struct cluster *cluster, struct cms *cms, struct cms_error *err)
{
    struct cms_stream *stream = cms_nodes(cms, NULL, err);
    int event = CMS_FAILED;

    while (stream && (event = cms_stream_next(stream, -1, err)) > CMS_END) {
        struct cms_row *row = event == CMS_ROW ? cms_stream_row(stream) : NULL;
        if (row && node_row_add_names(cluster->inventory, row, err) >= 0)
            add_node(cluster, cms_row_text(row, "type"), false);
        else
            report("warning: %s", err->text);
    }
    cms_stream_close(stream);
    return event;
}

void cluster_invent(struct cluster *cluster, struct span name, const char *type)
{
    struct node_names names = { .name = name, .nid = -1 };

    if (name.len && inventory_find(cluster->inventory, name) < 0 &&
        inventory_add(cluster->inventory, &names, NULL) >= 0)
        add_node(cluster, type, true);
}

const struct inventory *cluster_inventory(const struct cluster *cluster)
{
    return cluster->inventory;
}

static bool is_out(const struct node *node)
{
    return !node->is_invented && node->worst >= NODE_DRAIN;
}

static struct node_facts get_facts(size_t number, void *context)
{
    const struct cluster *cluster = context;
    const struct node *node = &cluster->nodes[number];

    return (struct node_facts){ .state = MAX(node->worst, cluster->first_state),
                                .type = string_table_get(&cluster->types, node->type).data,
                                .is_out = is_out(node) };
}

static size_t count_out(void *context)
{
    return ((const struct cluster *)context)->out_count;
}

static void change_opinion(struct cluster *cluster, struct node *node, const struct action *action)
{
    const char *name;
    json_t *state;

    if (!node->opinions)
        node->opinions = memory_require(json_object());
    json_object_set_new(node->opinions, action->node.opinion,
                        json_integer(action->kind == ACTION_STATE ? action->node.state : NODE_UNKNOWN));
    cluster->out_count -= is_out(node);
    node->worst = NODE_UNKNOWN;
    json_object_foreach (node->opinions, name, state)
        node->worst = MAX(node->worst, (enum node_state)json_integer_value(state));
    cluster->out_count += is_out(node);
}

static void take_firing(const struct firing *firing, void *context)
{
    struct cluster *cluster = context;

    for (size_t i = 0; i < firing->action_count && firing->node_number >= 0; i++)
        if (firing->actions[i]->kind == ACTION_STATE || firing->actions[i]->kind == ACTION_CLEAR)
            change_opinion(cluster, &cluster->nodes[firing->node_number], firing->actions[i]);
    cluster->audience.fire(firing, cluster->audience.context);
}

static void take_notice(const struct record *record, void *context)
{
    const struct audience *audience = &((const struct cluster *)context)->audience;

    if (audience->notice)
        audience->notice(record, audience->context);
}

struct engine_world cluster_world(struct cluster *cluster)
{
    return (struct engine_world){ get_facts, count_out, take_firing, take_notice, cluster };
}
