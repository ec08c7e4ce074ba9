/* rules.h - rule files, read and checked. doc/trigger-rules.md explains each setting.
 * Ownership: everything here lives until rules_destroy(). Threads: loaded rules are only read.
 * Errors start with "FILE:LINE: ". Durations are microseconds, and 0 where the file gives none. */
#ifndef TRIGGERS_LANGUAGE_RULES_H
#define TRIGGERS_LANGUAGE_RULES_H

#include "common/config.h"
#include "common/node_state.h"
#include "triggers/language/template.h"

enum action_kind {
    ACTION_EXEC,
    ACTION_STATE,
    ACTION_CLEAR,
    ACTION_LOG,
    ACTION_MAIL,
    ACTION_WEBHOOK,
    ACTION_AGENT,
    ACTION_SNAPSHOT,
    ACTION_KINDS
};

struct named_template {
    const char *name;
    const struct template *value;
};

/* firing_expand() turns a template into text that is safe in its place. No template is NULL, unless noted. */
struct action {
    enum action_kind kind;
    bool changes_node; /* it needs the firing's node: state, clear, agent, snapshot, and an exec that says so
                        */
    bool at_job_end;   /* wait until the node runs no job */
    int64_t timeout, retries, retry_delay;
    union {
        struct {
            const struct template **arguments; /* the first, the program, holds no record's text */
            size_t argument_count;
            const char *user; /* or NULL */
            const config_setting_t *setting;
        } exec;
        struct {
            const char *opinion;           /* the name of the rule whose opinion is set or cleared */
            enum node_state state;         /* not for clear */
            const struct template *reason; /* one line; not for clear */
        } node;
        struct {
            const struct template *message;
            const char *type;
            int severity;
            const struct named_template *fields;
            size_t field_count;
        } log;
        struct {
            struct config_texts to;                /* no blanks, control characters or leading '-' */
            const struct template *subject, *body; /* the subject is one line */
        } mail;
        struct {
            const struct template *url;           /* http or https; no record's text before the path */
            const struct named_template *headers; /* each value is one line */
            size_t header_count;
            const struct template *body; /* JSON; NULL to send the firing's record */
        } webhook;
        struct {
            const char *name;              /* in the agent's configuration; NULL for a snapshot */
            const struct template *reason; /* one line */
        } agent;
    };
};

struct actions {
    const struct action *items;
    size_t count;
};

/* "exec", "state"... */
const char *action_kind_name(enum action_kind kind);
/* Whether it sets drain, down or maint, which the site's cap counts. */
bool action_takes_node_out(const struct action *action);

enum rule_kind {
    RULE_THRESHOLD, /* a plain match is a threshold of 1 */
    RULE_PAIR,
    RULE_MISSING,
    RULE_SILENCE,
    RULE_CALENDAR,
    RULE_KINDS
};

const char *rule_kind_name(enum rule_kind kind);

struct rate {
    int64_t count, within;
};

struct rule {
    const char *name, *description; /* the description may be "" */
    const config_setting_t *setting;
    enum rule_kind kind;
    bool enabled, allow_untrusted;
    bool changes_node;    /* some action does */
    uint64_t fingerprint; /* of the settings that give a window its meaning */

    const struct match *match;     /* NULL for a calendar */
    const struct match *follow_up; /* of a pair or a missing follow-up */
    const struct template *node;   /* NULL: the record's host */
    struct value_names per;
    unsigned node_states; /* a bit for each that is allowed; 0 allows all */
    struct config_texts node_types;

    struct rate threshold;
    struct value_names distinct; /* none: records are counted */
    int64_t patience;            /* how long a follow-up may take, or a silence last */
    struct schedule *schedule;
    struct {
        bool is_set;
        int64_t below, within;
        struct actions actions;
    } recovery;

    struct {
        struct config_texts by;
        struct value_names same;
        int64_t lasts, wait;
    } inhibit;
    int64_t suppress, max_age, gather, max_keys;
    struct rate limit;

    int severity;                   /* of the firing's record */
    const struct template *message; /* or NULL */
    struct actions actions;
    struct {
        const struct actions *steps;
        size_t step_count;
        int64_t within;
    } escalate;
    const config_setting_t *examples; /* a list of groups, or NULL */
};

static inline bool rule_ignores_untrusted(const struct rule *rule)
{
    return rule->changes_node && !rule->allow_untrusted;
}

struct rules;

/* Each path is a file, or a folder whose *.conf files are read. With no paths there are no rules. */
struct rules *rules_load(const char *const *paths, size_t path_count, struct cms_error *err);
void rules_destroy(struct rules *rules);

size_t rules_count(const struct rules *rules);
const struct rule *rules_get(const struct rules *rules, size_t index);
/* The index, or -1. */
int rules_find(const struct rules *rules, struct span name);
/* How many nodes of an inventory of this size automation may have out at once. */
size_t rules_max_nodes_out(const struct rules *rules, size_t node_count);
/* What is allowed but most likely a mistake: lines of "FILE:LINE: warning: ...", or "". */
const char *rules_warnings(const struct rules *rules);

#endif
