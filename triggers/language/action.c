/* action.c - reads a rule's actions. */
#include "common/clock.h"
#include "common/take.h"
#include "common/words.h"
#include "triggers/language/reader.h"

#include <syslog.h>

#define DEFAULT_TIMEOUT (30 * USEC_PER_SEC)
#define DEFAULT_RETRY_DELAY (5 * USEC_PER_SEC)

enum {
    DEFAULT_RETRIES = 3,
    MAX_RETRIES = 100,
    MAX_OWN_KEYS = 4,
};

struct written {
    const config_setting_t *group;
    struct action action;
    bool enabled;
    const char *when;
    /* Of one kind or another: */
    struct config_texts texts, headers;
    const char *text, *detail, *body, *type;
    const config_setting_t *setting;
};

#define KEY(name, kind, member)                                                                              \
    {                                                                                                        \
        name, kind, offsetof(struct written, member), false, 0, 0                                            \
    }

static const struct config_key common_keys[] = {
    KEY("enabled", SETTING_BOOL, enabled),
    KEY("when", SETTING_TEXT, when),
    { "timeout", SETTING_DURATION, offsetof(struct written, action.timeout), false, USEC_PER_MSEC,
      USEC_PER_DAY },
    { "retries", SETTING_NUMBER, offsetof(struct written, action.retries), false, 0, MAX_RETRIES },
    { "retry_delay", SETTING_DURATION, offsetof(struct written, action.retry_delay), false, 0, USEC_PER_DAY },
};

static int refuse(const struct reader *reader, const struct written *written, const char *name,
                  const char *cause)
{
    return config_fail(config_locate(written->group, name), reader->err, "'%s' %s", name, cause);
}

static const char *or_else(const char *text, const char *fallback)
{
    return text ? text : fallback;
}

static int read_exec(struct reader *reader, const struct written *written, struct action *action)
{
    const struct template **arguments = reader_alloc(reader, written->texts.count, sizeof(*arguments));

    if (!written->texts.count || !*written->texts.items[0])
        return refuse(reader, written, "exec", "needs a program");
    for (size_t i = 0; i < written->texts.count; i++)
        if (!(arguments[i] =
                  reader_template(reader, written->group, "exec", written->texts.items[i], QUOTE_TEXT)))
            return -1;
    if (template_has_values(arguments[0]))
        return refuse(reader, written, "exec",
                      "cannot have a ${value} in its program; write [ \"/path\", \"${value}\" ]");
    action->exec.arguments = arguments;
    action->exec.argument_count = written->texts.count;
    action->exec.user = written->detail;
    action->exec.setting = config_locate(written->group, "exec");
    exec_find_traps(reader, action->exec.setting, action);
    return 0;
}

static int read_state(struct reader *reader, const struct written *written, struct action *action)
{
    int state = node_state_parse(span_of(written->text), reader->err);

    if (reader_check(reader, written->group, "state", state) < 0)
        return -1;
    if (state == NODE_UNKNOWN)
        return refuse(reader, written, "state", "cannot be unknown; clear = true drops the rule's opinion");
    action->changes_node = true;
    action->node.opinion = reader->rule->name;
    action->node.state = state;
    action->node.reason =
        reader_template(reader, written->group, "reason", or_else(written->detail, "${message}"), QUOTE_LINE);
    return action->node.reason ? 0 : -1;
}

static int read_clear(struct reader *reader, const struct written *written, struct action *action)
{
    action->changes_node = true;
    action->node.opinion = config_setting_get_bool(written->setting)
                               ? reader->rule->name
                               : config_setting_get_string(written->setting);
    if (!action->node.opinion || !*action->node.opinion)
        return refuse(reader, written, "clear", "must be true, or a rule's name in quotes");
    return 0;
}

static int read_log_fields(struct reader *reader, const config_setting_t *group, struct action *action)
{
    size_t count = group ? (size_t)config_setting_length(group) : 0;
    struct named_template *fields = reader_alloc(reader, count, sizeof(*fields));

    for (unsigned i = 0; i < count; i++) {
        const config_setting_t *field = config_setting_get_elem(group, i);
        const char *text = config_setting_get_string(field);
        fields[i].name = config_setting_name(field);
        if (span_starts_with(span_of(fields[i].name), "trigger") || strcmp(fields[i].name, "firing") == 0)
            return config_fail(field, reader->err,
                               "'firing', and fields whose names start with 'trigger', are set by cms");
        if (!text)
            return config_fail(field, reader->err, "'%s' must be text in double quotes", fields[i].name);
        if (!(fields[i].value = reader_template(reader, group, fields[i].name, text, QUOTE_TEXT)))
            return -1;
    }
    action->log.fields = fields;
    action->log.field_count = count;
    return 0;
}

static int read_log(struct reader *reader, const struct written *written, struct action *action)
{
    action->log.type = or_else(written->type, "trigger.log");
    action->log.severity =
        written->detail ? record_severity_parse(span_of(written->detail), reader->err) : LOG_NOTICE;
    if (reader_check(reader, written->group, "severity", action->log.severity) < 0 ||
        !(action->log.message = reader_template(reader, written->group, "log", written->text, QUOTE_TEXT)))
        return -1;
    return read_log_fields(reader, written->setting, action);
}

