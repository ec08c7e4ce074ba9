/* firing.c - a firing in words: its values, and what its actions do. */
#include "common/take.h"
#include "common/text.h"
#include "common/timestamp.h"
#include "triggers/engine/alert.h"

enum {
    MAX_LINE_LEN = 1000 /* of a message in the evidence */
};

void firing_add_evidence(const struct firing *firing, struct buffer *out)
{
    for (size_t i = 0; i < firing->evidence_count; i++) {
        const struct record *record = firing->evidence[i];
        struct span message = text_cut(record->message, MAX_LINE_LEN);
        buffer_add_text(out, i ? "\n" : "");
        timestamp_add_seconds(out, record->time);
        buffer_add_char(out, ' ');
        text_add_printable(out, record->host.len ? record->host : span_of("-"));
        buffer_add_text(out, record->program.len ? " " : "");
        text_add_printable(out, record->program);
        buffer_add_text(out, ": ");
        text_add_printable(out, message);
        buffer_add_text(out, message.len < record->message.len ? "..." : "");
    }
}

static void add_record_value(struct buffer *out, const struct value_name *name, const struct firing *firing)
{
    const struct alert *alert = firing->alert;
    size_t start = buffer_len(out), index = name->of_first ? 0 : alert->evidence_count - 1;

    sighting_add_value(out, alert->evidence[index], name, firing->inventory);
    if (buffer_len(out) == start && name->kind == VALUE_CAPTURE && firing->rule->kind == RULE_PAIR && index)
        sighting_add_value(out, alert->evidence[index - 1], name, firing->inventory);
}

static void add_value(struct buffer *out, const struct value_name *name, const void *context)
{
    const struct firing *firing = context;

    switch (name->kind) {
    case VALUE_TRIGGER:
        buffer_add_text(out, firing->rule->name);
        break;
    case VALUE_TIME:
        timestamp_add_seconds(out, firing->time);
        break;
    case VALUE_KEY:
        buffer_add_span(out, firing->key);
        break;
    case VALUE_COUNT:
        buffer_add_number(out, firing->count);
        break;
    case VALUE_NODES:
        buffer_add_span(out, firing->nodes);
        break;
    case VALUE_NODE_COUNT:
        buffer_add_number(out, firing->node_count);
        break;
    case VALUE_STEP:
        buffer_add_number(out, firing->step);
        break;
    case VALUE_EVIDENCE:
        firing_add_evidence(firing, out);
        break;
    default:
        add_record_value(out, name, firing);
    }
}

void firing_expand(const struct firing *firing, const struct template *template, struct buffer *out)
{
    template_expand(template, add_value, firing, out);
}

static void describe_exec(const struct firing *firing, const struct action *action, struct buffer *out)
{
    struct buffer argument = { 0 };

    for (size_t i = 0; i < action->exec.argument_count; i++) {
        buffer_clear(&argument);
        firing_expand(firing, action->exec.arguments[i], &argument);
        const char *text = buffer_text(&argument);
        buffer_add_text(out, i ? " " : "");
        if (!*text || strpbrk(text, " \t\"'\\"))
            text_add_json(out, buffer_span(&argument));
        else
            buffer_add_text(out, text);
    }
    buffer_release(&argument);
}

static void describe_state(const struct firing *firing, const struct action *action, struct buffer *out)
{
    buffer_printf(out, "%s ", node_state_name(action->node.state));
    buffer_add_span(out, alert_last(firing->alert)->node);
    buffer_add_text(out, ": ");
    firing_expand(firing, action->node.reason, out);
}

static void describe_clear(const struct firing *firing, const struct action *action, struct buffer *out)
{
    buffer_printf(out, "%s on ", action->node.opinion);
    buffer_add_span(out, alert_last(firing->alert)->node);
}

static void describe_agent(const struct firing *firing, const struct action *action, struct buffer *out)
{
    buffer_printf(out, "%s on ", action->agent.name ? action->agent.name : "of the trace");
    buffer_add_span(out, alert_last(firing->alert)->node);
}

static void describe_log(const struct firing *firing, const struct action *action, struct buffer *out)
{
    firing_expand(firing, action->log.message, out);
}

static void describe_mail(const struct firing *firing, const struct action *action, struct buffer *out)
{
    for (size_t i = 0; i < action->mail.to.count; i++)
        buffer_printf(out, "%s%s", i ? "," : "", action->mail.to.items[i]);
    buffer_add_text(out, ": ");
    firing_expand(firing, action->mail.subject, out);
}

static bool is_authority_char(char c)
{
    return !strchr("/?#", c);
}

/* Without a user and password either. */
static void describe_webhook(const struct firing *firing, const struct action *action, struct buffer *out)
{
    struct span rest = template_prefix(action->webhook.url);

    (void)firing;
    buffer_add_span(out, take_until(&rest, '/'));
    buffer_add_span(out, take_bytes(&rest, strlen("//")));
    struct span host = take_while(&rest, is_authority_char);
    const char *at = memrchr(host.data, '@', host.len);
    buffer_add_span(out, span_after(host, at ? (size_t)(at + 1 - host.data) : 0));
}

void firing_describe(const struct firing *firing, const struct action *action, struct buffer *out)
{
    static void (*const describers[ACTION_KINDS])(const struct firing *, const struct action *,
                                                  struct buffer *) = {
        [ACTION_EXEC] = describe_exec,   [ACTION_STATE] = describe_state,
        [ACTION_CLEAR] = describe_clear, [ACTION_LOG] = describe_log,
        [ACTION_MAIL] = describe_mail,   [ACTION_WEBHOOK] = describe_webhook,
        [ACTION_AGENT] = describe_agent, [ACTION_SNAPSHOT] = describe_agent,
    };
    struct buffer line = { 0 };

    buffer_printf(&line, "%s ", action_kind_name(action->kind));
    describers[action->kind](firing, action, &line);
    struct span shown = text_cut(buffer_span(&line), MAX_LINE_LEN);
    text_add_printable(out, shown);
    buffer_add_text(out, shown.len < buffer_len(&line) ? "..." : "");
    buffer_add_text(out, action->at_job_end ? " (when its jobs have ended)" : "");
    buffer_release(&line);
}
