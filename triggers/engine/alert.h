/* alert.h - a rule's condition, met: what becomes a firing unless it is dropped on the way. */
#ifndef TRIGGERS_ENGINE_ALERT_H
#define TRIGGERS_ENGINE_ALERT_H

#include "triggers/engine/firing.h"
#include "triggers/engine/sighting.h"

struct alert {
    struct alert *prev, *next;
    int64_t time;
    uint64_t count, gathered;
    unsigned depth; /* of its deepest record */
    bool trusted, is_recovery, is_saved;
    struct sighting *evidence[FIRING_MAX_EVIDENCE]; /* the latest; never none once it is raised */
    size_t evidence_count;
    struct string_table nodes; /* of the records that the evidence lacks */
    struct span key;
};

/* Copies the key. */
struct alert *alert_create(struct span key, int64_t time);
void alert_destroy(struct alert *alert);

/* Counts a record of which no more is known than this. */
void alert_count(struct alert *alert, struct span node, unsigned depth, bool trusted);
/* Counts a record, and takes over its sighting. */
void alert_add(struct alert *alert, struct sighting *sighting);
/* Adds all that another alert stands for, and destroys it. */
void alert_merge(struct alert *alert, struct alert *other);

/* A new set. */
struct nodeset *alert_nodes(const struct alert *alert);
size_t alert_size(const struct alert *alert);

static inline const struct sighting *alert_last(const struct alert *alert)
{
    return alert->evidence[alert->evidence_count - 1];
}

#endif
