/* mutes.c - rules and nodes that an operator has silenced for a while. */
#include "triggers/engine/internal.h"

#include <errno.h>

void mutes_set_node(struct mutes *mutes, struct span node, int64_t until)
{
    mutes->node_until = memory_grow(mutes->node_until, mutes->nodes.count, &mutes->capacity, sizeof(until));
    mutes->node_until[memory_intern(&mutes->nodes, node)] = until;
}

void mutes_release(struct mutes *mutes)
{
    string_table_release(&mutes->nodes);
    free(mutes->node_until);
    *mutes = (struct mutes){ 0 };
}

static bool is_muted(const struct watch *watch, struct span node)
{
    int number = string_table_find(&watch->mutes.nodes, node);

    return number >= 0 && watch->engine->clock < watch->mutes.node_until[number];
}

/* One muted node among many does not hide the trouble of the others, unless it is the one to be changed. */
bool mutes_cover(const struct watch *watch, const struct alert *alert)
{
    if (watch->mutes.until && watch->engine->clock < watch->mutes.until)
        return true;
    if (!watch->mutes.nodes.count || !is_muted(watch, alert_last(alert)->node))
        return false;
    if (watch->rule->changes_node)
        return true;

    struct nodeset *nodes = alert_nodes(alert);
    size_t muted = 0, count = nodeset_count(nodes);
    while (muted < count && is_muted(watch, nodeset_name(nodes, muted)))
        muted++;
    nodeset_destroy(nodes);
    return muted == count;
}

static int mute_nodes(struct watch *watch, const char *expression, int64_t until, struct cms_error *err)
{
    const struct inventory *inventory = watch->engine->inventory;
    struct nodeset *known = memory_require(nodeset_create()), *others = memory_require(nodeset_create());
    int status = inventory ? inventory_expand(inventory, expression, known, others, err)
                           : nodeset_add(others, expression, err);

    for (size_t i = 0; status == 0 && i < nodeset_count(known); i++)
        mutes_set_node(&watch->mutes, nodeset_name(known, i), until);
    for (size_t i = 0; status == 0 && i < nodeset_count(others); i++)
        mutes_set_node(&watch->mutes, nodeset_name(others, i), until);
    nodeset_destroy(known);
    nodeset_destroy(others);
    return status;
}

int engine_mute(struct engine *engine, const char *name, const char *nodes, int64_t until,
                struct cms_error *err)
{
    int index = rules_find(engine->rules, span_of(name));

    if (index < 0)
        return cms_error_set(err, ENOENT, "there is no rule '%s'", name);
    struct watch *watch = &engine->watches[index];

    engine->revision++;
    if (nodes)
        return mute_nodes(watch, nodes, until, err);
    if (!until)
        mutes_release(&watch->mutes);
    watch->mutes.until = until;
    return 0;
}
