/* internal.h - the engine's state, and the calls between its parts.
 * A record goes through intake.c to conditions.c, which raises an alert. gate.c drops that or lets it through
 * to dispatch.c, which fires it or gathers it. */
#ifndef TRIGGERS_ENGINE_INTERNAL_H
#define TRIGGERS_ENGINE_INTERNAL_H

#include "common/clock.h"
#include "triggers/engine/engine.h"
#include "triggers/engine/moments.h"
#include "triggers/engine/sieve.h"
#include "triggers/engine/timers.h"
#include "triggers/engine/window.h"

#include <sys/param.h>

/* Before every time, and still safe to add a duration to. */
#define LONG_AGO (INT64_MIN / 2)

enum {
    RULE_MAX_BYTES = 64 << 20
};

/* The first byte of a key's name, before its values. */
enum key_class {
    KEY_OF_PER = 'k',
    KEY_OF_CAUSE =
        'c', /* the values of inhibit.same; last_fired is when an inhibitor last met its condition */
};

struct key {
    struct timer timer; /* first, so that a timer leads to its key; it holds the name */
    struct key *prev, *next;
    UT_hash_handle hh;
    size_t bytes;
    bool was_saved, has_changed; /* those that have changed are the last of by_use */

    struct window window;
    struct sighting *pending; /* the first of a pair, or the last before a silence */
    int64_t deadline;         /* of pending */

    int64_t last_fired, step;
    struct sighting *trouble; /* what it fired on, until it has recovered */
    int64_t calm_since;       /* fewer than recovery.below matches have come after this */
    struct moments recent;    /* those matches */
};

enum notice_kind {
    NOTICE_LIMIT,
    NOTICE_REGEX,
    NOTICE_KEYS,
    NOTICE_STALE,
    NOTICE_SITE,
    NOTICE_KINDS
};

struct mutes {
    int64_t until; /* of the whole rule */
    struct string_table nodes;
    int64_t *node_until;
    size_t capacity;
};

/* A rule at work. */
struct watch {
    struct engine *engine;
    const struct rule *rule;
    bool is_active;
    struct matcher match, follow_up;
    struct watch **inhibited; /* the rules that this one inhibits */
    size_t inhibited_count;

    struct timer timer; /* for the calendar, held and gathered alerts; it has no name */
    bool has_started;
    int64_t next_calendar;
    struct key *keys, *by_use; /* the least recently used first */
    size_t key_bytes;
    struct buffer forgotten; /* the names of saved keys that have gone since, as they are archived */
    uint64_t saved_hash;     /* of its last section */
    struct alert *held;      /* for inhibit.wait, oldest first */
    size_t held_count, held_bytes;
    struct alert *gathering[2]; /* by is_recovery */
    struct moments limit_used;
    struct mutes mutes;
    struct {
        int64_t last, second, in_second;
    } cuts; /* of its regexes */
    int64_t counts_untrusted_from;
    int64_t last_fired, noticed[NOTICE_SITE];
    uint64_t counters[RULE_COUNTERS];
};

struct engine {
    const struct rules *rules;
    enum engine_mode mode;
    struct engine_world world;
    const struct inventory *inventory;

    struct watch *watches; /* as in the files */
    struct watch **ranked; /* the same, but each after those that inhibit it */
    size_t count;
    struct sieve *sieve; /* whose owners are ranks */
    struct timers timers;

    int64_t clock, wall_clock, site_noticed;
    bool has_started; /* every watch */
    uint64_t revision;

    struct filter_scratch *filter_scratch;
    struct regex_scratch *regex_scratch;
    struct buffer captures, node, key_name, cause_name, value;
};

/* watch.c */
/* Forgets all that it has seen and done. */
void watch_reset(struct watch *watch);
/* After any change to its calendar, held or gathered alerts. */
void watch_set_timer(struct watch *watch);
void watch_run_timer(struct watch *watch);
bool watch_allows_type(const struct watch *watch, struct span node);
bool watch_allows_state(const struct watch *watch, struct span node);

/* keys.c. A key lasts until the next key_settle() of its watch. */
struct key *key_find(const struct watch *watch, struct span name);
/* Finds or makes it. */
struct key *key_use(struct watch *watch, struct span name);
/* After any change: counts it as used, sets its timer or forgets it, and keeps the keys within bounds. */
void key_settle(struct watch *watch, struct key *key);
void key_forget(struct watch *watch, struct key *key);
/* When it recovers unless matches come, or TIMER_OFF. */
int64_t key_recovery_time(const struct rule *rule, const struct key *key);
void key_end_trouble(struct key *key);

/* intake.c */
void intake_record(struct engine *engine, const struct record *record);

/* conditions.c */
void condition_start(struct watch *watch);
void condition_match(struct watch *watch, struct span key_name, const struct sighting *sighting);
/* Returns whether a first match was waiting for it. */
bool condition_follow_up(struct watch *watch, struct span key_name, const struct sighting *sighting);
void condition_run_key(struct watch *watch, struct key *key);
void condition_run_calendar(struct watch *watch);
void condition_excuse(struct watch *watch, int64_t until);
/* Takes over an alert that did not fire. */
void condition_retry(struct watch *watch, struct alert *alert);

/* gate.c. The calls take over the alert. */
void gate_raise(struct watch *watch, struct alert *alert);
void gate_hold(struct watch *watch, struct alert *alert);
struct alert *gate_take_oldest(struct watch *watch);
void gate_release_oldest(struct watch *watch);

/* dispatch.c */
/* Whether each firing has something of its own to run, even if it is gathered. */
bool dispatch_is_single(const struct rule *rule, bool is_recovery);
bool dispatch_takes_node_out(const struct rule *rule, bool is_recovery, unsigned step);
/* Takes over the alert. */
void dispatch_alert(struct watch *watch, struct alert *alert, unsigned step);
void dispatch_gathered(struct watch *watch, bool is_recovery);

/* notices.c. The sighting, which may be NULL, is what met the bound. */
void notice_give(struct watch *watch, enum notice_kind kind, const struct sighting *sighting);

/* mutes.c */
void mutes_set_node(struct mutes *mutes, struct span node, int64_t until);
void mutes_release(struct mutes *mutes);
bool mutes_cover(const struct watch *watch, const struct alert *alert);

#endif
