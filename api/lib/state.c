/* state.c - the calls that read nodes, jobs and reservations. */
#include "common/node_state.h"
#include "lib/answer.h"
#include "lib/handle.h"
#include "lib/query.h"

#include <errno.h>

#define IS_SAME(state) ((int)CMS_##state == (int)(state))
_Static_assert(IS_SAME(NODE_UNKNOWN) && IS_SAME(NODE_UP) && IS_SAME(NODE_SUSPECT) && IS_SAME(NODE_DRAIN) &&
                   IS_SAME(NODE_DOWN) && IS_SAME(NODE_MAINT) && IS_SAME(NODE_STATES),
               "the public states are numbered like ours");

const char *cms_node_state_name(enum cms_node_state state)
{
    return (unsigned)state < CMS_NODE_STATES ? node_state_name((enum node_state)state) : NULL;
}

/* key may be NULL; else it is one more parameter. */
static struct cms_stream *get(struct service *service, const char *path, const struct cms_query *query,
                              const char *key, const char *value, struct cms_error *err)
{
    struct exchange_request request = { .method = "GET", .path = path };
    struct cms_stream *stream = NULL;
    struct buffer param = { 0 };

    if (key && value)
        query_encode_param(&param, key, value);
    request.query = buffer_span(&param);
    if (key && !value)
        cms_error_set(err, EINVAL, "'%s' is NULL", key);
    else if (param.failed)
        cms_error_set(err, ENOMEM, "out of memory");
    else
        stream = answer_open(service, &request, query, err);
    buffer_release(&param);
    return stream;
}

struct cms_stream *cms_nodes(struct cms *cms, const struct cms_query *query, struct cms_error *err)
{
    return get(&cms->mirrors, "/v1/nodes", query, NULL, NULL, err);
}

struct cms_stream *cms_node_history(struct cms *cms, const struct cms_query *query, struct cms_error *err)
{
    return get(&cms->mirrors, "/v1/node/history", query, NULL, NULL, err);
}

struct cms_stream *cms_jobs(struct cms *cms, const struct cms_query *query, struct cms_error *err)
{
    return get(&cms->mirrors, "/v1/jobs", query, NULL, NULL, err);
}

struct cms_stream *cms_reservations(struct cms *cms, const struct cms_query *query, struct cms_error *err)
{
    return get(&cms->mirrors, "/v1/reservations", query, NULL, NULL, err);
}

struct cms_stream *cms_nodes_silent(struct cms *cms, const struct cms_query *query, struct cms_error *err)
{
    return answer_allow_part(get(&cms->managers, "/v1/silent", query, NULL, NULL, err));
}

struct cms_stream *cms_job(struct cms *cms, const char *id, struct cms_error *err)
{
    return answer_allow_absence(answer_allow_part(get(&cms->managers, "/v1/job", NULL, "id", id, err)));
}

int cms_sync(struct cms *cms, const char *cursor, struct cms_error *err)
{
    struct cms_stream *stream = get(&cms->mirrors, "/v1/sync", NULL, "cursor", cursor, err);
    int event = stream ? CMS_ROW : CMS_FAILED;

    while (event > CMS_END)
        event = cms_stream_next(stream, -1, err);
    cms_stream_close(stream);
    return event;
}

int cms_nodes_count(struct cms *cms, const struct cms_query *query, int64_t *counts, size_t len,
                    struct cms_error *err)
{
    struct cms_stream *stream = get(&cms->mirrors, "/v1/nodes", query, "count", "1", err);
    int result = answer_take_row(stream, err);

    for (size_t state = 0; state < len && result >= 0; state++)
        counts[state] =
            state < CMS_NODE_STATES ? cms_row_number(&stream->row, cms_node_state_name(state)) : 0;
    cms_stream_close(stream);
    return result;
}

static enum cms_node_state state_of(struct cms_row *row)
{
    int state = node_state_parse(span_of(cms_row_text(row, "state")), NULL);

    return state < 0 ? CMS_NODE_UNKNOWN : (enum cms_node_state)state;
}

int cms_node_get_state(struct cms *cms, const char *node, enum cms_node_state *state, struct cms_error *err)
{
    struct cms_stream *stream = get(&cms->mirrors, "/v1/nodes", NULL, "nodes", node, err);
    int result = answer_take_row(stream, err);

    if (result >= 0) {
        *state = state_of(&stream->row);
        if (answer_take_row(stream, NULL) >= 0)
            result = cms_error_set(err, EINVAL, "'%s' stands for more than one node", node);
    } else if (errno == ENODATA) {
        cms_error_set(err, ENODEV, "there is no node '%s'", node);
    }
    cms_stream_close(stream);
    return result;
}
