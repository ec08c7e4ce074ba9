/* search.c - the calls whose answer is one request's lines. */
#include "common/clock.h"
#include "common/warnings.h"
#include "lib/handle.h"
#include "lib/query.h"
#include "lib/stream.h"

#include <errno.h>

#define STORE_PATIENCE (3 * USEC_PER_SEC)

/* A manager stores what it has acknowledged before it searches, but knows nothing of the others. So each of
 * several is first given a search that can match nothing. */
struct shared_search {
    struct cms_stream stream;
    struct service *service;
    size_t asked;
    struct call *nudge;
};

/* CMS_END once the next manager has stored its records. */
static enum cms_event nudge(struct shared_search *search, int64_t deadline, struct cms_error *err)
{
    const struct call_request request = {
        .http = { .method = "GET", .path = "/v1/search", .query = span_of("count=1&received=1&until=%401") },
        .only = &search->service->endpoints[search->asked],
    };
    enum cms_event event;
    struct span line;

    if (!search->nudge &&
        !(search->nudge = call_open(search->service, &request, &search->stream.waiter, err)))
        return CMS_FAILED;
    call_expect_every(search->nudge, deadline_min(STORE_PATIENCE, search->service->timeout));
    while ((event = call_next(search->nudge, deadline, &line, err)) == CMS_ROW || event == CMS_WARNING)
        continue;
    if (event == CMS_TIMEOUT || (event == CMS_FAILED && errno == ECANCELED))
        return event;
    bool is_missed = event == CMS_FAILED && !call_was_refused(search->nudge);
    if (is_missed && search->service->preferred == search->asked) /* or the search would wait for it again */
        call_prefer_another(search->nudge);
    call_close(search->nudge);
    search->nudge = NULL;
    search->asked++;
    if (!is_missed)
        return CMS_END;
    cms_error_set(err, EAGAIN, WARNING_MISSED_MANAGER "%s", err->text);
    return CMS_WARNING;
}

static enum cms_event next_of_shared(struct cms_stream *stream, int64_t deadline, struct cms_error *err)
{
    struct shared_search *search = (struct shared_search *)stream;

    while (search->asked < search->service->count) {
        enum cms_event event = nudge(search, deadline, err);
        if (event != CMS_END)
            return event;
    }
    return stream_next_of_call(stream, deadline, err);
}

static void release_shared(struct cms_stream *stream)
{
    call_close(((struct shared_search *)stream)->nudge);
}

static struct cms_stream *open_search(struct service *service, const struct call_request *request,
                                      struct cms_error *err)
{
    static const struct stream_kind kind = { sizeof(struct shared_search), next_of_shared, release_shared };

    if (service->count == 1)
        return stream_of_call(service, request, err);
    struct cms_stream *stream = stream_of_call_as(&kind, service, request, err);
    if (stream)
        ((struct shared_search *)stream)->service = service;
    return stream;
}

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
        stream = open_search(&cms->managers, &request, err);
    buffer_release(&params);
    return stream;
}

struct cms_stream *cms_compact(struct cms *cms, struct cms_error *err)
{
    const struct call_request request = { .http = { .method = "POST", .path = "/v1/compact" },
                                          .patient = true };

    return stream_of_call(&cms->managers, &request, err);
}
