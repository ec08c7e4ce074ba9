#include "lib/stream.h"

#include "common/clock.h"

#include <errno.h>

void *stream_create(const struct stream_kind *kind, struct cms_error *err)
{
    struct cms_stream *stream = calloc(1, kind->size);

    if (!stream) {
        cms_error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    stream->kind = kind;
    if (waiter_open(&stream->waiter, err) < 0) {
        cms_stream_close(stream);
        return NULL;
    }
    return stream;
}

void cms_stream_close(struct cms_stream *stream)
{
    int saved_errno = errno;

    if (stream) {
        call_close(stream->call);
        if (stream->kind->release)
            stream->kind->release(stream);
        waiter_close(&stream->waiter);
        buffer_release(&stream->query);
        buffer_release(&stream->cursor);
        row_release(&stream->row);
    }
    free(stream);
    errno = saved_errno;
}

static enum cms_event advance(struct cms_stream *stream, int timeout_ms)
{
    int64_t deadline = timeout_ms < 0 ? NO_DEADLINE
                       : timeout_ms   ? clock_steady() + timeout_ms * USEC_PER_MSEC
                                      : 0;
    enum cms_event event = atomic_load(&stream->waiter.cancelled)
                               ? cms_error_set(&stream->failure, ECANCELED, "cancelled")
                               : stream->kind->next(stream, deadline, &stream->failure);

    if (event == CMS_END || event == CMS_FAILED) {
        stream->over = true;
        stream->errnum = event == CMS_END ? 0 : errno ? errno : EIO;
        call_close(stream->call);
        stream->call = NULL;
    }
    return event;
}

int cms_stream_next(struct cms_stream *stream, int timeout_ms, struct cms_error *err)
{
    row_set(&stream->row, span_of(NULL));
    enum cms_event event = stream->over ? CMS_END : advance(stream, timeout_ms);

    if (stream->errnum)
        return cms_error_set(err, stream->errnum, "%s", stream->failure.text);
    if (err && (event == CMS_WARNING || event == CMS_GAP))
        *err = stream->failure;
    return event;
}

struct cms_row *cms_stream_row(struct cms_stream *stream)
{
    return &stream->row;
}

const char *cms_stream_cursor(const struct cms_stream *stream)
{
    return buffer_len(&stream->cursor) ? buffer_data(&stream->cursor) : NULL;
}

void cms_stream_cancel(struct cms_stream *stream)
{
    waiter_cancel(&stream->waiter);
}

enum cms_event stream_next_of_call(struct cms_stream *stream, int64_t deadline, struct cms_error *err)
{
    struct span line;
    enum cms_event event = call_next(stream->call, deadline, &line, err);

    if (event == CMS_ROW)
        row_set(&stream->row, line);
    return event;
}

struct cms_stream *stream_of_call(struct service *service, const struct call_request *request,
                                  struct cms_error *err)
{
    static const struct stream_kind kind = { sizeof(struct cms_stream), stream_next_of_call, NULL };

    return stream_of_call_as(&kind, service, request, err);
}

struct cms_stream *stream_of_call_as(const struct stream_kind *kind, struct service *service,
                                     const struct call_request *request, struct cms_error *err)
{
    struct cms_stream *stream = stream_create(kind, err);
    struct call_request kept = *request;

    if (!stream)
        return NULL;
    buffer_add_span(&stream->query, request->http.query);
    buffer_add_span(&stream->query, request->http.body);
    kept.http.query = span_make(buffer_span(&stream->query).data, request->http.query.len);
    if (request->http.body.len && !stream->query.failed)
        kept.http.body = span_after(buffer_span(&stream->query), request->http.query.len);
    if (stream->query.failed)
        cms_error_set(err, ENOMEM, "out of memory");
    else
        stream->call = call_open(service, &kept, &stream->waiter, err);
    if (!stream->call) {
        cms_stream_close(stream);
        return NULL;
    }
    return stream;
}

void stream_hang_up(struct cms_stream *stream, struct stream_retry *retry)
{
    call_close(stream->call);
    stream->call = NULL;
    retry->pause = waiter_back_off(retry->pause);
    retry->at = clock_steady() + retry->pause;
}

int stream_reconnect(struct cms_stream *stream, const struct stream_retry *retry,
                     int (*open_call)(struct cms_stream *stream, struct cms_error *err), int64_t deadline,
                     struct cms_error *err)
{
    int64_t now = clock_steady();

    if (now >= retry->at)
        return open_call(stream, err) < 0 ? CMS_FAILED : STREAM_GO_ON;
    if (now >= deadline)
        return CMS_TIMEOUT;
    if (waiter_wait(&stream->waiter, NULL, deadline_min(deadline, retry->at), err) < 0)
        return CMS_FAILED;
    return STREAM_GO_ON;
}
