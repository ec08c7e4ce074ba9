#include "server/http_request.h"

#include "common/clock.h"
#include "common/text.h"
#include "server/memory.h"
#include "server/token_keeper.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/queue.h>

#include <event2/http.h>
#include <openssl/x509.h>

/* A write waits while this much is pending. The loop holds as much again. */
enum {
    MAX_PENDING = 256 << 10,
    MAX_ERROR_LEN = 1024
};

void http_request_init(struct http_request *request)
{
    pthread_mutex_init(&request->lock, NULL);
    pthread_cond_init(&request->has_room, NULL);
    TAILQ_INIT(&request->headers);
    request->pending = memory_require(evbuffer_new());
}

void http_request_release(struct http_request *request)
{
    for (size_t i = 0; i < request->param_count; i++) {
        free((char *)request->params[i].key);
        free((char *)request->params[i].value.data);
    }
    free(request->params);
    X509_free(request->certificate);
    evhttp_clear_headers(&request->headers);
    evbuffer_free(request->pending);
    pthread_cond_destroy(&request->has_room);
    pthread_mutex_destroy(&request->lock);
}

static struct span decode(const char *encoded)
{
    size_t len = 0;
    const char *decoded = memory_require(evhttp_uridecode(encoded, 1, &len));

    return span_make(decoded, len);
}

/* evhttp_parse_query_str() would cut a value at a NUL, and refuse a key without a value. */
bool http_request_read_params(struct http_request *request)
{
    char *copy = memory_copy_text(request->query), *rest = copy, *pair;
    size_t capacity = 0;
    bool valid = true;

    while ((pair = strsep(&rest, "&"))) {
        if (!*pair)
            continue;
        struct span key = decode(strsep(&pair, "="));
        valid &= strlen(key.data) == key.len;
        request->params =
            memory_grow(request->params, request->param_count, &capacity, sizeof(struct http_param));
        request->params[request->param_count++] = (struct http_param){ key.data, decode(pair ? pair : "") };
    }
    free(copy);
    return valid;
}

const struct caller *http_caller(const struct http_request *request)
{
    return &request->caller;
}

const char *http_method(const struct http_request *request)
{
    return request->method;
}

const char *http_path(const struct http_request *request)
{
    return request->path;
}

char *http_request_take_param(struct http_request *request, const char *key)
{
    char *value = NULL;
    size_t kept = 0;

    for (size_t i = 0; i < request->param_count; i++) {
        struct http_param param = request->params[i];
        if (strcmp(param.key, key) != 0) {
            request->params[kept++] = param;
            continue;
        }
        free((char *)param.key);
        free(value);
        value = (char *)param.value.data;
    }
    request->param_count = kept;
    return value;
}

size_t http_params(const struct http_request *request, const struct http_param **params)
{
    *params = request->params;
    return request->param_count;
}

const char *http_param(const struct http_request *request, const char *key)
{
    for (size_t i = request->param_count; i-- > 0;)
        if (strcmp(request->params[i].key, key) == 0)
            return request->params[i].value.data;
    return NULL;
}

bool http_refuse_params(struct http_request *request)
{
    if (request->param_count)
        http_fail(request, HTTP_STATUS_BAD_REQUEST, "unknown parameter '%s'", request->params[0].key);
    return request->param_count;
}

struct span http_body(const struct http_request *request)
{
    size_t len = evbuffer_get_length(request->body);

    return len ? span_make(memory_require(evbuffer_pullup(request->body, -1)), len) : span_of("");
}

void http_note_refusal(struct http_request *request, const char *cause)
{
    if (!request->refusal.text[0])
        cms_error_set(&request->refusal, errno, "%s", cause);
}

void http_skip_audit(struct http_request *request)
{
    request->is_unaudited = true;
}

void http_note_storage_change(struct http_request *request)
{
    request->changes_storage = true;
}

void http_refresh_tokens(struct http_request *request)
{
    if (request->tokens)
        token_keeper_catch_up(request->tokens);
}

void http_set_header(struct http_request *request, const char *name, const char *value)
{
    if (request->streaming)
        return;
    evhttp_remove_header(&request->headers, name);
    evhttp_add_header(&request->headers, name, value);
}

static void add_pending(struct http_request *request, struct span bytes)
{
    if (bytes.len && evbuffer_add(request->pending, bytes.data, bytes.len) < 0)
        memory_require(NULL);
}

