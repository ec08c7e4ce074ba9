#include "logmgr/forward.h"

#include "common/clock.h"
#include "lib/call.h"
#include "lib/query.h"
#include "server/access.h"
#include "server/memory.h"

#include <inttypes.h>
#include <stdio.h>

#define HANG_UP_CHECK (200 * USEC_PER_MSEC)
enum {
    FLUSH_BYTES = 64 << 10
};

struct forwarder {
    struct service above;
};

struct passage {
    struct http_request *request;
    struct call *call;
    struct buffer lines;
    bool begun; /* the caller has had some of the answer */
};

struct forwarder *forwarder_create(const struct client_settings *settings, struct endpoints parents)
{
    struct forwarder *forwarder = memory_alloc(1, sizeof(*forwarder));
    struct service *above = &forwarder->above;

    above->mirrored = !parents.count;
    above->title = above->mirrored ? "the state mirror" : "the parent";
    above->daemon = above->mirrored ? "stated" : "logmgrd";
    above->endpoints = above->mirrored ? settings->mirrors.items : parents.items;
    above->count = above->mirrored ? settings->mirrors.count : parents.count;
    above->timeout = settings->timeout;
    above->credentials = memory_require(credentials_create(&settings->proofs));
    return forwarder;
}

void forwarder_destroy(struct forwarder *forwarder)
{
    if (forwarder)
        credentials_destroy(forwarder->above.credentials);
    free(forwarder);
}

struct service *forwarder_above(struct forwarder *forwarder)
{
    return &forwarder->above;
}

static bool encode_query(struct http_request *request, struct buffer *query)
{
    const struct caller *caller = http_caller(request);
    const struct http_param *params;
    size_t count = http_params(request, &params);

    query_encode_param(query, ACCESS_AS_NAME, caller->name);
    query_encode_param(query, ACCESS_AS_ROLE, access_role_name(caller->role));
    if (caller->uid >= 0)
        buffer_printf(query, "&" ACCESS_AS_UID "=%" PRId64, caller->uid);
    for (size_t i = 0; i < count; i++) {
        if (strlen(params[i].value.data) != params[i].value.len) {
            http_fail(request, HTTP_STATUS_BAD_REQUEST, "parameter '%s' holds a NUL", params[i].key);
            return false;
        }
        query_encode_param(query, params[i].key, params[i].value.data);
    }
    memory_require_buffer(query);
    return true;
}

static void copy_change(const struct passage *passage)
{
    char text[24];

    /* A mirror that has answered but named no number is at 0; a refusal may come before it has one. */
    if (call_status(passage->call) != HTTP_STATUS_OK && !call_change(passage->call))
        return;
    snprintf(text, sizeof(text), "%" PRId64, call_change(passage->call));
    http_set_header(passage->request, "Cms-Change", text);
}

static bool flush(struct passage *passage)
{
    memory_require_buffer(&passage->lines);
    if (!passage->begun)
        copy_change(passage);
    passage->begun = true;
    bool taken = http_write(passage->request, buffer_span(&passage->lines), 0) == 0;
    buffer_clear(&passage->lines);
    return taken;
}

static void fail(struct passage *passage, bool is_change, const char *cause)
{
    int status = call_status(passage->call);

    if (buffer_len(&passage->lines) && !flush(passage))
        return;
    copy_change(passage);
    /* A 503 promises that nothing was done. */
    if (is_change && call_is_in_doubt(passage->call))
        http_fail(passage->request, HTTP_STATUS_BAD_GATEWAY, "the change may or may not have been made: %s",
                  cause);
    else if (status == HTTP_STATUS_UNAUTHORIZED)
        http_fail(passage->request, HTTP_STATUS_UNAVAILABLE,
                  "the state mirror does not admit the manager: %s", cause);
    else
        http_fail(passage->request, status > HTTP_STATUS_OK ? status : HTTP_STATUS_UNAVAILABLE, "%s", cause);
}

/* Lines go out whenever the mirror pauses, so a watch is not held up and a long list takes few writes. */
static void pass_answer(struct passage *passage, bool is_change)
{
    struct cms_error err;
    struct span line;

    while (!http_is_gone(passage->request)) {
        int64_t deadline = buffer_len(&passage->lines) ? 0 : clock_steady() + HANG_UP_CHECK;
        enum cms_event event = call_next(passage->call, deadline, &line, &err);
        if (event == CMS_ROW || event == CMS_WARNING) {
            buffer_add_span(&passage->lines, line);
            buffer_add_char(&passage->lines, '\n');
        } else if (event == CMS_FAILED && !passage->begun && call_start_over(passage->call, &err)) {
            buffer_clear(&passage->lines);
        } else if (event == CMS_FAILED) {
            fail(passage, is_change, err.text);
            return;
        }
        bool is_due =
            event == CMS_END || buffer_len(&passage->lines) >= (event == CMS_TIMEOUT ? 1 : FLUSH_BYTES);
        if ((is_due && !flush(passage)) || event == CMS_END)
            return;
    }
    http_fail(passage->request, is_change ? HTTP_STATUS_BAD_GATEWAY : HTTP_STATUS_UNAVAILABLE,
              "the log manager is stopping");
}

void forward_request(struct forwarder *forwarder, struct http_request *request)
{
    struct passage passage = { .request = request };
    struct buffer query = { 0 };

    /* Or a manager that is listed as a mirror would pass the request to itself without end. */
    if (http_caller(request)->is_spoken_for) {
        http_fail(request, HTTP_STATUS_UNAVAILABLE,
                  "a request in another's name is not passed on again; client.mirrors must list cms-stated, "
                  "not a manager");
    } else if (encode_query(request, &query)) {
        struct call_request onward = {
            .http = { http_method(request), http_path(request), buffer_span(&query), http_body(request) },
            .patient = true,
            .repeatable = http_param(request, "request") != NULL,
        };
        http_skip_audit(request);
        passage.call = memory_require(call_open(&forwarder->above, &onward, NULL, NULL));
        pass_answer(&passage, strcmp(onward.http.method, "GET") != 0);
    }
    call_close(passage.call);
    buffer_release(&passage.lines);
    buffer_release(&query);
}
