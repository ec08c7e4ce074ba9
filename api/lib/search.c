/* search.c - the calls whose answer is one request's lines. */
#include "lib/handle.h"
#include "lib/query.h"
#include "lib/stream.h"

#include <errno.h>

struct cms_stream *cms_search(struct cms *cms, const struct cms_query *query, struct cms_error *err)
{
    struct call_request request = { .http = { .method = "GET", .path = "/v1/search" }, .patient = true };
    struct cms_stream *stream = NULL;
    struct buffer params = { 0 };

    query_encode(&params, query);
    request.http.query = buffer_span(&params);
    if (params.failed)
        cms_error_set(err, ENOMEM, "out of memory");
    else
        stream = stream_of_call(&cms->managers, &request, err);
    buffer_release(&params);
    return stream;
}

struct cms_stream *cms_compact(struct cms *cms, struct cms_error *err)
{
    const struct call_request request = { .http = { .method = "POST", .path = "/v1/compact" },
                                          .patient = true };

    return stream_of_call(&cms->managers, &request, err);
}
