#include "logmgr/query/request.h"

#include "common/units.h"
#include "logmgr/join/node_states.h"
#include "server/job_owner.h"
#include "server/memory.h"

#include <errno.h>

enum {
    MAX_CONTEXT = 10000,
    MIN_BARS = 2, /* however long a step is, a range may straddle its end */
    MAX_BARS = 1000,
    TAIL_LINES = 10
};

static int read_number(const struct http_param *param, int64_t min, int64_t max, int64_t *number,
                       struct cms_error *err)
{
    if (units_parse_number(param->value.data, min, max, number, err) < 0)
        return cms_error_set(err, EINVAL, "%s: %s", param->key, err->text);
    return 0;
}

static int read_switch(const struct http_param *param, bool *is_on, struct cms_error *err)
{
    *is_on = span_is(param->value, "1") || span_is(param->value, "true") || !param->value.len;
    if (*is_on || span_is(param->value, "0") || span_is(param->value, "false"))
        return 0;
    return cms_error_set(err, EINVAL, "%s takes 1 or 0, not '%.60s'", param->key, param->value.data);
}

static int read_detail(const struct http_param *param, enum record_detail *detail, struct cms_error *err)
{
    *detail = span_is(param->value, "line")      ? DETAIL_LINE
              : span_is(param->value, "message") ? DETAIL_MESSAGE
                                                 : DETAIL_ALL;
    if (*detail != DETAIL_ALL || span_is(param->value, "all"))
        return 0;
    return cms_error_set(err, EINVAL, "detail takes all, line or message, not '%.60s'", param->value.data);
}

/* Returns 1 for a key that is not a search's own. */
static int read_search_param(struct query_request *request, const struct http_param *param,
                             struct cms_error *err)
{
    const struct {
        const char *key;
        bool *is_on;
    } switches[] = {
        { "count", &request->count },
        { "nodeset", &request->nodeset },
        { "with_pattern", &request->with_pattern },
        { "new", &request->only_new },
    };

    for (size_t i = 0; i < ARRAY_SIZE(switches); i++)
        if (strcmp(param->key, switches[i].key) == 0)
            return read_switch(param, switches[i].is_on, err);
    if (strcmp(param->key, "context") == 0)
        return read_number(param, 0, MAX_CONTEXT, &request->context, err);
    if (strcmp(param->key, "histogram") == 0)
        return read_number(param, MIN_BARS, MAX_BARS, &request->histogram, err);
    return strcmp(param->key, "by") == 0 ? group_keys_add(&request->by, param->value, err) : 1;
}

static bool is_key(const struct http_param *param, const char *key)
{
    return strcmp(param->key, key) == 0;
}

static bool names_job(const struct query_request *request, const struct http_param *param)
{
    return request->kind != QUERY_SILENT && is_key(param, request->kind == QUERY_JOB ? "id" : "job");
}

static bool names_state(const struct query_request *request, const struct http_param *param)
{
    return request->kind != QUERY_JOB && is_key(param, "node_state");
}

/* Returns 1 for a key that this kind of request does not take. */
static int read_param(struct query_request *request, const struct http_param *param, struct cms_error *err)
{
    if (names_job(request, param) || names_state(request, param)) {
        request->follows_state = true;
        return 0;
    }
    if (request->kind == QUERY_SILENT && is_key(param, "for"))
        return units_parse_duration(param->value.data, &request->silence, err);
    if (request->kind == QUERY_JOB || (request->kind == QUERY_SILENT && !is_key(param, "nodes")))
        return 1;
    if (is_key(param, "detail"))
        return read_detail(param, &request->detail, err);
    if (is_key(param, "limit"))
        return read_number(param, 0, INT64_MAX, &request->limit, err);
    if (request->kind == QUERY_TAIL && is_key(param, "cursor")) {
        request->cursor = param->value.len ? param->value.data : NULL;
        return 0;
    }
    if (request->kind == QUERY_TAIL && is_key(param, "clock"))
        return read_switch(param, &request->with_clock, err);
    if (request->kind == QUERY_TAIL && is_key(param, "places"))
        return read_switch(param, &request->with_places, err);
    int result = filter_add(request->filter, param->key, param->value, err);
    return result == 1 && request->kind == QUERY_SEARCH ? read_search_param(request, param, err) : result;
}

static int read_params(struct query_request *request, const struct http_request *http, struct cms_error *err)
{
    const struct http_param *params;
    size_t count = http_params(http, &params);

    for (size_t i = 0; i < count; i++) {
        int result = is_key(&params[i], "tz") ? 0 : read_param(request, &params[i], err);
        if (result != 0)
            return result < 0 ? cms_error_set(err, EINVAL, "%s", err->text)
                              : cms_error_set(err, EINVAL, "unknown parameter '%.60s'", params[i].key);
    }
    return 0;
}

