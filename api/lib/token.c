/* token.c - the calls that make, list and revoke tokens. */
#include "lib/handle.h"
#include "lib/query.h"
#include "lib/stream.h"

#include <errno.h>

static struct cms_stream *ask(struct cms *cms, const char *method, const char *path,
                              const struct cms_query *query, struct cms_error *err)
{
    struct cms_stream *stream = NULL;
    struct buffer params = { 0 };

    query_encode(&params, query);
    const struct call_request request = { .http = { method, path, .query = buffer_span(&params) },
                                          .patient = true };
    if (params.failed)
        cms_error_set(err, ENOMEM, "out of memory");
    else
        stream = stream_of_call(&cms->managers, &request, err);
    buffer_release(&params);
    return stream;
}

struct cms_stream *cms_token_create(struct cms *cms, const struct cms_query *query, struct cms_error *err)
{
    return ask(cms, "POST", "/v1/token/create", query, err);
}

struct cms_stream *cms_tokens(struct cms *cms, const struct cms_query *query, struct cms_error *err)
{
    return ask(cms, "GET", "/v1/tokens", query, err);
}

struct cms_stream *cms_token_revoke(struct cms *cms, const struct cms_query *query, struct cms_error *err)
{
    return ask(cms, "POST", "/v1/token/revoke", query, err);
}
