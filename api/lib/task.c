/* task.c - asking the agents of nodes to do something. */
#include "common/text.h"
#include "lib/handle.h"
#include "lib/stream.h"

#include <errno.h>

struct cms_stream *cms_node_task(struct cms *cms, const char *nodes, const char *kind, const char *args_json,
                                 int timeout_ms, struct cms_error *err)
{
    struct call_request request = { .http = { .method = "POST", .path = "/v1/node/task" }, .patient = true };
    struct cms_stream *stream = NULL;
    struct buffer body = { 0 };

    buffer_add_text(&body, "{\"nodes\":");
    text_add_json(&body, span_of(nodes));
    buffer_add_text(&body, ",\"kind\":");
    text_add_json(&body, span_of(kind));
    if (timeout_ms > 0)
        buffer_printf(&body, ",\"timeout\":\"%dms\"", timeout_ms);
    buffer_printf(&body, ",\"args\":%s}", args_json ? args_json : "{}");
    request.http.body = buffer_span(&body);
    if (body.failed)
        cms_error_set(err, ENOMEM, "out of memory");
    else
        stream = stream_of_call(&cms->mirrors, &request, err);
    buffer_release(&body);
    return stream;
}

struct cms_stream *cms_node_run(struct cms *cms, const char *nodes, const char *action, const char *cause,
                                int timeout_ms, struct cms_error *err)
{
    struct cms_stream *stream = NULL;
    struct buffer args = { 0 };

    buffer_add_text(&args, "{\"name\":");
    text_add_json(&args, span_of(action));
    buffer_add_text(&args, ",\"cause\":");
    text_add_json(&args, text_cut(span_of(cause), 1024));
    buffer_add_char(&args, '}');
    const char *text = buffer_text(&args);
    if (args.failed)
        cms_error_set(err, ENOMEM, "out of memory");
    else
        stream = cms_node_task(cms, nodes, "action", text, timeout_ms, err);
    buffer_release(&args);
    return stream;
}
