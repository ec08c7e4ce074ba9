#include "triggers/engine/alert.h"

#include "server/memory.h"

#include <sys/param.h>

enum {
    MAX_NODES = 250000, /* more are a flood of forged names */
    NODE_BYTES = 64,
};

struct alert *alert_create(struct span key, int64_t time)
{
    struct alert *alert = memory_alloc(1, sizeof(*alert) + key.len);

    alert->time = time;
    alert->trusted = true;
    alert->key = span_make(key.len ? memcpy(alert + 1, key.data, key.len) : NULL, key.len);
    return alert;
}

void alert_destroy(struct alert *alert)
{
    if (!alert)
        return;
    for (size_t i = 0; i < alert->evidence_count; i++)
        free(alert->evidence[i]);
    string_table_release(&alert->nodes);
    free(alert);
}

static void add_node(struct alert *alert, struct span node)
{
    if (node.len && alert->nodes.count < MAX_NODES)
        memory_intern(&alert->nodes, node);
}

void alert_count(struct alert *alert, struct span node, unsigned depth, bool trusted)
{
    add_node(alert, node);
    alert->count++;
    alert->depth = MAX(alert->depth, depth);
    alert->trusted &= trusted;
}

static void add_evidence(struct alert *alert, struct sighting *sighting)
{
    if (alert->evidence_count == FIRING_MAX_EVIDENCE) {
        add_node(alert, alert->evidence[0]->node);
        free(alert->evidence[0]);
        memmove(alert->evidence, alert->evidence + 1, --alert->evidence_count * sizeof(struct sighting *));
    }
    alert->evidence[alert->evidence_count++] = sighting;
}

void alert_add(struct alert *alert, struct sighting *sighting)
{
    alert_count(alert, span_of(NULL), sighting->depth, sighting->record.trusted);
    add_evidence(alert, sighting);
}

void alert_merge(struct alert *alert, struct alert *other)
{
    alert->count += other->count;
    alert->depth = MAX(alert->depth, other->depth);
    alert->trusted &= other->trusted;
    if (!span_equal(alert->key, other->key))
        alert->key.len = 0;
    for (size_t i = 0; i < other->nodes.count; i++)
        add_node(alert, string_table_get(&other->nodes, i));
    for (size_t i = 0; i < other->evidence_count; i++)
        add_evidence(alert, other->evidence[i]);
    other->evidence_count = 0;
    alert_destroy(other);
}

static void add_name(struct nodeset *set, struct span name)
{
    if (name.len && nodeset_add_name(set, name) < 0)
        memory_require(NULL);
}

struct nodeset *alert_nodes(const struct alert *alert)
{
    struct nodeset *set = memory_require(nodeset_create());

    for (size_t i = 0; i < alert->nodes.count; i++)
        add_name(set, string_table_get(&alert->nodes, i));
    for (size_t i = 0; i < alert->evidence_count; i++)
        add_name(set, alert->evidence[i]->node);
    return set;
}

size_t alert_size(const struct alert *alert)
{
    size_t size = sizeof(*alert) + alert->key.len + alert->nodes.count * NODE_BYTES;

    for (size_t i = 0; i < alert->evidence_count; i++)
        size += sighting_size(alert->evidence[i]);
    return size;
}