/* The first answer stands. It is sent when the handler returns. */
static void answer(struct http_request *request, int status, struct span json)
{
    if (request->status)
        return;
    request->status = status;
    pthread_mutex_lock(&request->lock);
    add_pending(request, json);
    add_pending(request, span_of("\n"));
    pthread_mutex_unlock(&request->lock);
}

void http_reply(struct http_request *request, int status, json_t *body)
{
    char *text = json_dumps(body, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));

    if (text)
        answer(request, status, span_of(text));
    else
        http_fail(request, HTTP_STATUS_UNAVAILABLE, "the answer cannot be written as JSON");
    free(text);
    json_decref(body);
}

void http_reply_lines(struct http_request *request, struct span lines)
{
    answer(request, HTTP_STATUS_OK, lines);
}

void http_reply_file(struct http_request *request, const char *type, const char *tag, struct span bytes)
{
    const char *cached = request->cached_tags;
    char length[24];

    if (strcmp(request->method, "GET") != 0 && strcmp(request->method, "HEAD") != 0) {
        snprintf(request->allowed_methods, sizeof(request->allowed_methods), "GET, HEAD");
        http_fail(request, HTTP_STATUS_BAD_METHOD, "%s takes GET, not %s", request->path, request->method);
        return;
    }
    http_set_header(request, "Content-Type", type);
    http_set_header(request, "ETag", tag);
    if (cached && (strstr(cached, tag) || strcmp(cached, "*") == 0)) {
        request->status = HTTP_STATUS_NOT_MODIFIED;
        return;
    }
    snprintf(length, sizeof(length), "%zu", bytes.len);
    http_set_header(request, "Content-Length", length); /* evhttp gives a HEAD none */
    request->status = HTTP_STATUS_OK;
    pthread_mutex_lock(&request->lock);
    add_pending(request, bytes);
    pthread_mutex_unlock(&request->lock);
}

void http_fail(struct http_request *request, int status, const char *format, ...)
{
    char cause[MAX_ERROR_LEN];
    struct buffer json = { 0 };
    va_list args;

    va_start(args, format);
    vsnprintf(cause, sizeof(cause), format, args);
    va_end(args);
    if (status == HTTP_STATUS_UNAUTHORIZED || status == HTTP_STATUS_FORBIDDEN)
        http_note_refusal(request, cause);
    request->is_in_doubt |= span_starts_with(span_of(cause), CALL_DOUBT);
    buffer_add_text(&json, "{\"error\":");
    text_add_json(&json, span_of(cause));
    buffer_add_char(&json, '}');
    memory_require_buffer(&json);
    answer(request, status, buffer_span(&json));
    buffer_release(&json);
}

/* Called with the lock held. */
static bool await_room(struct http_request *request, int64_t timeout)
{
    int64_t deadline = timeout ? clock_steady() + timeout : 0;

    while (!request->gone && evbuffer_get_length(request->pending) >= MAX_PENDING) {
        if (!deadline)
            pthread_cond_wait(&request->has_room, &request->lock);
        else if (clock_wait(&request->has_room, &request->lock, deadline) != 0)
            return false;
    }
    return !request->gone;
}

int http_write(struct http_request *request, struct span lines, int64_t timeout)
{
    pthread_mutex_lock(&request->lock);
    bool taken = !request->status && await_room(request, timeout);
    bool is_news = taken && !evbuffer_get_length(request->pending);
    if (taken) {
        add_pending(request, lines);
        request->streaming = true;
    }
    pthread_mutex_unlock(&request->lock);
    if (is_news)
        event_active(request->wake, 0, 0);
    request->lost_lines |= !taken;
    return taken ? 0 : -1;
}

bool http_is_gone(const struct http_request *request)
{
    return atomic_load_explicit(&request->gone, memory_order_relaxed);
}

void http_request_abandon(struct http_request *request)
{
    pthread_mutex_lock(&request->lock);
    request->gone = true;
    pthread_cond_signal(&request->has_room);
    pthread_mutex_unlock(&request->lock);
}

void http_request_finish(struct http_request *request)
{
    /* Under the lock, or the loop could see finished and free the event before it is used. */
    pthread_mutex_lock(&request->lock);
    request->finished = !request->holds;
    if (request->finished)
        event_active(request->wake, 0, 0);
    else
        request->holds--;
    pthread_mutex_unlock(&request->lock);
}

void http_hold(struct http_request *request)
{
    request->holds++;
}

void http_let_go(struct http_request *request)
{
    http_request_finish(request);
}

int http_peer_pid(const struct http_request *request)
{
    return request->peer_pid;
}
