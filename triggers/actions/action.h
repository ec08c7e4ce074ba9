/* action.h - the kinds of action: how each is planned as a step, and one try of such a step. Thread-safe.
 * A firing and its steps are the JSON objects that daemon/plan.h describes. */
#ifndef TRIGGERS_ACTIONS_ACTION_H
#define TRIGGERS_ACTIONS_ACTION_H

#include "server/json_clean.h"
#include "server/json_member.h"
#include "triggers/engine/firing.h"

#include <stdatomic.h>

#include <cms/cms.h>
#include <jansson.h>

/* Before a rule's name, as the source of its opinions. */
#define OPINION_PREFIX "trigger:"

struct attempt {
    const json_t *firing;
    const json_t *step; /* with the site's user, sendmail, mail_from, ca_file, max_output and config */
    struct cms *cms;
    const atomic_bool *cancelled;
};

enum attempt_result {
    ATTEMPT_OK,
    ATTEMPT_FAILED,
    ATTEMPT_TIMEOUT,
    ATTEMPT_INTERRUPTED,
    ATTEMPT_SKIPPED
};

/* Starts as OUTCOME_INIT. */
struct outcome {
    enum attempt_result result;
    bool may_retry; /* another try might work, and can do no harm that the rule did not ask for */
    int exit_code, signal;
    long http_status;
    int64_t change; /* the number of a node's change */
    int64_t duration;
    struct buffer output, cause;
};

#define OUTCOME_INIT ((struct outcome){ .exit_code = -1 })

void outcome_set(struct outcome *outcome, enum attempt_result result, const char *cause);
void outcome_release(struct outcome *outcome);

struct action_type {
    /* Adds to the step all that run will need, since the firing and its rule may be gone by then. */
    void (*plan)(const struct firing *firing, const struct action *action, json_t *step);
    /* Blocks until the try has ended. NULL if the step only logs its member "record". */
    void (*run)(const struct attempt *attempt, struct outcome *outcome);
    /* A request to the mirrors, who apply it once however often it is sent, and answer at once. So it needs
     * no place under max_running, and is sent again after an interruption. */
    bool is_opinion;
};

extern const struct action_type exec_action, opinion_action, mail_action, webhook_action, agent_action;

/* By the name in a rule; NULL if there is none. */
const struct action_type *action_type_find(const char *name);

/* Appends the firing's node as a node set. */
void action_add_node(struct buffer *out, const struct attempt *attempt);
/* A JSON string of a template's text, and of a record's JSON line. */
json_t *action_expand(const struct firing *firing, const struct template *template);
json_t *action_record_line(const struct record *record);

/* Call once, before any thread starts. */
int webhook_prepare(struct cms_error *err);
/* Whether this daemon could run programs as the user; NULL is the default. */
int program_check_user(const char *name, struct cms_error *err);
/* Runs a JSON array of arguments as the step's user, with the firing's environment. */
void program_run(const struct attempt *attempt, const json_t *arguments, struct span input,
                 struct outcome *outcome);

static inline bool member_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

#endif