static bool is_visible(char c)
{
    return (unsigned char)c > ' ' && c != '\x7f';
}

static int read_mail(struct reader *reader, const struct written *written, struct action *action)
{
    const char *subject = or_else(written->detail, "[cms] ${trigger} ${nodes}");
    const char *body = or_else(
        written->body, "${trigger} fired at ${time}.\nNodes: ${nodes}\nCount: ${count}\n\n${evidence}\n");

    if (!written->texts.count)
        return refuse(reader, written, "mail", "needs an address");
    for (size_t i = 0; i < written->texts.count; i++) {
        const char *address = written->texts.items[i];
        if (!span_consists_of(span_of(address), is_visible) || *address == '-' || strpbrk(address, ",<>{"))
            return refuse(reader, written, "mail",
                          "takes bare addresses, one a string, without ${values}: [ \"a@b\", \"c@d\" ]");
    }
    action->mail.to = written->texts;
    if (!(action->mail.subject = reader_template(reader, written->group, "subject", subject, QUOTE_LINE)))
        return -1;
    action->mail.body = reader_template(reader, written->group, "body", body, QUOTE_TEXT);
    return action->mail.body ? 0 : -1;
}

static bool is_header_char(char c)
{
    return is_word_char(c) || c == '-';
}

static int read_headers(struct reader *reader, const struct written *written, struct action *action)
{
    struct named_template *headers = reader_alloc(reader, written->headers.count, sizeof(*headers));

    for (size_t i = 0; i < written->headers.count; i++) {
        struct span rest = span_of(written->headers.items[i]), name = take_while(&rest, is_header_char);
        if (!name.len || !take_char(&rest, ':'))
            return refuse(reader, written, "headers", "takes lines such as \"Authorization: Bearer abc\"");
        take_spaces(&rest);
        headers[i].name = memcpy(reader_alloc(reader, name.len + 1, 1), name.data, name.len);
        if (!(headers[i].value = reader_template(reader, written->group, "headers", rest.data, QUOTE_LINE)))
            return -1;
    }
    action->webhook.headers = headers;
    action->webhook.header_count = written->headers.count;
    return 0;
}

static int read_url(struct reader *reader, const struct written *written, struct action *action)
{
    const struct template *url = reader_template(reader, written->group, "webhook", written->text, QUOTE_URL);

    if (!url)
        return -1;
    struct span rest = template_prefix(url);
    if ((!take_text(&rest, "http://") && !take_text(&rest, "https://")) ||
        !span_consists_of(span_of(written->text), is_visible))
        return refuse(reader, written, "webhook", "must start with http:// or https://, and hold no blanks");
    size_t host_len = strcspn(rest.data, "/?");
    if (!host_len || (template_has_values(url) && host_len >= rest.len))
        return refuse(reader, written, "webhook", "needs a host, which no ${value} may be part of");
    action->webhook.url = url;
    return 0;
}

static int read_webhook(struct reader *reader, const struct written *written, struct action *action)
{
    struct value_scope scope = { written->setting, &reader->captures, true };

    if (read_url(reader, written, action) < 0 || read_headers(reader, written, action) < 0)
        return -1;
    if (!written->setting)
        return 0;
    if (!config_setting_is_aggregate(written->setting))
        return refuse(reader, written, "body",
                      "must be a group, which becomes JSON: { text = \"${message}\"; }");
    action->webhook.body = template_read_json(&scope, reader->err);
    return action->webhook.body ? 0 : -1;
}

static bool is_action_name_char(char c)
{
    return is_header_char(c) || c == '.';
}

static int read_task(struct reader *reader, const struct written *written, struct action *action)
{
    action->changes_node = true;
    action->agent.name = written->text;
    action->agent.reason = reader_template(reader, written->group, "reason",
                                           or_else(written->detail, "${trigger}: ${message}"), QUOTE_LINE);
    return action->agent.reason ? 0 : -1;
}

static int read_agent(struct reader *reader, const struct written *written, struct action *action)
{
    if (!span_consists_of(span_of(written->text), is_action_name_char))
        return refuse(reader, written, "agent", "takes the name of an action in the agent's configuration");
    return read_task(reader, written, action);
}

static int read_snapshot(struct reader *reader, const struct written *written, struct action *action)
{
    if (!config_setting_get_bool(written->setting))
        return refuse(reader, written, "snapshot", "must be true; enabled = false switches an action off");
    return read_task(reader, written, action);
}

