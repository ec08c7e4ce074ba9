#include "server/switchboard_report.h"

#include "common/clock.h"
#include "common/node_state.h"
#include "common/record.h"
#include "common/take.h"
#include "common/units.h"
#include "server/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    WAIT_MAX_MS = 3600 * 1000,
    AGE_MAX_MS = 24 * 3600 * 1000
};

static bool is_name_char(char c)
{
    return ascii_is_alnum(c) || ascii_is_one_of(c, "._-");
}

int agent_check_name(const char *name, struct cms_error *err)
{
    if (span_consists_of(span_of(name), is_name_char) && ascii_is_alnum(*name) &&
        strlen(name) <= RECORD_NAME_MAX)
        return 0;
    return cms_error_set(err, EINVAL,
                         "'%.60s' is no node's name: that has up to %d letters, digits, '.', '_' or '-'",
                         name ? name : "", RECORD_NAME_MAX);
}

static bool is_id(const char *text)
{
    return span_consists_of(span_of(text), is_name_char) && strlen(text) <= AGENT_ID_MAX;
}

static int read_params(struct agents_report *report, const struct http_request *request,
                       struct cms_error *err)
{
    const struct caller *caller = http_caller(request);
    const char *from = http_param(request, "from");
    const struct http_param *params;

    for (size_t i = 0, count = http_params(request, &params); i < count; i++) {
        const char *key = params[i].key;
        bool is_wait = strcmp(key, "wait") == 0;
        if (strcmp(key, "from") == 0)
            continue;
        if (!is_wait && strcmp(key, "after") != 0)
            return cms_error_set(err, EINVAL, "unknown parameter '%.60s'", key);
        if (units_parse_number(params[i].value.data, 0, is_wait ? WAIT_MAX_MS : INT64_MAX,
                               is_wait ? &report->wait : &report->after, err) < 0)
            return cms_error_set(err, EINVAL, "parameter '%s': %s", key, err->text);
    }
    if (!is_id(from))
        return cms_error_set(err, EINVAL, "parameter 'from' must have 1 to %d letters or digits",
                             AGENT_ID_MAX);
    report->wait *= USEC_PER_MSEC;
    /* With the caller in the key, nobody can collect another's tasks. */
    snprintf(report->caller, sizeof(report->caller), "%s:%" PRId64 ":%s", from, caller->uid, caller->name);
    return 0;
}

static int check_beat(const json_t *line, json_t *beat, struct cms_error *err)
{
    json_t *inventory = json_object_get(beat, "inventory"), *value;
    int state = node_state_parse(span_of(json_text(beat, "state")), NULL);
    int64_t age = json_whole(line, "age_ms");
    const char *key;

    if (!is_id(json_text(beat, "agent")))
        return cms_error_set(err, EINVAL, "a beat needs the id of its 'agent'");
    if (state < 0 || state == NODE_MAINT)
        return cms_error_set(err, EINVAL, "a beat's 'state' is unknown, up, suspect, drain or down");
    if (age < 0 || age > AGE_MAX_MS)
        return cms_error_set(err, EINVAL, "'age_ms' must be from 0 to %d", AGE_MAX_MS);
    json_object_foreach (inventory, key, value)
        if (!*key || !json_is_string(value))
            return cms_error_set(err, EINVAL, "the inventory's '%.60s' must have a name and be a string",
                                 key);
    return 0;
}

static int add_line(json_t *lines, struct span text, struct cms_error *err)
{
    json_error_t problem;

    if (text.len > AGENT_LINE_MAX)
        return cms_error_set(err, EINVAL, "it is over %d KiB", AGENT_LINE_MAX >> 10);
    json_t *line = json_loadb(text.data, text.len, 0, &problem), *beat = json_object_get(line, "beat");
    if (!line)
        return cms_error_set(err, EINVAL, "not JSON: %s", problem.text);
    json_array_append_new(lines, line);
    if (agent_check_name(json_text(line, "node"), err) < 0)
        return -1;
    if (beat && text.len > AGENT_BEAT_MAX)
        return cms_error_set(err, EINVAL, "the beat is over %d KiB", AGENT_BEAT_MAX >> 10);
    if (beat)
        return check_beat(line, beat, err);
    if (!is_id(json_text(line, "task")) || !(json_object_get(line, "result") || json_text(line, "error")))
        return cms_error_set(err, EINVAL, "it needs a 'beat', or a 'task' with a 'result' or an 'error'");
    return 0;
}

static int read_lines(json_t *lines, struct span body, struct cms_error *err)
{
    struct span text;

    take_bom(&body);
    for (size_t number = 1; take_line(&body, &text); number++)
        if (span_trim(text).len && add_line(lines, text, err) < 0)
            return cms_error_set(err, EINVAL, "line %zu: %s", number, err->text);
    return 0;
}

static int check_nodes(const json_t *lines, const struct caller *caller, const struct inventory *inventory,
                       struct cms_error *err)
{
    for (size_t i = 0; i < json_array_size(lines); i++) {
        const char *node = json_text(json_array_get(lines, i), "node");
        if (!access_speaks_for(caller, inventory, span_of(node)))
            return cms_error_set(err, EACCES, "permission denied: the agent of %s may not speak for '%.64s'",
                                 caller->node, node);
    }
    return 0;
}

int agents_report_read(struct agents_report *report, const struct inventory *inventory,
                       struct http_request *request)
{
    struct cms_error err;

    *report = (struct agents_report){ .lines = memory_require(json_array()) };
    if (read_params(report, request, &err) == 0 && read_lines(report->lines, http_body(request), &err) == 0 &&
        check_nodes(report->lines, http_caller(request), inventory, &err) == 0)
        return 0;
    http_fail(request, errno == EACCES ? HTTP_STATUS_FORBIDDEN : HTTP_STATUS_BAD_REQUEST, "%s", err.text);
    json_decref(report->lines);
    return -1;
}
