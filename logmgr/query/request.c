#include "logmgr/query/request.h"

#include "common/clock.h"
#include "common/units.h"
#include "server/memory.h"

#include <errno.h>

enum {
    MAX_CONTEXT = 10000,
    TAIL_LINES = 10
};

static int read_number(const struct http_param *param, int64_t max, int64_t *number, struct cms_error *err)
{
    if (units_parse_number(param->value.data, 0, max, number, err) < 0)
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
        return read_number(param, MAX_CONTEXT, &request->context, err);
    return strcmp(param->key, "by") == 0 ? group_keys_add(&request->by, param->value, err) : 1;
}

static int read_param(struct query_request *request, const struct http_param *param, bool is_tail,
                      struct cms_error *err)
{
    int result = filter_add(request->filter, param->key, param->value, err);

    if (result == 1 && !is_tail)
        result = read_search_param(request, param, err);
    if (result != 1)
        return result;
    if (strcmp(param->key, "limit") == 0)
        return read_number(param, INT64_MAX, &request->limit, err);
    if (is_tail && strcmp(param->key, "cursor") == 0)
        request->cursor = param->value.len ? param->value.data : NULL;
    else if (strcmp(param->key, "tz") != 0)
        return cms_error_set(err, EINVAL, "unknown parameter '%.60s'", param->key);
    return 0;
}

static int check_combination(const struct query_request *request, struct cms_error *err)
{
    int summaries = request->count + request->nodeset + (request->by.count > 0);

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

int query_request_read(struct query_request *request, const struct http_request *http, bool is_tail,
                       struct cms_error *err)
{
    const struct http_param *params;
    size_t count = http_params(http, &params);

    *request = (struct query_request){ .limit = is_tail ? TAIL_LINES : NO_LIMIT };
    request->zone = zone_open(http_param(http, "tz"), err);
    if (!request->zone)
        return -1;
    request->filter = memory_require(filter_create(clock_now(), request->zone));
    for (size_t i = 0; i < count; i++)
        if (read_param(request, &params[i], is_tail, err) < 0)
            return -1;
    if (filter_finish(request->filter, err) < 0)
        return -1;
    request->by.zone = request->zone;
    request->by.by_received = filter_bounds(request->filter)->by_received;
    return check_combination(request, err);
}

void query_request_release(struct query_request *request)
{
    if (request->filter)
        filter_destroy(request->filter);
    if (request->zone)
        zone_close(request->zone);
}
