/* tail_all.c - following several managers as one stream.
 * The first that answers leads: it gives the earlier matches of all, from one snapshot of the database, and
 * the places in that snapshot where the others go on. The cursor is those of the managers, with commas
 * between. A manager finds its own place in it, so the list of managers may be reordered. */
#include "common/clock.h"
#include "lib/handle.h"
#include "lib/tail_private.h"

#include <errno.h>

enum {
    TURN_ROWS = 256, /* from one manager, while others may have some too */
    JOURNAL_ID_LEN = 16,
};

struct member {
    struct tail *tail;
    struct buffer place; /* its part of the cursor, until its tail has answered */
    bool has_ended;
};

struct tail_all {
    struct cms_stream stream;
    struct tail *lead; /* until it has given the earlier matches */
    struct member *members;
    struct pollfd *fds;
    size_t count, turn, rows_in_turn;
};

static int out_of_memory(struct cms_error *err)
{
    return cms_error_set(err, ENOMEM, "out of memory");
}

static void write_cursor(struct tail_all *all)
{
    struct buffer *cursor = &all->stream.cursor;

    buffer_clear(cursor);
    for (const struct member *member = all->members; member < all->members + all->count; member++) {
        if (member > all->members)
            buffer_add_char(cursor, ',');
        buffer_add_span(
            cursor, buffer_span(member->tail->has_answered ? &member->tail->stream.cursor : &member->place));
    }
    buffer_text(cursor);
}

static void set_place(struct member *member, struct span own, struct span to_send)
{
    tail_set_text(&member->place, own);
    tail_set_text(&member->tail->position, to_send);
}

/* A manager that has no part in the cursor was never reached, and starts with what comes next. */
static void resume(struct tail_all *all, const char *cursor)
{
    const char *part = cursor;

    for (size_t i = 0; i < all->count; i++) {
        struct span own = part ? span_make(part, strcspn(part, ",")) : span_of(cursor);
        set_place(&all->members[i], own, span_of(own.len ? cursor : NULL));
        part = part && part[own.len] ? part + own.len + 1 : NULL;
    }
}

static void end_lead(struct tail_all *all)
{
    struct tail *lead = all->lead;
    struct member *own = &all->members[lead->manager - lead->service->endpoints];

    for (size_t i = 0; i < all->count; i++)
        set_place(&all->members[i], buffer_span(&lead->places), buffer_span(&lead->places));
    cms_stream_close(&own->tail->stream);
    own->tail = lead;
    all->lead = NULL;
}

/* One manager may be listed under two addresses. */
static bool repeats_another(const struct tail_all *all, const struct member *member)
{
    for (const struct member *other = all->members; other < all->members + all->count; other++)
        if (other != member && !other->has_ended && other->tail->has_answered &&
            strncmp(buffer_data(&other->tail->position), buffer_data(&member->tail->position),
                    JOURNAL_ID_LEN) == 0)
            return true;
    return false;
}

static bool none_can_be_reached(const struct tail_all *all)
{
    for (size_t i = 0; i < all->count; i++)
        if (all->members[i].tail->has_answered || !all->members[i].tail->in_outage)
            return false;
    return true;
}

static enum cms_event look_at(struct tail_all *all, struct tail *tail, struct cms_error *err)
{
    enum cms_event event = tail->stream.kind->next(&tail->stream, 0, err);

    if (event == CMS_ROW)
        row_set(&all->stream.row, tail->stream.row.json);
    return event;
}

static enum cms_event look_at_member(struct tail_all *all, struct member *member, struct cms_error *err)
{
    struct tail *tail = member->tail;
    bool had_answered = tail->has_answered;
    enum cms_event event = look_at(all, tail, err);

    if (event == CMS_END || (!had_answered && tail->has_answered && repeats_another(all, member))) {
        member->has_ended = true;
        call_close(tail->stream.call);
        tail->stream.call = NULL;
        return CMS_TIMEOUT;
    }
    if (event == CMS_WARNING && none_can_be_reached(all))
        return cms_error_set(err, ENOTCONN, "none of the %zu managers answers: %s", all->count, err->text);
    if (event == CMS_WARNING && tail->in_outage && !buffer_len(&tail->position))
        cms_error_set(err, EAGAIN, "%s, but what it logs until then will not be shown", err->text);
    return event;
}

/* CMS_TIMEOUT if no manager has anything now. */
static enum cms_event look_at_members(struct tail_all *all, struct cms_error *err)
{
    size_t ended = 0;