static int look_up_state(struct query_request *request, const struct http_request *http,
                         struct database *database, struct cms_error *err)
{
    struct database_connection *connection = database_acquire(database, err);
    const struct http_param *params;
    size_t count = http_params(http, &params);
    struct nodeset *nodes = NULL;
    int result = connection ? 0 : -1;

    for (const struct http_param *param = params; param < params + count && result == 0; param++) {
        if (names_job(request, param)) {
            result = job_scope_add(&request->jobs, connection, request->roster, request->caller, param->value,
                                   err);
        } else if (names_state(request, param)) {
            nodes = nodes ? nodes : memory_require(nodeset_create());
            result = node_states_select(connection, param->value, nodes, err);
        }
    }
    filter_confine_to_nodes(request->filter, nodes);
    database_release(connection);
    return result;
}

static int load_ownership(struct query_request *request, struct database *database, struct cms_error *err)
{
    const struct filter_bounds *bounds = filter_bounds(request->filter);
    bool looks_further_back = bounds->by_received || request->context || request->only_new;
    struct database_connection *connection = database_acquire(database, err);

    if (connection)
        request->ownership = ownership_load(connection, request->roster, request->caller,
                                            looks_further_back ? INT64_MIN : bounds->since, err);
    database_release(connection);
    request->follows_state = true;
    return request->ownership ? 0 : -1;
}

static int check_combination(const struct query_request *request, struct cms_error *err)
{
    int summaries = request->count + request->nodeset + (request->by.count > 0);

    if (request->kind == QUERY_JOB && request->jobs.count != 1)
        return cms_error_set(err, EINVAL, "give one id");
    if (request->kind == QUERY_SILENT && !request->silence)
        return cms_error_set(err, EINVAL, "say for how long, as in for=10m");
    if (request->histogram &&
        (summaries || request->context || request->with_pattern || request->limit != NO_LIMIT))
        return cms_error_set(err, EINVAL, "histogram goes with filters alone");
    if (summaries > 1)
        return cms_error_set(err, EINVAL, "choose one of count, by and nodeset");
    if (summaries && (request->context || request->with_pattern))
        return cms_error_set(err, EINVAL,
                             "context and with_pattern are for records, not for count, by or nodeset");
    if (request->only_new && group_keys_find(&request->by, BY_PATTERN) < 0)
        return cms_error_set(err, EINVAL, "new needs grouping by pattern");
    if (request->only_new && filter_bounds(request->filter)->since == INT64_MIN)
        return cms_error_set(err, EINVAL, "new needs since: it keeps the patterns not seen before then");
    if ((request->count || request->nodeset) && request->limit != NO_LIMIT)
        return cms_error_set(err, EINVAL, "a limit is for records and groups, not for count or nodeset");
    return 0;
}

int query_request_read(struct query_request *request, const struct http_request *http, enum query_kind kind,
                       const struct query_context *context, int64_t now, struct cms_error *err)
{
    *request = (struct query_request){ .kind = kind,
                                       .now = now,
                                       .caller = http_caller(http),
                                       .limit = kind == QUERY_TAIL ? TAIL_LINES : NO_LIMIT };
    bool is_confined = job_owner_is_confined(request->caller);
    if (is_confined && http_param(http, "node_state"))
        return cms_error_set(err, EPERM, "permission denied: node_state needs the role reader");
    request->zone = zone_open(http_param(http, "tz"), err);
    if (!request->zone)
        return cms_error_set(err, EINVAL, "%s", err->text);
    request->roster =
        roster_acquire(context->rosters, !roster_database_is_away(context->rosters) || kind != QUERY_TAIL);
    request->filter = memory_require(filter_create(now, request->zone));
    filter_use_inventory(request->filter, request->roster->inventory);
    if (read_params(request, http, err) < 0)
        return -1;
    if (!context->database && (request->follows_state || is_confined))
        return cms_error_set(err, EINVAL, "a relay knows no jobs or node states: ask the head");
    if (request->follows_state && look_up_state(request, http, context->database, err) < 0)
        return -1;
    if (filter_finish(request->filter, err) < 0 || check_combination(request, err) < 0)
        return cms_error_set(err, EINVAL, "%s", err->text);
    request->has_since = filter_bounds(request->filter)->since != INT64_MIN;
    filter_confine_since(request->filter, job_scope_since(&request->jobs));
    request->by.zone = request->zone;
    request->by.by_received = filter_bounds(request->filter)->by_received;
    request->by.roster = request->roster;
    return is_confined ? load_ownership(request, context->database, err) : 0;
}

void query_request_release(struct query_request *request)
{
    if (request->filter)
        filter_destroy(request->filter);
    if (request->zone)
        zone_close(request->zone);
    ownership_destroy(request->ownership);
    job_scope_release(&request->jobs);
    roster_release(request->roster);
}
