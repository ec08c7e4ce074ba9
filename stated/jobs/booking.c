#include "stated/jobs/booking.h"

#include "common/text.h"
#include "common/timestamp.h"
#include "server/memory.h"

#include <xxhash.h>

const struct booking_column booking_columns[BOOKING_TEXTS] = {
    [BOOKING_ID] = { "id", FORM_NAME, { true, false } },
    [BOOKING_STEP] = { "step", FORM_NAME, { true, false } },
    [BOOKING_ARRAY_ID] = { "array_id", FORM_NAME, { true, false } },
    [BOOKING_NAME] = { "name", FORM_NAME, { true, true } },
    [BOOKING_SCHEDULER] = { "scheduler", FORM_NAME, { true, true } },
    [BOOKING_CLUSTER] = { "cluster", FORM_NAME, { true, true } },
    [BOOKING_USER] = { "user", FORM_NAME, { true, false } },
    [BOOKING_UID] = { "uid", FORM_NUMBER, { true, false } },
    [BOOKING_ACCOUNT] = { "account", FORM_NAME, { true, false } },
    [BOOKING_PARTITION] = { "partition", FORM_NAME, { true, false } },
    [BOOKING_STATE] = { "state", FORM_NAME, { true, true } },
    [BOOKING_EXIT_CODE] = { "exit_code", FORM_NUMBER, { true, false } },
    [BOOKING_SIGNAL] = { "signal", FORM_NUMBER, { true, false } },
    [BOOKING_NODES] = { "nodes", FORM_LIST, { true, true } },
    [BOOKING_NODE_COUNT] = { "node_count", FORM_NUMBER, { true, true } },
    [BOOKING_EXEC_HOST] = { "exec_host", FORM_NAME, { true, false } },
    [BOOKING_RESERVATION_NAME] = { "reservation", FORM_NAME, { true, false } },
    [BOOKING_APID] = { "apid", FORM_NAME, { true, false } },
    [BOOKING_BATCH_ID] = { "batch_id", FORM_NAME, { true, true } },
    [BOOKING_USERS] = { "users", FORM_LIST, { false, true } },
    [BOOKING_ACCOUNTS] = { "accounts", FORM_LIST, { false, true } },
    [BOOKING_FLAGS] = { "flags", FORM_NAME, { false, true } },
    [BOOKING_CLAIMS] = { "claims", FORM_JSON, { false, true } },
};

int64_t booking_subject(enum booking_kind kind, const char *id, const char *step)
{
    uint64_t hash = XXH3_64bits_withSeed(id, strlen(id), kind);

    return (int64_t)((step ? XXH3_64bits_withSeed(step, strlen(step), hash) : hash) >> 1);
}

void booking_set(struct booking *booking, enum booking_text which, const char *text)
{
    char *copy = text && *text ? memory_copy_text(text) : NULL;

    free(booking->texts[which]);
    booking->texts[which] = copy;
}

bool booking_has(const struct booking *booking, enum booking_text which, const char *text)
{
    return span_is(span_of(booking->texts[which]), text);
}

static bool may_agree(const char *a, const char *b)
{
    return !a || !b || strcmp(a, b) == 0;
}

bool booking_may_share_cluster(const struct booking *a, const struct booking *b)
{
    return may_agree(a->texts[BOOKING_SCHEDULER], b->texts[BOOKING_SCHEDULER]) &&
           may_agree(a->texts[BOOKING_CLUSTER], b->texts[BOOKING_CLUSTER]);
}

size_t booking_memory(const struct booking *booking)
{
    enum {
        ALLOCATOR_OVERHEAD = 24
    };
    size_t bytes = sizeof(*booking);

    for (int i = 0; i < BOOKING_TEXTS; i++)
        bytes += booking->texts[i] ? strlen(booking->texts[i]) + ALLOCATOR_OVERHEAD : 0;
    return bytes;
}

void booking_release(struct booking *booking)
{
    for (int i = 0; i < BOOKING_TEXTS; i++)
        free(booking->texts[i]);
    *booking = BOOKING_INIT;
}

bool booking_is_running(const struct booking *job, int64_t now)
{
    return job->start != NO_TIME && job->end == NO_TIME && job->until > now;
}

const char *booking_reservation_state(const struct booking *reservation, int64_t now)
{
    if (reservation->texts[BOOKING_STATE])
        return reservation->texts[BOOKING_STATE];
    if (now < reservation->start)
        return "INACTIVE";
    return reservation->end != NO_TIME && now >= reservation->end ? "ENDED" : "ACTIVE";
}

static void add_key(struct buffer *out, const char *key, size_t line_start)
{
    buffer_add_text(out, buffer_len(out) == line_start ? "{\"" : ",\"");
    buffer_add_text(out, key);
    buffer_add_text(out, "\":");
}

static void add_time(struct buffer *out, const char *key, int64_t time, size_t line_start)
{
    if (time == NO_TIME)
        return;
    add_key(out, key, line_start);
    buffer_add_char(out, '"');
    timestamp_add(out, time);
    buffer_add_char(out, '"');
}

void booking_add_json(struct buffer *out, enum booking_kind kind, const struct booking *booking, int64_t now)
{
    size_t line_start = buffer_len(out);

    for (int i = 0; i < BOOKING_TEXTS; i++) {
        const struct booking_column *column = &booking_columns[i];
        const char *text = booking->texts[i];
        if (i == BOOKING_STATE && kind == BOOKING_RESERVATION)
            text = booking_reservation_state(booking, now);
        if (!text)
            continue;
        add_key(out, column->name, line_start);
        if (column->form == FORM_NUMBER || column->form == FORM_JSON)
            buffer_add_text(out, text);
        else
            text_add_json(out, span_of(text));
    }
    add_time(out, "submit", booking->submit, line_start);
    add_time(out, "start", booking->start, line_start);
    add_time(out, "end", booking->end, line_start);
    if (kind == BOOKING_JOB && booking->start != NO_TIME && booking->end == NO_TIME &&
        !booking_is_running(booking, now))
        buffer_add_text(out, ",\"end_unknown\":true");
}

struct booking *bookings_add(struct bookings *list)
{
    list->items = memory_grow(list->items, list->count, &list->capacity, sizeof(*list->items));
    list->items[list->count] = BOOKING_INIT;
    return &list->items[list->count++];
}

void bookings_add_copy(struct bookings *list, const struct booking *booking)
{
    struct booking *copy = bookings_add(list);

    *copy = *booking;
    for (int i = 0; i < BOOKING_TEXTS; i++)
        copy->texts[i] = memory_copy_text(booking->texts[i]);
}

static int compare_bookings(const void *left, const void *right)
{
    const struct booking *a = left, *b = right;
    int order = (a->from > b->from) - (a->from < b->from);

    for (int i = 0; order == 0 && i < BOOKING_TEXTS; i++)
        order = strverscmp(a->texts[i] ? a->texts[i] : "", b->texts[i] ? b->texts[i] : "");
    return order;
}

void bookings_sort(struct bookings *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof(*list->items), compare_bookings);
}

void bookings_release(struct bookings *list)
{
    for (size_t i = 0; i < list->count; i++)
        booking_release(&list->items[i]);
    free(list->items);
    *list = (struct bookings){ 0 };
}
