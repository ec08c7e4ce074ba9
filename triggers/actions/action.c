#include "triggers/actions/action.h"

#include "common/nodeset.h"
#include "common/record_json.h"
#include "server/memory.h"

/* Folding escapes whatever in a name could be taken for a set. */
void action_add_node(struct buffer *out, const struct attempt *attempt)
{
    struct nodeset *set = memory_require(nodeset_create());

    nodeset_add_name(set, span_of(json_text(attempt->firing, "node")));
    nodeset_fold(set, out);
    nodeset_destroy(set);
}

static json_t *take_text_of(struct buffer *bytes)
{
    memory_require_buffer(bytes);
    json_t *text = json_clean_string(buffer_span(bytes));
    buffer_release(bytes);
    return text;
}

json_t *action_expand(const struct firing *firing, const struct template *template)
{
    struct buffer bytes = { 0 };

    firing_expand(firing, template, &bytes);
    return take_text_of(&bytes);
}

json_t *action_record_line(const struct record *record)
{
    struct buffer line = { 0 };

    record_add_json_line(&line, record);
    return take_text_of(&line);
}

static void plan_log(const struct firing *firing, const struct action *action, json_t *step)
{
    struct record_scratch scratch = { 0 };
    struct record record = RECORD_INIT;

    firing_log_record(firing, action, &record, &scratch);
    record_set_field(&record, &scratch, span_of("firing"), span_of(json_text(step, "firing")));
    json_object_set_new(step, "record", action_record_line(&record));
    record_scratch_release(&scratch);
}

static const struct action_type log_action = { .plan = plan_log };

static const struct action_type *const types[ACTION_KINDS] = {
    [ACTION_EXEC] = &exec_action,   [ACTION_STATE] = &opinion_action,  [ACTION_CLEAR] = &opinion_action,
    [ACTION_LOG] = &log_action,     [ACTION_MAIL] = &mail_action,      [ACTION_WEBHOOK] = &webhook_action,
    [ACTION_AGENT] = &agent_action, [ACTION_SNAPSHOT] = &agent_action,
};

const struct action_type *action_type_find(const char *name)
{
    for (enum action_kind kind = 0; kind < ACTION_KINDS; kind++)
        if (span_is(span_of(name), action_kind_name(kind)))
            return types[kind];
    return NULL;
}

void outcome_set(struct outcome *outcome, enum attempt_result result, const char *cause)
{
    outcome->result = result;
    buffer_clear(&outcome->cause);
    buffer_add_text(&outcome->cause, cause);
}

void outcome_release(struct outcome *outcome)
{
    buffer_release(&outcome->output);
    buffer_release(&outcome->cause);
}
