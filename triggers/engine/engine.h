/* engine.h - decides when rules fire: a function of records and a clock that is passed in, with no I/O.
 *
 * The engine's own clock is the latest time of a record that it was fed or that it was advanced to, and goes
 * back only by engine_rewind(). The same records at the same times give the same firings, however often it is
 * advanced, saved and restored in between.
 * Ownership: it borrows the rules and the inventory. Threads: one at a time. Callbacks run inside
 * engine_feed(), engine_advance() and engine_flush(), and must not call the engine.
 * Errors: it ends the process when memory runs out. */
#ifndef TRIGGERS_ENGINE_ENGINE_H
#define TRIGGERS_ENGINE_ENGINE_H

#include "common/inventory.h"
#include "triggers/engine/firing.h"

#define ENGINE_NEVER INT64_MAX

struct node_facts {
    enum node_state state;
    const char *type; /* may be NULL */
    bool is_out;      /* counted by nodes_out */
};

/* The world as the engine sees it. Nodes are numbered by the inventory. */
struct engine_world {
    struct node_facts (*node)(size_t node, void *context);
    /* How many nodes automation has out. A node counts from the moment that fire got an action for it for
     * which action_takes_node_out(), even if that has not run yet: a storm is faster than any action. */
    size_t (*nodes_out)(void *context);
    /* The firing lasts until the call returns, so expand its templates now. */
    void (*fire)(const struct firing *firing, void *context);
    /* A record to log: trigger.limit, trigger.site_limit, trigger.regex_limit, trigger.key_limit or
     * trigger.stale. Each comes once for a whole storm. */
    void (*notice)(const struct record *record, void *context);
    void *context;
};

enum engine_mode {
    ENGINE_LIVE,    /* a record's time is its arrival; imported ones are ignored */
    ENGINE_REPLAY,  /* its time is its stamp */
    ENGINE_EXAMPLE, /* a replay in which disabled rules run too */
};

struct engine;

struct engine *engine_create(const struct rules *rules, enum engine_mode mode,
                             const struct engine_world *world);
void engine_destroy(struct engine *engine);

/* Call whenever the inventory has changed, before any other call. At first there is none (NULL). */
void engine_use_inventory(struct engine *engine, const struct inventory *inventory);

/* now is the wall clock, and serves only max_age: a backlog is judged at the times at which it arrived. */
void engine_feed(struct engine *engine, const struct record *record, int64_t now);
/* Says that every record up to now has been fed. So do not call it while there is a backlog. */
void engine_advance(struct engine *engine, int64_t now);
/* The same within a backlog, where the wall clock is further on. */
void engine_advance_to(struct engine *engine, int64_t time, int64_t now);
/* Says that no record could arrive for a while, until this time. What waits for a record, or for none to
 * come, starts its whole period again. Call it before the clock passes that time. */
void engine_excuse_outage(struct engine *engine, int64_t until);
int64_t engine_clock(const struct engine *engine);
/* Sets the clock back by step; all that is remembered keeps its age. The next save must be a whole one. */
void engine_rewind(struct engine *engine, int64_t step);
/* Nothing happens before this time without a record; ENGINE_NEVER if nothing waits. */
int64_t engine_next_deadline(const struct engine *engine);
/* At the end of a replay: lets out the firings that are only waiting or being gathered. */
void engine_flush(struct engine *engine);
/* False if feeding the record could do no more than advance the clock. */
bool engine_may_want(struct engine *engine, const struct record *record);
/* The same, but it runs no regex, and so is true more often. */
bool engine_may_concern(struct engine *engine, const struct record *record);

/* Appends all windows, caps, mutes and counters, as bytes of any value. */
void engine_save(struct engine *engine, struct buffer *out);
/* Appends what has changed since this engine's last save of either kind, at a cost that depends on that
 * alone. */
void engine_save_changes(struct engine *engine, struct buffer *out);
/* Into a new engine, whose rules may differ: a reload is a save, a create and a restore. A rule finds its
 * caps, mutes, suppressions and counters by name, and its windows too unless what they count has changed.
 * Then restore the changes that followed, in order.
 * Damaged bytes, or those of another version, fail and leave the engine new. */
int engine_restore(struct engine *engine, struct span saved, struct cms_error *err);
/* Grows whenever engine_save() may give other bytes, the clock aside. */
uint64_t engine_revision(const struct engine *engine);

/* nodes is a node set, or NULL for the whole rule. An until of 0 ends the mute; with NULL, all of the rule's.
 * Fails with ENOENT for an unknown rule. */
int engine_mute(struct engine *engine, const char *name, const char *nodes, int64_t until,
                struct cms_error *err);

enum rule_counter {
    COUNT_MATCHED,
    COUNT_FIRED,
    COUNT_UNTRUSTED, /* matches that were ignored */
    COUNT_SUPPRESSED,
    COUNT_INHIBITED,
    COUNT_MUTED,
    COUNT_LIMITED,
    COUNT_SITE_LIMITED,
    COUNT_STALE,
    COUNT_TOO_DEEP,
    COUNT_REGEX_CUT,
    COUNT_KEYS_DROPPED,
    RULE_COUNTERS
};

/* "matched", "fired"...: fit for a JSON key. */
const char *rule_counter_name(enum rule_counter counter);

/* Times are 0 where there is none. */
struct rule_status {
    uint64_t counters[RULE_COUNTERS];
    int64_t last_fired;
    size_t keys;
    int64_t limit_used;        /* firings in the limit's window */
    int64_t muted_until;       /* the whole rule */
    int64_t nodes_muted_until; /* the last of muted_nodes */
};

/* Of the rule with this index. Appends the folded set of muted nodes to muted_nodes. */
struct rule_status engine_status(const struct engine *engine, size_t rule, int64_t now,
                                 struct buffer *muted_nodes);

#endif
