/* monitors.h - a node's health monitors, as the agent sees them. doc/monitors.md has the settings and
 * records. Threads: the monitors run on threads of their own, which inherit the signal mask of
 * monitors_start()'s caller. They wait for their own children by pid, so nobody may ignore SIGCHLD or wait
 * for any child. */
#ifndef AGENT_MONITORS_H
#define AGENT_MONITORS_H

#include "common/config.h"
#include "common/node_state.h"
#include "common/record.h"

enum check_status {
    CHECK_ABSENT, /* no such hardware or tool: never a failure */
    CHECK_OK,
    CHECK_UNKNOWN, /* it could not be told */
    CHECK_WARNING,
    CHECK_CRITICAL,
    CHECK_STATUSES
};

/* "not present", "ok", "unknown", "warning" or "critical". */
const char *check_status_name(enum check_status status);

struct check_change {
    const char *monitor;                /* such as "services", or a plug-in's name */
    const char *check;                  /* the monitor's name alone, or with a subject: "services:slurmd" */
    enum check_status status, previous; /* a new check was CHECK_ABSENT */
    const char *text;                   /* clean text, one line */
};

/* Both are called on one thread of the monitors, never after monitors_destroy() has returned. They must not
 * block for long, and may call monitors_verdict(). What they are given lasts until they return. */
struct monitors_hooks {
    /* Source, time, priority, program, type, fields and message are set. The host is left to the agent. */
    void (*on_record)(void *context, const struct record *record);
    /* After the change's record, and with the verdict up to date. May be NULL. */
    void (*on_change)(void *context, const struct check_change *change);
    void *context;
};

struct monitors;

/* Reads the group "monitors"; NULL gives the defaults. Opens nothing, and keeps no pointer into the file. */
struct monitors *monitors_create(const config_setting_t *group, struct cms_error *err);
/* Stops them, without waiting for a probe that hangs. NULL is fine. To reload, destroy and create. */
void monitors_destroy(struct monitors *all);

/* state_dir exists, and keeps what must outlast a restart in files named "monitor-*". */
void monitors_start(struct monitors *all, const char *state_dir, const struct monitors_hooks *hooks);

/* The agent's opinion of the node: NODE_UP, or the state that the failing checks call for, with their names
 * and texts appended to reason (at most 255 bytes). NODE_UNKNOWN until every monitor has answered or timed
 * out once, unless a check fails already: keep the earlier opinion meanwhile. Any thread may call it. */
enum node_state monitors_verdict(struct monitors *all, struct buffer *reason);

/* Whether a monitor of this name is configured, for settings that refer to one. */
bool monitors_has(const struct monitors *all, struct span name);

/* Instead of monitors_start(): runs every monitor once, and appends all checks and readings to out, as text
 * or as JSON lines. Saves nothing. Returns the worst status, CHECK_OK at best. */
enum check_status monitors_run_once(struct monitors *all, bool as_json, struct buffer *out);

#endif
