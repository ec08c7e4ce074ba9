/* watch.c - following changes of state from mirror to mirror, missing and repeating nothing. */
#include "common/clock.h"
#include "common/units.h"
#include "lib/answer.h"
#include "lib/handle.h"
#include "lib/held.h"
#include "lib/query.h"

#include <errno.h>

/* A mirror names its change every second. Leaving one too soon costs only a new connection. */
#define SILENCE_OF_ONE_OF_MANY (1600 * USEC_PER_MSEC)
#define SILENCE_OF_THE_ONLY_ONE (10 * USEC_PER_SEC)

struct watch {
    struct cms_stream stream;
    struct service *service;
    struct buffer filter; /* encoded parameters */
    /* A mirror resumes only between changes, so the rows of one are held until all of them are here. */
    struct held held;
    bool held_is_whole;
    int64_t position; /* the last whole change */
    bool started, answering, in_outage;
    struct stream_retry retry;
};

static int publish_cursor(struct watch *watch, struct cms_error *err)
{
    struct buffer *cursor = &watch->stream.cursor;

    buffer_clear(cursor);
    buffer_add_number(cursor, (uint64_t)watch->position);
    buffer_text(cursor);
    return cursor->failed ? cms_error_set(err, ENOMEM, "out of memory") : 0;
}

static int connect_call(struct cms_stream *stream, struct cms_error *err)
{
    struct watch *watch = (struct watch *)stream;
    struct call_request request = { .http = { .method = "GET", .path = "/v1/watch" }, .patient = true };

    buffer_clear(&stream->query);
    buffer_add_span(&stream->query, buffer_span(&watch->filter));
    query_encode_number(&stream->query, "after", watch->position);
    answer_encode_min_change(&stream->query, watch->service);
    if (stream->query.failed)
        return cms_error_set(err, ENOMEM, "out of memory");
    request.http.query = buffer_span(&stream->query);
    stream->call = call_open(watch->service, &request, &stream->waiter, err);
    return stream->call ? 0 : -1;
}

/* The loss of one mirror is not worth a warning; finding no other is. */
static int lose_connection(struct watch *watch, struct cms_error *err)
{
    bool warns = !watch->answering && !watch->in_outage;

    if (!watch->started || errno == ECANCELED || errno == ENOMEM || call_was_refused(watch->stream.call))
        return CMS_FAILED;
    call_prefer_another(watch->stream.call);
    stream_hang_up(&watch->stream, &watch->retry);
    held_clear(&watch->held);
    watch->in_outage |= warns;
    watch->answering = false;
    if (!warns)
        return STREAM_GO_ON;
    cms_error_set(err, EAGAIN, "%s; reconnecting", err->text);
    return CMS_WARNING;
}

static int read_line(struct watch *watch, struct span line, struct cms_error *err)
{
    static const char mark[] = "{\"change\":";
    struct cms_row *row = &watch->stream.row;

    row_set(row, line);
    if (!span_starts_with(line, mark) || cms_row_text(row, "name"))
        return held_add(&watch->held, CMS_ROW, line, err) < 0 ? CMS_FAILED : STREAM_GO_ON;

    int64_t change = cms_row_number(row, "change");
    watch->position = change > watch->position ? change : watch->position;
    service_note_change(watch->service, change);
    watch->started = watch->answering = true;
    watch->in_outage = false;
    watch->retry.pause = 0;
    call_expect_every(watch->stream.call,
                      watch->service->count > 1 ? SILENCE_OF_ONE_OF_MANY : SILENCE_OF_THE_ONLY_ONE);
    watch->held_is_whole = held_has_any(&watch->held);
    return !watch->held_is_whole && publish_cursor(watch, err) < 0 ? CMS_FAILED : STREAM_GO_ON;
}

static int pass_held(struct watch *watch, struct cms_error *err)
{
    enum cms_event event = held_pass(&watch->held, &watch->stream.row, err);

    watch->held_is_whole = held_has_any(&watch->held);
    return !watch->held_is_whole && publish_cursor(watch, err) < 0 ? CMS_FAILED : event;
}

static int step(struct watch *watch, int64_t deadline, struct cms_error *err)
{
    struct span line;

    if (watch->held_is_whole)
        return pass_held(watch, err);
    if (!watch->stream.call)
        return stream_reconnect(&watch->stream, &watch->retry, connect_call, deadline, err);

    enum cms_event event = call_next(watch->stream.call, deadline, &line, err);
    if (event == CMS_ROW)
        return read_line(watch, line, err);
    if (event == CMS_END)
        cms_error_set(err, ECONNRESET, "%s at %s closed the connection", watch->service->title,
                      call_endpoint(watch->stream.call)->text);
    return event == CMS_END || event == CMS_FAILED ? lose_connection(watch, err) : (int)event;
}

static enum cms_event next_of_watch(struct cms_stream *stream, int64_t deadline, struct cms_error *err)
{
    int event;

    while ((event = step((struct watch *)stream, deadline, err)) == STREAM_GO_ON)
        continue;
    if (event != CMS_ROW)
        row_set(&stream->row, span_of(NULL));
    return event;
}

static void release_watch(struct cms_stream *stream)
{
    struct watch *watch = (struct watch *)stream;

    buffer_release(&watch->filter);
    buffer_release(&watch->held.lines);
}

/* "Now" is fixed here, and not at the first read, so that a change made in between is not missed. */
static int find_start(struct watch *watch, struct cms *cms, const char *cursor, struct cms_error *err)
{
    if (cursor && units_parse_number(cursor, 0, INT64_MAX, &watch->position, NULL) < 0)
        return cms_error_set(err, EINVAL, "'%s' is not the cursor of a watch", cursor);
    if (cursor)
        return 0;
    if (cms_nodes_count(cms, NULL, NULL, 0, err) < 0)
        return -1;
    watch->position = watch->service->seen_change;
    watch->started = true;
    return 0;
}

struct cms_stream *cms_watch(struct cms *cms, const struct cms_query *query, const char *cursor,
                             struct cms_error *err)
{
    static const struct stream_kind kind = { sizeof(struct watch), next_of_watch, release_watch };
    struct watch *watch = stream_create(&kind, err);
    const char *key, *value;

    if (!watch)
        return NULL;
    watch->service = &cms->mirrors;
    for (size_t position = 0; query_next_param(query, &position, &key, &value);)
        query_encode_param(&watch->filter, key, value);
    if (watch->filter.failed)
        cms_error_set(err, ENOMEM, "out of memory");
    else if (find_start(watch, cms, cursor, err) == 0 && publish_cursor(watch, err) == 0)
        return &watch->stream;
    cms_stream_close(&watch->stream);
    return NULL;
}
