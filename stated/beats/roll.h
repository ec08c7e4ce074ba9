/* roll.h - the last heartbeat of each agent, and what follows from them for the nodes. No I/O, and the time
 * is passed in, on any clock that counts microseconds. Threads: one at a time. */
#ifndef STATED_BEATS_ROLL_H
#define STATED_BEATS_ROLL_H

#include "common/config.h"
#include "server/switchboard_report.h"
#include "stated/nodes/table.h"

#include <uthash.h>

#define SOURCE_AGENT "agent"
#define REASON_SILENT "no heartbeat"

struct beat_settings {
    int64_t interval, suspect_after, down_after;
};

/* group is stated.agents, and may be NULL. */
int beat_settings_read(const config_setting_t *group, struct beat_settings *settings, struct cms_error *err);

struct beat {
    char *node; /* as the agent spells it */
    char agent[AGENT_ID_MAX + 1];
    int64_t heard;
    enum node_state state; /* unknown while its monitors start */
    struct buffer reason;
    struct buffer inventory; /* as in common/fields.h */
    bool is_stored;          /* the inventory is in the node's attributes */
    UT_hash_handle hh;
};

/* The rest starts zeroed. */
struct roll {
    struct beat_settings settings;
    struct beat *beats;
    /* Silence counts only between these: while managers report without a break, and this mirror can act. */
    int64_t listening_since, last_report;
};

void roll_release(struct roll *roll);

/* json is a beat that the switchboard has checked. */
void roll_take_beat(struct roll *roll, const char *node, json_t *json, int64_t heard);
/* A manager has reported; is_first if it has just started. */
void roll_take_report(struct roll *roll, bool is_first, int64_t now);
/* Every node gets a full timeout from now, and every inventory is compared with the tables again. */
void roll_start_over(struct roll *roll, int64_t now);

bool roll_is_listening(const struct roll *roll, int64_t now);
bool roll_is_fresh(const struct roll *roll, const struct beat *beat, int64_t now);
/* The latest beat of each node, by number, or NULL. The caller frees the array. */
struct beat **roll_by_number(const struct roll *roll, const struct inventory *inventory);

/* What is to change for one node. */
struct finding {
    int number;            /* -1: the inventory lacks it */
    char *name;            /* set in that case */
    enum node_state state; /* unknown: the opinion stays */
    char *reason;
    char *inventory; /* NULL: the attributes stay */
};

struct findings {
    struct finding *items;
    size_t count, capacity;
};

/* Takes the inventories in them as stored: call roll_start_over() if that fails. */
struct findings roll_judge(struct roll *roll, const struct node_table *table, int64_t now);
void findings_release(struct findings *findings);

#endif
