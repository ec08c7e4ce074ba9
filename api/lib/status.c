/* status.c - asking every daemon in turn how it is. */
#include "common/text.h"
#include "lib/handle.h"
#include "lib/stream.h"

#include <errno.h>

struct status_stream {
    struct cms_stream stream;
    struct service *services[4], **service; /* the list ends with NULL */
    size_t asked;
    struct buffer line;
};

/* Adds the members that only the client knows to an object that lacks its closing brace. */
static void close_object(struct buffer *out, const struct endpoint *endpoint, bool reachable)
{
    buffer_add_text(out, buffer_len(out) > 1 ? ",\"address\":" : "\"address\":");
    text_add_json(out, span_of(endpoint->text));
    buffer_printf(out, ",\"reachable\":%s}", reachable ? "true" : "false");
}

static void describe_failure(struct buffer *out, const struct service *service, const char *cause,
                             bool is_denied)
{
    buffer_printf(out, "{\"daemon\":\"%s\",\"ok\":false,%s\"problems\":[", service->daemon,
                  is_denied ? "\"denied\":true," : "");
    text_add_json(out, span_of(cause));
    buffer_add_char(out, ']');
}

static enum cms_event next_status(struct cms_stream *stream, int64_t deadline, struct cms_error *err)
{
    struct status_stream *status = (struct status_stream *)stream;
    struct span line;

    if (status->asked == (*status->service)->count) {
        if (!*++status->service)
            return CMS_END;
        status->asked = 0;
    }
    const struct call_request request = { .http = { .method = "GET", .path = "/v1/status" },
                                          .only = &(*status->service)->endpoints[status->asked] };
    if (!stream->call)
        stream->call = call_open(*status->service, &request, &stream->waiter, err);
    if (!stream->call)
        return CMS_FAILED;

    enum cms_event event = call_next(stream->call, deadline, &line, err);
    if (event == CMS_TIMEOUT || event == CMS_WARNING || (event == CMS_FAILED && errno == ECANCELED))
        return event;
    bool is_denied = call_status(stream->call) == 401 || call_status(stream->call) == 403;
    buffer_clear(&status->line);
    if (event == CMS_ROW)
        buffer_add(&status->line, line.data, line.len - 1);
    else
        describe_failure(&status->line, *status->service,
                         event == CMS_END ? "the answer is empty" : err->text, is_denied);
    close_object(&status->line, request.only, event == CMS_ROW || is_denied);
    call_close(stream->call);
    stream->call = NULL;
    status->asked++;
    row_set(&stream->row, buffer_span(&status->line));
    return status->line.failed ? cms_error_set(err, ENOMEM, "out of memory") : CMS_ROW;
}

static void release_status(struct cms_stream *stream)
{
    buffer_release(&((struct status_stream *)stream)->line);
}

struct cms_stream *cms_status(struct cms *cms, struct cms_error *err)
{
    static const struct stream_kind kind = { sizeof(struct status_stream), next_status, release_status };
    struct status_stream *status = stream_create(&kind, err);

    if (!status)
        return NULL;
    struct service **next = status->service = status->services;
    *next++ = &cms->managers;
    if (cms->mirrors.endpoints != cms->managers.endpoints)
        *next++ = &cms->mirrors;
    if (cms->names_triggers)
        *next = &cms->triggers;
    return &status->stream;
}
