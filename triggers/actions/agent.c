/* agent.c - having the agent of the firing's node run one of its own actions, or take a snapshot. */
#include "triggers/actions/action.h"

#include "common/clock.h"
#include "common/text.h"
#include "server/memory.h"

#include <errno.h>

enum {
    LOOK_MS = 100,
    REASON_BYTES = 1024 /* what an agent keeps */
};

static void take_result(struct cms_row *row, struct outcome *outcome)
{
    const char *cause = cms_row_text(row, "cause");

    if (cms_row_text(row, "result.exit_code"))
        outcome->exit_code = (int)cms_row_number(row, "result.exit_code");
    outcome->signal = (int)cms_row_number(row, "result.signal");
    buffer_add_span(&outcome->output, span_of(cms_row_text(row, "result.output")));
    buffer_add_span(&outcome->output, span_of(cms_row_text(row, "result.errors")));
    if (cause)
        outcome_set(outcome, cms_row_text(row, "in_doubt") ? ATTEMPT_TIMEOUT : ATTEMPT_FAILED, cause);
}

/* The mirror keeps the time, and answers when it is up. */
static int await_result(const struct attempt *attempt, struct cms_stream *answer, struct cms_error *err)
{
    int event = answer ? CMS_TIMEOUT : CMS_FAILED;

    while (event > CMS_ROW && !*attempt->cancelled)
        event = cms_stream_next(answer, LOOK_MS, err);
    if (event == CMS_END)
        return cms_error_set(err, EPROTO, "the mirror's answer is empty");
    return event > CMS_ROW ? cms_error_set(err, ECANCELED, "stopped before the agent had answered") : event;
}

static char *make_args(const struct attempt *attempt)
{
    const char *name = json_text(attempt->step, "agent");
    json_t *args = memory_require(json_pack("{ss ss so*}", name ? "name" : "do", name ? name : "snapshot",
                                            "cause", json_text(attempt->step, "reason"), "marks",
                                            json_loads(json_text(attempt->firing, "marks"), 0, NULL)));
    char *text = memory_require(json_dumps(args, JSON_COMPACT));

    json_decref(args);
    return text;
}

static void run(const struct attempt *attempt, struct outcome *outcome)
{
    int64_t timeout = json_whole(attempt->step, "timeout");
    char *args = make_args(attempt);
    struct buffer node = { 0 };
    struct cms_error err;

    action_add_node(&node, attempt);
    struct cms_stream *answer = cms_node_task(
        attempt->cms, buffer_text(&node), json_text(attempt->step, "agent") ? "action" : "trace", args,
        (int)((timeout > USEC_PER_SEC ? timeout : USEC_PER_SEC) / USEC_PER_MSEC), &err);
    if (await_result(attempt, answer, &err) == CMS_ROW)
        take_result(cms_stream_row(answer), outcome);
    else
        outcome_set(outcome, errno == ECANCELED ? ATTEMPT_INTERRUPTED : ATTEMPT_FAILED, err.text);
    outcome->may_retry = outcome->result != ATTEMPT_OK; /* only if the rule gives retries */
    cms_stream_close(answer);
    buffer_release(&node);
    free(args);
}

static void plan(const struct firing *firing, const struct action *action, json_t *step)
{
    struct buffer reason = { 0 };

    firing_expand(firing, action->agent.reason, &reason);
    if (action->agent.name)
        json_object_set_new(step, "agent", json_clean_string(span_of(action->agent.name)));
    json_object_set_new(step, "reason", json_clean_string(text_cut(buffer_span(&reason), REASON_BYTES)));
    buffer_release(&reason);
}

const struct action_type agent_action = { .plan = plan, .run = run };
