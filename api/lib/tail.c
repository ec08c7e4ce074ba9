/* tail.c - following the log across lost connections, missing and repeating nothing. */
#include "lib/tail_private.h"

#include "common/clock.h"
#include "common/timestamp.h"
#include "lib/handle.h"
#include "lib/query.h"

#include <errno.h>

/* A manager sends at least a cursor every second. */
#define SHORTEST_SILENCE (3 * USEC_PER_SEC)

enum {
    HELD_MAX = 4 << 20
};

void tail_set_text(struct buffer *buffer, struct span text)
{
    buffer_clear(buffer);
    buffer_add_span(buffer, text);
    buffer_text(buffer);
}

static int connect_call(struct cms_stream *stream, struct cms_error *err)
{
    struct tail *tail = (struct tail *)stream;
    struct call_request request = { .http = { .method = "GET", .path = "/v1/tail" }, .patient = true };

    tail_set_text(&stream->query, buffer_span(&tail->filter));
    if (buffer_len(&tail->position))
        query_encode_param(&stream->query, "cursor", buffer_data(&tail->position));
    else if (buffer_len(&tail->limit))
        query_encode_param(&stream->query, "limit", buffer_data(&tail->limit));
    if (tail->wants_places && !buffer_len(&tail->position))
        query_encode_param(&stream->query, "places", "1");
    if (stream->query.failed)
        return cms_error_set(err, ENOMEM, "out of memory");
    request.http.query = buffer_span(&stream->query);
    request.only = tail->manager ? tail->manager : tail->only;
    stream->call = call_open(tail->service, &request, &stream->waiter, err);
    return stream->call ? 0 : -1;
}

static int lose_connection(struct tail *tail, struct cms_error *err)
{
    bool has_position = buffer_len(&tail->position) > 0;

    if (!tail->manager || errno == ECANCELED || errno == ENOMEM || call_was_refused(tail->stream.call) ||
        (!has_position && tail->overflowed))
        return CMS_FAILED;
    /* An error line before the first cursor is about the request, and would only come again. */
    if (!has_position && errno == EIO)
        return CMS_FAILED;
    stream_hang_up(&tail->stream, &tail->retry);
    held_clear(&tail->held);
    if (!has_position)
        buffer_clear(&tail->places);
    if (tail->in_outage)
        return STREAM_GO_ON;
    tail->in_outage = true;
    cms_error_set(err, EAGAIN, "%s; reconnecting", err->text);
    return CMS_WARNING;
}

static int move_to(struct tail *tail, struct span cursor, struct cms_error *err)
{
    int64_t timeout = tail->service->timeout;

    if (!cursor.len)
        return cms_error_set(err, EPROTO, "%s sent a line without its cursor", tail->service->title);
    tail_set_text(&tail->position, cursor);
    if (!held_has_any(&tail->held))
        tail_set_text(&tail->stream.cursor, cursor);
    tail->in_outage = false;
    tail->has_answered = true;
    tail->retry.pause = 0;
    call_expect_every(tail->stream.call, timeout > SHORTEST_SILENCE ? timeout : SHORTEST_SILENCE);
    return tail->position.failed || tail->stream.cursor.failed ? cms_error_set(err, ENOMEM, "out of memory")
                                                               : 0;
}

/* rest follows the opening quote of the cursor, which needs no escapes. */
static int read_cursor_line(struct tail *tail, struct span rest, struct cms_error *err)
{
    const char *quote = memchr(rest.data, '"', rest.len);
    struct span cursor = span_make(rest.data, quote ? (size_t)(quote - rest.data) : 0);

    if (move_to(tail, cursor, err) < 0)
        return CMS_FAILED;
    rest = span_after(rest, cursor.len + 1);
    if (!span_starts_with(rest, ","))
        return STREAM_GO_ON;
    tail_set_text(&tail->line, rest);
    if (tail->line.failed)
        return cms_error_set(err, ENOMEM, "out of memory");
    buffer_data(&tail->line)[0] = '{';
    row_set(&tail->stream.row, buffer_span(&tail->line));
    return CMS_ROW;
}

static int read_gap(struct tail *tail, struct span line, struct cms_error *err)
{
    struct cms_row *row = &tail->stream.row;

    row_set(row, line);
    if (move_to(tail, span_of(cms_row_text(row, "cursor")), err) < 0)
        return CMS_FAILED;
    const char *cause = cms_row_text(row, "gap");
    cms_error_set(err, ENODATA, "%s", cause ? cause : "records are missing");
    return CMS_GAP;
}

static int read_places(struct tail *tail, struct span line, struct cms_error *err)
{
    row_set(&tail->stream.row, line);
    tail_set_text(&tail->places, span_of(cms_row_text(&tail->stream.row, "places")));
    return tail->places.failed ? cms_error_set(err, ENOMEM, "out of memory") : STREAM_GO_ON;
}

