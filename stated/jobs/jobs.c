#include "stated/jobs/jobs.h"

#include "common/take.h"
#include "server/memory.h"
#include "stated/jobs/tables.h"

#include <inttypes.h>

enum {
    SHELF_BYTES = 32 << 20,
    LOADED_ROWS = 40000,
    ENTRY_BYTES = 1 << 20
};

struct memory {
    struct shelf *shelves[BOOKING_KINDS];
    struct occupancy occupancy;
};

const struct shelf *jobs_shelf(const void *memory, enum booking_kind kind)
{
    return ((const struct memory *)memory)->shelves[kind];
}

const struct occupancy *jobs_occupancy(const void *memory)
{
    return &((const struct memory *)memory)->occupancy;
}

static void destroy(void *context)
{
    struct memory *memory = context;

    if (!memory)
        return;
    for (int kind = 0; kind < BOOKING_KINDS; kind++)
        shelf_destroy(memory->shelves[kind]);
    occupancy_release(&memory->occupancy);
    free(memory);
}

static int load_shelf(struct database_connection *connection, enum booking_kind kind, struct shelf *shelf,
                      struct cms_error *err)
{
    struct bookings latest = { 0 };
    int result = tables_select(connection, kind,
                               kind == BOOKING_JOB ? "step = '' ORDER BY until_time DESC LIMIT ?"
                                                   : "TRUE ORDER BY until_time DESC LIMIT ?",
                               DB_VALUES(DB_NUMBER(LOADED_ROWS)), &latest, err);

    if (latest.count == LOADED_ROWS)
        shelf_raise_horizon(shelf, latest.items[LOADED_ROWS - 1].until);
    for (size_t i = 0; i < latest.count; i++)
        shelf_add(shelf, &latest.items[i]);
    shelf_trim(shelf);
    bookings_release(&latest);
    return result;
}

static void *load(struct database_connection *connection, struct cms_error *err)
{
    struct memory *memory = memory_alloc(1, sizeof(*memory));

    for (int kind = 0; kind < BOOKING_KINDS; kind++) {
        memory->shelves[kind] = shelf_create(SHELF_BYTES, kind == BOOKING_JOB ? &memory->occupancy : NULL);
        if (load_shelf(connection, kind, memory->shelves[kind], err) < 0) {
            destroy(memory);
            return NULL;
        }
    }
    return memory;
}

/* An entry is a run of bookings, and each of those a fixed number of words that end in a NUL: its kind,
 * whether it replaces all that its subject had, its numbers and its texts. */

static void add_number(struct buffer *entry, int64_t number)
{
    buffer_printf(entry, "%" PRId64 "%c", number, '\0');
}

static void encode(struct buffer *entry, enum booking_kind kind, bool is_first, const struct booking *booking)
{
    const int64_t numbers[] = { kind,           is_first,        booking->subject, booking->from,
                                booking->until, booking->submit, booking->start,   booking->end };

    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
        add_number(entry, numbers[i]);
    for (int i = 0; i < BOOKING_TEXTS; i++) {
        buffer_add_span(entry, span_of(booking->texts[i]));
        buffer_add_char(entry, '\0');
    }
}

static const char *take_word(struct span *rest)
{
    struct span word = take_until(rest, '\0');

    return rest->len && take_bytes(rest, 1).len && word.len ? word.data : "";
}

static void apply(void *context, struct span entry)
{
    struct memory *memory = context;

    while (entry.len) {
        struct booking booking = BOOKING_INIT;
        int64_t kind, is_first;
        int64_t *numbers[] = { &kind,          &is_first,       &booking.subject, &booking.from,
                               &booking.until, &booking.submit, &booking.start,   &booking.end };
        for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
            *numbers[i] = strtoll(take_word(&entry), NULL, 10);
        for (int i = 0; i < BOOKING_TEXTS; i++)
            booking_set(&booking, i, take_word(&entry));
        struct shelf *shelf = memory->shelves[kind == BOOKING_JOB ? BOOKING_JOB : BOOKING_RESERVATION];
        if (is_first)
            shelf_remove_subject(shelf, booking.subject);
        shelf_add(shelf, &booking);
    }
}

static void settle(void *context)
{
    struct memory *memory = context;

    for (int kind = 0; kind < BOOKING_KINDS; kind++)
        shelf_trim(memory->shelves[kind]);
}

const struct ledger_part jobs_part = {
    .name = "jobs", .load = load, .destroy = destroy, .apply = apply, .settle = settle
};

static int log_bookings(struct change *change, enum booking_kind kind, const struct bookings *bookings,
                        struct cms_error *err)
{
    struct buffer entry = { 0 };
    int result = 0;

    for (size_t i = 0; result == 0 && i < bookings->count; i++) {
        const struct booking *booking = &bookings->items[i];
        if (!booking->texts[BOOKING_STEP])
            encode(&entry, kind, i == 0 || bookings->items[i - 1].subject != booking->subject, booking);
        memory_require_buffer(&entry);
        if (buffer_len(&entry) >= (i + 1 < bookings->count ? ENTRY_BYTES : 1)) {
            result = change_log(change, &jobs_part, buffer_span(&entry), err);
            buffer_clear(&entry);
        }
    }
    buffer_release(&entry);
    return result;
}

int jobs_take_facts(struct change *change, const struct facts *facts, struct cms_error *err)
{
    struct bookings rewritten[BOOKING_KINDS] = { 0 };
    int result = tables_take_facts(change_connection(change), facts, rewritten, err);

    for (int kind = 0; kind < BOOKING_KINDS; kind++) {
        if (result == 0)
            result = log_bookings(change, kind, &rewritten[kind], err);
        bookings_release(&rewritten[kind]);
    }
    return result;
}
