#include "lib/answer.h"

#include "lib/held.h"
#include "lib/query.h"

#include <errno.h>

enum {
    HELD_MAX = 8 << 20
};

struct answer {
    struct cms_stream stream;
    bool is_change, allows_absence, allows_part;
    struct held held;
    bool complete, passing;
    int cause; /* not 0 once a partial answer has ended, with failure as its text */
    struct cms_error failure;
};

static enum cms_event fail(const struct answer *answer, struct cms_error *err)
{
    int cause = errno;

    if (answer->allows_absence && cause == ENOSYS)
        return CMS_END;
    if (answer->is_change && call_is_in_doubt(answer->stream.call))
        return cms_error_set(
            err, ETIMEDOUT, "%s%s",
            span_starts_with(span_of(err->text), CALL_DOUBT) ? "" : CALL_DOUBT "have been made: ", err->text);
    return cms_error_set(err, answer->is_change && cause == ETIMEDOUT ? EAGAIN : cause, "%s", err->text);
}

static enum cms_event next_of_answer(struct cms_stream *stream, int64_t deadline, struct cms_error *err)
{
    struct answer *answer = (struct answer *)stream;
    struct span line;

    while (!answer->complete && !(answer->passing && held_has_any(&answer->held))) {
        enum cms_event event = call_next(stream->call, deadline, &line, err);
        if (event == CMS_TIMEOUT)
            return event;
        if (event == CMS_FAILED && (answer->passing || !call_start_over(stream->call, err))) {
            if (!answer->allows_part || !held_has_any(&answer->held) || errno == ECANCELED)
                return fail(answer, err);
            answer->cause = errno;
            answer->failure = *err;
            answer->complete = true;
        } else if (event == CMS_FAILED) {
            held_clear(&answer->held);
        } else if (event == CMS_END) {
            answer->complete = true;
        } else if (held_add(&answer->held, event, event == CMS_ROW ? line : span_of(err->text), err) < 0) {
            return CMS_FAILED;
        }
        answer->passing |= buffer_len(&answer->held.lines) > HELD_MAX;
    }
    if (answer->cause && !held_has_any(&answer->held))
        return cms_error_set(err, answer->cause, "%s", answer->failure.text);
    return held_pass(&answer->held, &stream->row, err);
}

static void release_answer(struct cms_stream *stream)
{
    buffer_release(&((struct answer *)stream)->held.lines);
}

void answer_encode_min_change(struct buffer *out, const struct service *service)
{
    int64_t seen = service->seen_change;

    if (seen > 0)
        query_encode_number(out, "min_change", seen);
}

struct cms_stream *answer_open(struct service *service, const struct exchange_request *request,
                               const struct cms_query *query, struct cms_error *err)
{
    static const struct stream_kind kind = { sizeof(struct answer), next_of_answer, release_answer };
    struct answer *answer = stream_create(&kind, err);
    struct call_request kept = { .http = *request, .patient = true, .repeatable = true };

    if (!answer)
        return NULL;
    struct cms_stream *stream = &answer->stream;
    answer->is_change = strcmp(request->method, "GET") != 0;
    buffer_add_span(&stream->query, request->query);
    if (query)
        query_encode(&stream->query, query);
    answer_encode_min_change(&stream->query, service);
    kept.http.query = buffer_span(&stream->query);
    if (stream->query.failed)
        cms_error_set(err, ENOMEM, "out of memory");
    else
        stream->call = call_open(service, &kept, &stream->waiter, err);
    if (stream->call)
        return stream;
    cms_stream_close(stream);
    return NULL;
}

struct cms_stream *answer_allow_absence(struct cms_stream *stream)
{
    if (stream)
        ((struct answer *)stream)->allows_absence = true;
    return stream;
}

struct cms_stream *answer_allow_part(struct cms_stream *stream)
{
    if (stream)
        ((struct answer *)stream)->allows_part = true;
    return stream;
}

int answer_take_row(struct cms_stream *stream, struct cms_error *err)
{
    struct cms_error notice;
    int event, result = 0;

    if (!stream)
        return -1;
    while ((event = cms_stream_next(stream, -1, &notice)) == CMS_WARNING) {
        if (err && !result)
            *err = notice;
        result = CMS_WARNING;
    }
    if (event == CMS_FAILED)
        return cms_error_set(err, errno, "%s", notice.text);
    return event == CMS_ROW ? result : cms_error_set(err, ENODATA, "the answer is empty");
}
