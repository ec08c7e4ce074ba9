/* firing.h - one firing of a rule: what it rests on, what is to be done, and its record.
 * Ownership: all of it is borrowed from the engine. */
#ifndef TRIGGERS_ENGINE_FIRING_H
#define TRIGGERS_ENGINE_FIRING_H

#include "triggers/language/rules.h"

/* Fields of every record that a firing causes; see firing_mark(). */
#define FIELD_DEPTH "trigger_depth"
#define FIELD_UNTRUSTED "trigger_untrusted"

enum {
    FIRING_MAX_EVIDENCE = 5,
    FIRING_MAX_DEPTH = 3, /* a record of this depth fires nothing */
};

struct firing {
    const struct rule *rule;
    int64_t time;
    struct span key;   /* the values of per, joined by commas */
    struct span node;  /* the inventory's name, with a NUL after it; empty if it has no such node */
    int node_number;   /* or -1. An action that changes a node must then fail. */
    struct span nodes; /* folded: all that took part, in the inventory or not */
    size_t node_count;
    uint64_t count;    /* of the records, or distinct values, that it stands for */
    uint64_t gathered; /* how many firings this notice gathers; 0 if it is none */
    unsigned depth;    /* 1, or one more than that of its deepest record */
    unsigned step;     /* of the escalation, from 1; 0 without one */
    bool is_recovery;
    bool trusted; /* every record was */

    const struct record *evidence[FIRING_MAX_EVIDENCE]; /* oldest first; none for a calendar */
    size_t evidence_count;
    const struct action *const *actions; /* to run, in this order */
    size_t action_count;

    const struct alert *alert; /* the engine's own */
    const struct inventory *inventory;
};

/* Appends the template's text. */
void firing_expand(const struct firing *firing, const struct template *template, struct buffer *out);
/* Appends one line that says what an action does. It leaves out a webhook's path, which is often a secret. */
void firing_describe(const struct firing *firing, const struct action *action, struct buffer *out);
/* Appends the evidence, a printable line for each record. */
void firing_add_evidence(const struct firing *firing, struct buffer *out);

/* Starts a record of the source trigger. It borrows the type. */
void trigger_record_init(struct record *record, int64_t time, const char *type, int severity);
/* The trigger.fired record. It borrows from the firing and from scratch. */
void firing_to_record(const struct firing *firing, struct record *record, struct record_scratch *scratch);
/* The record that a log action writes, marked. */
void firing_log_record(const struct firing *firing, const struct action *action, struct record *record,
                       struct record_scratch *scratch);
/* Sets the fields trigger, FIELD_DEPTH and perhaps FIELD_UNTRUSTED, by which rules cannot loop and a forged
 * line does not become trusted by passing through a rule. Every record that a firing causes needs them. */
void firing_mark(const struct firing *firing, struct record *record, struct record_scratch *scratch);

#endif
