/* draft.h - the nodes as one change leaves them: its edits, over the table in memory. They reach the database
 * when the change finishes. Errors: EINVAL, and those of database.h. */
#ifndef STATED_NODES_DRAFT_H
#define STATED_NODES_DRAFT_H

#include "common/string_table.h"
#include "stated/nodes/history.h"

struct draft {
    struct change *change;
    const struct node_table *table;
    struct edit {
        struct node *node; /* NULL if it is as in the table */
        size_t line;       /* of the file that asked for it, or 0 */
    } * edits;             /* by number */
    size_t count, capacity;
    bool names_changed;

    struct sql_batch history;
    int64_t history_count;

    /* event.c */
    struct inventory *added;        /* the nodes that events added, numbered from the table's count */
    struct string_table event_keys; /* those looked up, alone and with each node that they have reached */
};

/* A wish to set or clear an opinion. */
struct claim {
    struct opinion opinion; /* heard is not needed */
    enum claim_kind kind;
    const char *evidence; /* may be NULL */
    int64_t event_key;
    bool quiet_if_fine; /* it is no news for the log if the node is up, and was up or unknown */
};

struct draft *draft_of(struct change *change);
const struct node *draft_node(const struct draft *draft, size_t number);

/* Adds the node, if its number is the draft's count, or else replaces its facts. Returns whether that is
 * a change, which then enters the history. */
bool draft_set_facts(struct draft *draft, const struct node_facts *facts, const char *set_by);
/* Returns the verdict, or -1. */
int draft_claim(struct draft *draft, size_t number, const struct claim *claim, struct cms_error *err);
void draft_add_note(struct draft *draft, size_t number, const char *note, const char *set_by);
void draft_add_reboot(struct draft *draft, size_t number, const char *set_by);
/* The number of the node of this name, which is added if the inventory lacks it; -1 if it cannot be. */
int draft_admit(struct draft *draft, struct span name, const char *set_by);
/* Puts a patch into its attributes, as node_attrs_merge() does. Returns whether that is a change, or -1. */
int draft_set_attrs(struct draft *draft, const struct node_facts *facts, struct span patch,
                    const char *set_by, struct cms_error *err);

/* The callbacks of nodes_part. */
int draft_finish(struct change *change, void *context, struct cms_error *err);
void draft_discard(void *context);

#endif
