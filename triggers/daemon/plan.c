#include "triggers/daemon/plan.h"

#include "common/record_json.h"
#include "server/memory.h"
#include "server/tracepoints.h"

enum {
    VARIABLE_BYTES = 64 << 10 /* Linux starts no program with a variable of 128 KiB */
};

static void set_text(json_t *object, const char *key, struct span text)
{
    if (text.len)
        json_object_set_new(object, key, json_clean_string(text));
}

static json_t *plan_step(const struct firing *firing, size_t index, const char *id,
                         const struct triggerd_settings *settings)
{
    const struct action *action = firing->actions[index];
    const char *kind = action_kind_name(action->kind);
    struct buffer description = { 0 };
    json_t *step = memory_require(json_pack(
        "{so ss ss sI sI sI sI sb sb sb}", "id", json_sprintf("%s-%zu", id, index + 1), "firing", id, "kind",
        kind, "timeout", (json_int_t)action->timeout, "retries", (json_int_t)action->retries, "retry_delay",
        (json_int_t)action->retry_delay, "max_output", (json_int_t)settings->max_output, "changes_node",
        action->changes_node, "takes_out", action_takes_node_out(action), "at_job_end", action->at_job_end));

    firing_describe(firing, action, &description);
    set_text(step, "description", buffer_span(&description));
    set_text(step, "user", span_of(settings->user));
    set_text(step, "sendmail", span_of(settings->sendmail));
    set_text(step, "mail_from", span_of(settings->mail_from));
    set_text(step, "ca_file", span_of(settings->ca_file));
    set_text(step, "config", span_of(settings->config_path));
    action_type_find(kind)->plan(firing, action, step);
    buffer_release(&description);
    return step;
}

static void add_input(json_t *plan, const struct firing *firing, const struct record *fired)
{
    struct record last = firing->evidence_count ? *firing->evidence[firing->evidence_count - 1] : *fired;
    struct record_scratch scratch = { 0 };
    struct buffer input = { 0 };

    firing_mark(firing, &last, &scratch);
    buffer_add_char(&input, '{');
    record_add_json_members(&input, &last);
    buffer_add_text(&input, ",\"firing\":{");
    record_add_json_members(&input, fired);
    buffer_add_text(&input, "}}\n");
    memory_require_buffer(&input);
    set_text(plan, "input", buffer_span(&input));
    buffer_release(&input);
    record_scratch_release(&scratch);
}

static json_t *make_environment(const struct firing *firing, const char *id)
{
    json_t *environment =
        memory_require(json_pack("{ss ss}", "CMS_TRIGGER", firing->rule->name, "CMS_FIRING", id));

    set_text(environment, "CMS_NODE", firing->node);
    if (firing->nodes.len <= VARIABLE_BYTES)
        set_text(environment, "CMS_NODES", firing->nodes);
    return environment;
}

static void add_marks(json_t *plan, const struct firing *firing)
{
    struct record record = RECORD_INIT;
    struct record_scratch scratch = { 0 };

    firing_mark(firing, &record, &scratch);
    set_text(plan, "marks", record.fields);
    record_scratch_release(&scratch);
}

json_t *plan_make(const struct firing *firing, const char *id, const struct triggerd_settings *settings)
{
    struct record fired = RECORD_INIT;
    struct record_scratch scratch = { 0 };
    json_t *steps = memory_require(json_array());

    tracepoint_firing(firing->rule->name, id);
    firing_to_record(firing, &fired, &scratch);
    record_set_field(&fired, &scratch, span_of("firing"), span_of(id));
    json_t *plan =
        memory_require(json_pack("{ss ss sI so so so}", "id", id, "trigger", firing->rule->name, "max_age",
                                 (json_int_t)firing->rule->max_age, "record", action_record_line(&fired),
                                 "environment", make_environment(firing, id), "steps", steps));
    set_text(plan, "host", fired.host);
    set_text(plan, "node", firing->node);
    add_marks(plan, firing);
    add_input(plan, firing, &fired);
    for (size_t i = 0; i < firing->action_count; i++)
        json_array_append_new(steps, plan_step(firing, i, id, settings));
    record_scratch_release(&scratch);
    return plan;
}
