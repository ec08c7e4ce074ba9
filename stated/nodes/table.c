#include "stated/nodes/table.h"

#include "server/memory.h"
#include "server/report.h"
#include "stated/nodes/draft.h"

#include <errno.h>

struct loading {
    struct node_table *table;
    struct cms_error damage;
};

static int compare_names(const void *a, const void *b, void *context)
{
    struct node *const *nodes = ((const struct node_table *)context)->nodes;

    return strverscmp(nodes[*(const uint32_t *)a]->facts.texts[NODE_NAME],
                      nodes[*(const uint32_t *)b]->facts.texts[NODE_NAME]);
}

static void sort_by_name(const struct node_table *table, uint32_t *numbers, size_t count)
{
    qsort_r(numbers, count, sizeof(*numbers), compare_names, (void *)table);
}

struct node_numbers node_table_numbers(const struct node_table *table, const struct nodeset *names)
{
    struct node_numbers numbers = { .count = names ? nodeset_count(names) : table->count };

    numbers.items = memory_alloc(numbers.count + 1, sizeof(*numbers.items));
    for (size_t i = 0; i < numbers.count; i++)
        numbers.items[i] =
            names ? (uint32_t)inventory_find(table->inventory, nodeset_name(names, i)) : table->by_name[i];
    if (names)
        sort_by_name(table, numbers.items, numbers.count);
    return numbers;
}

/* Takes over the reference. False unless the node is a known one or the next. */
static bool put(struct node_table *table, struct node *node)
{
    if (!node || node->facts.number > table->count) {
        node_drop(node);
        return false;
    }
    if (node->facts.number == table->count) {
        table->nodes = memory_grow(table->nodes, table->count, &table->capacity, sizeof(struct node *));
        table->nodes[table->count++] = NULL;
    }
    struct node *old = table->nodes[node->facts.number];
    table->names_changed |= !old || node_facts_differ_in_names(&old->facts, &node->facts);
    if (old)
        table->state_counts[node_state(old)]--;
    table->state_counts[node_state(node)]++;
    table->nodes[node->facts.number] = node;
    node_drop(old);
    return true;
}

static int index_names(struct node_table *table, struct cms_error *err)
{
    inventory_destroy(table->inventory);
    table->inventory = memory_require(inventory_create());
    table->by_name = memory_resize(table->by_name, table->count + 1, sizeof(*table->by_name));
    table->names_changed = false;
    for (size_t i = 0; i < table->count; i++)
        table->by_name[i] = (uint32_t)i;
    sort_by_name(table, table->by_name, table->count);
    for (size_t i = 0; i < table->count; i++) {
        struct node_names names = node_facts_names(&table->nodes[i]->facts);
        if (inventory_add(table->inventory, &names, err) < 0)
            return cms_error_set(err, EIO, "the table node is damaged at id %zu: %s", i + 1, err->text);
    }
    return 0;
}

static void destroy(void *memory)
{
    struct node_table *table = memory;

    for (size_t i = 0; i < table->count; i++)
        node_drop(table->nodes[i]);
    inventory_destroy(table->inventory);
    free(table->by_name);
    free(table->nodes);
    free(table);
}

static void take_row(const struct span *columns, void *context)
{
    struct loading *loading = context;

    if (!*loading->damage.text && !put(loading->table, node_from_columns(columns)))
        cms_error_set(&loading->damage, 0, "the table node is damaged at id %zu", loading->table->count + 1);
}

static void *load(struct database_connection *connection, struct cms_error *err)
{
    struct loading loading = { .table = memory_alloc(1, sizeof(struct node_table)) };
    int64_t rows = database_query(connection, "SELECT " NODE_COLUMNS " FROM node ORDER BY id", NULL, 0,
                                  take_row, &loading, err);

    if (rows >= 0 && (*loading.damage.text || index_names(loading.table, &loading.damage) < 0))
        rows = cms_error_set(err, EIO, "%s", loading.damage.text);
    if (rows >= 0)
        return loading.table;
    destroy(loading.table);
    return NULL;
}

/* A restart loads the tables, which is safer than answering from a memory that differs from them. */
static void give_up(const char *cause)
{
    report("cannot apply the change log: %s", cause);
    abort();
}

static void apply(void *memory, struct span entry)
{
    while (entry.len)
        if (!put(memory, node_take_encoded(&entry)))
            give_up("an entry for nodes is damaged");
}

static void settle(void *memory)
{
    struct node_table *table = memory;
    struct cms_error err;

    if (table->names_changed && index_names(table, &err) < 0)
        give_up(err.text);
}

const struct ledger_part nodes_part = {
    .name = "nodes",
    .load = load,
    .destroy = destroy,
    .apply = apply,
    .settle = settle,
    .finish = draft_finish,
    .discard = draft_discard,
};

const struct inventory *nodes_inventory(const void *memory)
{
    return ((const struct node_table *)memory)->inventory;
}

const char *nodes_opinion(const void *memory, size_t node, const char *source, const char **reason)
{
    const struct opinion *opinion = node_opinion(((const struct node_table *)memory)->nodes[node], source);

    if (!opinion || opinion->state == NODE_UNKNOWN)
        return NULL;
    *reason = opinion->reason;
    return node_state_name(opinion->state);
}
