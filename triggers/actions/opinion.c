/* opinion.c - setting and clearing a rule's own opinion of one node. */
#include "triggers/actions/action.h"

#include "common/clock.h"
#include "common/text.h"
#include "lib/answer.h"
#include "lib/handle.h"
#include "server/memory.h"

#include <errno.h>

enum {
    LOOK_MS = 100,
    EVIDENCE_BYTES = 8192 /* what a node's history keeps */
};

static char *make_body(const struct attempt *attempt)
{
    struct buffer node = { 0 };
    const char *state = json_text(attempt->step, "state");

    action_add_node(&node, attempt);
    json_t *body = memory_require(json_pack("{ss ss ss* ss* ss*}", "nodes", buffer_text(&node), "source",
                                            json_text(attempt->step, "source"), "state", state, "reason",
                                            json_text(attempt->step, "reason"), "evidence",
                                            json_text(attempt->step, "evidence")));
    char *text = memory_require(json_dumps(body, JSON_COMPACT));
    json_decref(body);
    buffer_release(&node);
    return text;
}

static int await_row(const struct attempt *attempt, struct cms_stream *answer, struct cms_error *err)
{
    int64_t deadline = clock_steady() + json_whole(attempt->step, "timeout");

    while (!*attempt->cancelled && clock_steady() < deadline) {
        int event = cms_stream_next(answer, LOOK_MS, err);
        if (event == CMS_ROW || event == CMS_FAILED)
            return event == CMS_ROW ? 0 : -1;
        if (event == CMS_END)
            return cms_error_set(err, EPROTO, "the mirror's answer is empty");
    }
    return cms_error_set(err, *attempt->cancelled ? ECANCELED : ETIMEDOUT, "no mirror has answered");
}

static void run(const struct attempt *attempt, struct outcome *outcome)
{
    char *body = make_body(attempt);
    struct buffer query = { 0 };
    struct cms_error err;

    buffer_printf(&query, "request=%s", json_text(attempt->step, "id"));
    const struct exchange_request request = { "POST",
                                              json_text(attempt->step, "state") ? "/v1/node/set"
                                                                                : "/v1/node/clear",
                                              buffer_span(&query), span_of(body) };
    struct cms_stream *answer = answer_open(&attempt->cms->mirrors, &request, NULL, &err);
    if (answer && await_row(attempt, answer, &err) == 0) {
        outcome->change = cms_row_number(cms_stream_row(answer), "change");
    } else {
        outcome->may_retry = errno != EINVAL && errno != EACCES;
        outcome_set(outcome, errno == ECANCELED ? ATTEMPT_INTERRUPTED : ATTEMPT_FAILED, err.text);
    }
    cms_stream_close(answer);
    buffer_release(&query);
    free(body);
}

static void plan(const struct firing *firing, const struct action *action, json_t *step)
{
    json_object_set_new(step, "source", json_sprintf(OPINION_PREFIX "%s", action->node.opinion));
    if (firing->evidence_count) {
        struct span line = firing->evidence[firing->evidence_count - 1]->message;
        json_object_set_new(step, "evidence", json_clean_string(text_cut(line, EVIDENCE_BYTES)));
    }
    if (action->kind == ACTION_STATE) {
        json_object_set_new(step, "state", json_string(node_state_name(action->node.state)));
        json_object_set_new(step, "reason", action_expand(firing, action->node.reason));
    }
}

const struct action_type opinion_action = { .plan = plan, .run = run, .is_opinion = true };