    for (size_t i = 0; i < all->count; i++) {
        struct member *member = &all->members[all->turn];
        enum cms_event event = member->has_ended ? CMS_TIMEOUT : look_at_member(all, member, err);
        if (event == CMS_TIMEOUT || ++all->rows_in_turn == TURN_ROWS) {
            all->turn = (all->turn + 1) % all->count;
            all->rows_in_turn = 0;
        }
        if (event != CMS_TIMEOUT)
            return event;
        ended += member->has_ended;
    }
    return ended == all->count ? CMS_END : CMS_TIMEOUT;
}

static enum cms_event look(struct tail_all *all, struct cms_error *err)
{
    if (!all->lead)
        return look_at_members(all, err);
    enum cms_event event = look_at(all, all->lead, err);
    if (event == CMS_FAILED || !buffer_len(&all->lead->stream.cursor))
        return event;
    struct member *own = &all->members[all->lead->manager - all->lead->service->endpoints];
    end_lead(all);
    own->has_ended = event == CMS_END;
    return event == CMS_END || event == CMS_TIMEOUT ? look_at_members(all, err) : event;
}

static int wait_for_any(struct tail_all *all, int64_t deadline, struct cms_error *err)
{
    size_t used = 0;

    for (size_t i = 0; i < (all->lead ? 1 : all->count); i++) {
        const struct tail *tail = all->lead ? all->lead : all->members[i].tail;
        if (tail->stream.call) {
            deadline = deadline_min(deadline, call_watch(tail->stream.call, &all->fds[used]));
            used += 2;
        } else if (!all->members[i].has_ended) {
            deadline = deadline_min(deadline, tail->retry.at);
        }
    }
    return waiter_wait_many(&all->stream.waiter, all->fds, used, deadline, err);
}

static enum cms_event next_of_all(struct cms_stream *stream, int64_t deadline, struct cms_error *err)
{
    struct tail_all *all = (struct tail_all *)stream;
    enum cms_event event;

    while ((event = look(all, err)) == CMS_TIMEOUT && clock_steady() < deadline)
        if (wait_for_any(all, deadline, err) < 0)
            return CMS_FAILED;
    if (!all->lead && event != CMS_FAILED)
        write_cursor(all);
    return stream->cursor.failed ? out_of_memory(err) : event;
}

static void release_all(struct cms_stream *stream)
{
    struct tail_all *all = (struct tail_all *)stream;

    cms_stream_close((struct cms_stream *)all->lead);
    for (size_t i = 0; i < all->count; i++) {
        cms_stream_close((struct cms_stream *)all->members[i].tail);
        buffer_release(&all->members[i].place);
    }
    free(all->members);
    free(all->fds);
}

static int open_members(struct tail_all *all, struct cms *cms, const struct cms_query *query,
                        struct cms_error *err)
{
    all->members = calloc(cms->managers.count, sizeof(*all->members));
    all->fds = calloc(2 * cms->managers.count + 1, sizeof(*all->fds));
    if (!all->members || !all->fds)
        return out_of_memory(err);
    for (; all->count < cms->managers.count; all->count++) {
        const struct endpoint *manager = &cms->managers.endpoints[all->count];
        struct tail *tail = (struct tail *)tail_open(cms, manager, query, NULL, err);
        if (!tail)
            return -1;
        tail->manager = manager; /* so that it is waited for, even if it is down at the start */
        tail_set_text(&tail->limit, span_of("0"));
        all->members[all->count].tail = tail;
    }
    return 0;
}

struct cms_stream *cms_tail(struct cms *cms, const struct cms_query *query, const char *cursor,
                            struct cms_error *err)
{
    static const struct stream_kind kind = { sizeof(struct tail_all), next_of_all, release_all };

    if (cms->managers.count == 1)
        return tail_open(cms, NULL, query, cursor, err);
    struct tail_all *all = stream_create(&kind, err);
    if (!all || open_members(all, cms, query, err) < 0)
        goto fail;
    if (cursor && *cursor) {
        resume(all, cursor);
        tail_set_text(&all->stream.cursor, span_of(cursor));
    } else if ((all->lead = (struct tail *)tail_open(cms, NULL, query, NULL, err))) {
        all->lead->wants_places = true;
    } else {
        goto fail;
    }
    return &all->stream;
fail:
    cms_stream_close((struct cms_stream *)all);
    return NULL;
}