/* The first key names the kind. */
static const struct kind {
    int (*read)(struct reader *reader, const struct written *written, struct action *action);
    struct config_key keys[MAX_OWN_KEYS];
} kinds[ACTION_KINDS] = {
    [ACTION_EXEC] = { read_exec,
                      { KEY("exec", SETTING_TEXTS, texts), KEY("user", SETTING_TEXT, detail),
                        KEY("changes_node", SETTING_BOOL, action.changes_node) } },
    [ACTION_STATE] = { read_state,
                       { KEY("state", SETTING_TEXT, text), KEY("reason", SETTING_TEXT, detail) } },
    [ACTION_CLEAR] = { read_clear, { KEY("clear", SETTING_ANY, setting) } },
    [ACTION_LOG] = { read_log,
                     { KEY("log", SETTING_TEXT, text), KEY("severity", SETTING_TEXT, detail),
                       KEY("type", SETTING_TEXT, type), KEY("fields", SETTING_GROUP, setting) } },
    [ACTION_MAIL] = { read_mail,
                      { KEY("mail", SETTING_TEXTS, texts), KEY("subject", SETTING_TEXT, detail),
                        KEY("body", SETTING_TEXT, body) } },
    [ACTION_WEBHOOK] = { read_webhook,
                         { KEY("webhook", SETTING_TEXT, text), KEY("headers", SETTING_TEXTS, headers),
                           KEY("body", SETTING_ANY, setting) } },
    [ACTION_AGENT] = { read_agent,
                       { KEY("agent", SETTING_TEXT, text), KEY("reason", SETTING_TEXT, detail) } },
    [ACTION_SNAPSHOT] = { read_snapshot,
                          { KEY("snapshot", SETTING_ANY, setting), KEY("reason", SETTING_TEXT, detail) } },
};

const char *action_kind_name(enum action_kind kind)
{
    return kinds[kind].keys[0].name;
}

bool action_takes_node_out(const struct action *action)
{
    return action->kind == ACTION_STATE && action->node.state >= NODE_DRAIN;
}

static int fail_without_kind(const config_setting_t *group, struct cms_error *err)
{
    for (int i = 0; i < config_setting_length(group); i++) {
        const char *name = config_setting_name(config_setting_get_elem(group, i));
        for (int kind = 0; kind < ACTION_KINDS; kind++)
            if (config_find_similar(name, kinds[kind].keys, 1))
                return config_fail(config_locate(group, name), err, "unknown action '%s'; did you mean '%s'?",
                                   name, action_kind_name(kind));
    }
    return config_fail(group, err,
                       "an action needs one of exec, state, clear, log, mail, webhook, agent and snapshot");
}

static int find_kind(const config_setting_t *group, struct cms_error *err)
{
    int found = -1;

    if (!config_setting_is_group(group))
        return config_fail(group, err, "an action is a group, such as { state = \"drain\"; }");
    for (int kind = 0; kind < ACTION_KINDS; kind++) {
        if (!config_setting_get_member(group, action_kind_name(kind)))
            continue;
        if (found >= 0)
            return config_fail(group, err, "'%s' and '%s' are two actions; give each its own { }",
                               action_kind_name(found), action_kind_name(kind));
        found = kind;
    }
    return found < 0 ? fail_without_kind(group, err) : found;
}

static int read_action(struct reader *reader, struct written *written)
{
    struct config_key keys[MAX_OWN_KEYS + ARRAY_SIZE(common_keys)];
    int kind = find_kind(written->group, reader->err);
    size_t count = 0;

    if (kind < 0)
        return -1;
    for (; count < MAX_OWN_KEYS && kinds[kind].keys[count].name; count++)
        keys[count] = kinds[kind].keys[count];
    memcpy(keys + count, common_keys, sizeof(common_keys));
    /* Nothing says that a program is safe to run twice. */
    written->action =
        (struct action){ .kind = kind,
                         .timeout = DEFAULT_TIMEOUT,
                         .retries = kind == ACTION_EXEC || kind == ACTION_AGENT || kind == ACTION_SNAPSHOT
                                        ? 0
                                        : DEFAULT_RETRIES,
                         .retry_delay = DEFAULT_RETRY_DELAY };
    if (config_read_group(written->group, keys, count + ARRAY_SIZE(common_keys), written, reader->err) < 0)
        return -1;
    written->action.at_job_end = strcmp(written->when, "job_end") == 0;
    if (!written->action.at_job_end && strcmp(written->when, "now") != 0)
        return refuse(reader, written, "when", "must be \"now\" or \"job_end\"");
    return kinds[kind].read(reader, written, &written->action);
}

int actions_read(struct reader *reader, const config_setting_t *setting, struct actions *actions)
{
    if (!setting)
        return 0;
    bool is_list = config_setting_is_list(setting) || config_setting_is_array(setting);
    size_t count = is_list ? (size_t)config_setting_length(setting) : 1;
    struct action *items = reader_alloc(reader, count, sizeof(*items));

    *actions = (struct actions){ items, 0 };
    for (unsigned i = 0; i < count; i++) {
        struct written written = { .group = is_list ? config_setting_get_elem(setting, i) : setting,
                                   .enabled = true,
                                   .when = "now" };
        if (read_action(reader, &written) < 0)
            return -1;
        if (written.enabled) {
            items[actions->count++] = written.action;
            reader->rule->changes_node |= written.action.changes_node;
        }
    }
    return 0;
}
