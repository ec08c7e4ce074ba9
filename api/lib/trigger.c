/* trigger.c - the calls of cms-triggerd's routes. */
#include "lib/handle.h"
#include "lib/stream.h"

#include "common/text.h"

#include <errno.h>

struct cms_stream *cms_triggers(struct cms *cms, struct cms_error *err)
{
    const struct call_request request = { .http = { .method = "GET", .path = "/v1/triggers" } };

    return stream_of_call(&cms->triggers, &request, err);
}

struct cms_stream *cms_trigger_reload(struct cms *cms, struct cms_error *err)
{
    const struct call_request request = { .http = { .method = "POST", .path = "/v1/trigger/reload" },
                                          .patient = true };

    return stream_of_call(&cms->triggers, &request, err);
}

struct cms_stream *cms_trigger_mute(struct cms *cms, const char *name, const char *nodes,
                                    const char *duration, struct cms_error *err)
{
    struct call_request request = { .http = { .method = "POST", .path = "/v1/trigger/mute" } };
    struct cms_stream *stream = NULL;
    struct buffer body = { 0 };

    buffer_add_text(&body, "{\"name\":");
    text_add_json(&body, span_of(name));
    buffer_add_text(&body, ",\"for\":");
    text_add_json(&body, span_of(duration));
    if (nodes) {
        buffer_add_text(&body, ",\"nodes\":");
        text_add_json(&body, span_of(nodes));
    }
    buffer_add_char(&body, '}');
    request.http.body = buffer_span(&body);
    if (body.failed)
        cms_error_set(err, ENOMEM, "out of memory");
    else
        stream = stream_of_call(&cms->triggers, &request, err);
    buffer_release(&body);
    return stream;
}