static int hold(struct tail *tail, struct span line, struct cms_error *err)
{
    if (buffer_len(&tail->position))
        return move_to(tail, span_of(NULL), err);
    if (held_add(&tail->held, CMS_ROW, line, err) < 0)
        return CMS_FAILED;
    tail->overflowed |= buffer_len(&tail->held.lines) > HELD_MAX;
    return STREAM_GO_ON;
}

static int read_line(struct tail *tail, struct span line, struct cms_error *err)
{
    static const char cursor_key[] = "{\"cursor\":\"";

    tail->manager = call_endpoint(tail->stream.call);
    if (span_starts_with(line, cursor_key))
        return read_cursor_line(tail, span_after(line, strlen(cursor_key)), err);
    if (span_starts_with(line, "{\"gap\":"))
        return read_gap(tail, line, err);
    if (span_starts_with(line, "{\"places\":"))
        return read_places(tail, line, err);
    if (span_starts_with(line, "{\"end\":"))
        return CMS_END;
    return hold(tail, line, err);
}

static int pass_held(struct tail *tail, struct cms_error *err)
{
    held_pass(&tail->held, &tail->stream.row, err);
    if (!held_has_any(&tail->held))
        tail_set_text(&tail->stream.cursor, buffer_span(&tail->position));
    return tail->stream.cursor.failed ? cms_error_set(err, ENOMEM, "out of memory") : CMS_ROW;
}

static int step(struct tail *tail, int64_t deadline, struct cms_error *err)
{
    struct span line;

    if (held_has_any(&tail->held) && (tail->overflowed || buffer_len(&tail->position)))
        return pass_held(tail, err);
    if (!tail->stream.call)
        return stream_reconnect(&tail->stream, &tail->retry, connect_call, deadline, err);

    enum cms_event event = call_next(tail->stream.call, deadline, &line, err);
    if (event == CMS_ROW)
        return read_line(tail, line, err);
    if (event == CMS_END)
        cms_error_set(err, ECONNRESET, "%s at %s closed the connection", tail->service->title,
                      call_endpoint(tail->stream.call)->text);
    return event == CMS_END || event == CMS_FAILED ? lose_connection(tail, err) : (int)event;
}

static enum cms_event next_of_tail(struct cms_stream *stream, int64_t deadline, struct cms_error *err)
{
    int event;

    while ((event = step((struct tail *)stream, deadline, err)) == STREAM_GO_ON)
        continue;
    return event;
}

static void release_tail(struct cms_stream *stream)
{
    struct tail *tail = (struct tail *)stream;

    buffer_release(&tail->filter);
    buffer_release(&tail->limit);
    buffer_release(&tail->position);
    buffer_release(&tail->held.lines);
    buffer_release(&tail->line);
    buffer_release(&tail->places);
}

/* "5m" and "today" would mean a later time at each reconnection, and what lay between would be missed. */
static int encode_fixed_time(struct buffer *out, const char *key, const char *value, const char *zone_name,
                             struct cms_error *err)
{
    struct zone *zone = zone_open(zone_name, err);
    struct buffer stamp = { 0 };
    int64_t time;
    int result = zone ? timestamp_parse(value, clock_now(), zone, &time, err) : -1;

    if (result == 0) {
        timestamp_add(&stamp, time);
        query_encode_param(out, key, buffer_text(&stamp));
    }
    buffer_release(&stamp);
    zone_close(zone);
    return result;
}

static int read_query(struct tail *tail, const struct cms_query *query, struct cms_error *err)
{
    const char *key, *value;

    for (size_t position = 0; query_next_param(query, &position, &key, &value);) {
        if (strcmp(key, "limit") == 0)
            tail_set_text(&tail->limit, span_of(value));
        else if (strcmp(key, "since") != 0 && strcmp(key, "until") != 0)
            query_encode_param(&tail->filter, key, value);
        else if (encode_fixed_time(&tail->filter, key, value, query_find_param(query, "tz"), err) < 0)
            return -1;
    }
    query_encode_zone(&tail->filter, query);
    if (tail->filter.failed || tail->limit.failed || tail->position.failed || tail->stream.cursor.failed)
        return cms_error_set(err, ENOMEM, "out of memory");
    return 0;
}

struct cms_stream *tail_open(struct cms *cms, const struct endpoint *manager, const struct cms_query *query,
                             const char *cursor, struct cms_error *err)
{
    static const struct stream_kind kind = { sizeof(struct tail), next_of_tail, release_tail };
    struct tail *tail = stream_create(&kind, err);

    if (!tail)
        return NULL;
    tail->service = &cms->managers;
    tail->only = manager;
    tail_set_text(&tail->position, span_of(cursor));
    tail_set_text(&tail->stream.cursor, span_of(cursor));
    if (read_query(tail, query, err) < 0) {
        cms_stream_close(&tail->stream);
        return NULL;
    }
    return &tail->stream;
}
