/* differences_of_reservations.c - reservations that are new, changed or gone. */
#include "stated/slurm/differences.h"

#include "common/slurm_text.h"
#include "server/memory.h"
#include "stated/slurm/commands.h"

struct comparison {
    struct differences *differences;
    const struct shelf *shelf;
    struct string_table listed;
    const struct booking *known; /* the latest open life of one name */
};

static const struct {
    const char *key;
    enum booking_text which;
} texts[] = {
    { "Nodes", BOOKING_NODES },
    { "Users", BOOKING_USERS },
    { "Accounts", BOOKING_ACCOUNTS },
    { "Flags", BOOKING_FLAGS },
};

static bool is_open(const struct comparison *comparison, const struct booking *reservation)
{
    return differences_may_concern(comparison->differences, reservation) &&
           !booking_has(reservation, BOOKING_STATE, "ENDED") &&
           !booking_has(reservation, BOOKING_STATE, "CANCELLED");
}

static void find_open(const struct booking *reservation, void *context)
{
    struct comparison *comparison = context;

    if (is_open(comparison, reservation) &&
        (!comparison->known || reservation->from > comparison->known->from))
        comparison->known = reservation;
}

static bool is_same_set(struct span listed, const char *known)
{
    struct nodeset *set = memory_require(nodeset_create());
    struct buffer text = { 0 };

    buffer_add_span(&text, listed);
    nodeset_add(set, buffer_text(&text), NULL);
    buffer_clear(&text);
    nodeset_fold(set, &text);
    bool is_same = span_is(buffer_span(&text), known);
    buffer_release(&text);
    nodeset_destroy(set);
    return is_same;
}

/* An event cannot take a value away, so an empty one is no difference. */
static bool is_known_so(const struct booking *known, struct span record)
{
    for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
        struct span value = slurm_field(record, texts[i].key);
        const char *old = known->texts[texts[i].which];
        if (value.len && !(texts[i].which == BOOKING_NODES ? is_same_set(value, old) : span_is(value, old)))
            return false;
    }
    return known->texts[BOOKING_CLUSTER] &&
           known->start == slurm_read_time(slurm_field(record, "StartTime")) &&
           known->end == slurm_read_time(slurm_field(record, "EndTime"));
}

static void compare_listed(struct comparison *comparison, struct span record)
{
    struct span name = slurm_field(record, "ReservationName");
    const char *text = string_table_get(&comparison->listed, memory_intern(&comparison->listed, name)).data;

    comparison->known = NULL;
    shelf_visit_subject(comparison->shelf, booking_subject(BOOKING_RESERVATION, text, NULL), find_open,
                        comparison);
    if (comparison->known && is_known_so(comparison->known, record))
        return;
    int64_t start = slurm_read_time(slurm_field(record, "StartTime"));
    /* One that has begun cannot be moved, so another start is another reservation. */
    bool is_new = !comparison->known || (comparison->known->start != start &&
                                         comparison->known->start <= comparison->differences->time);
    json_t *event =
        differences_add(comparison->differences, is_new ? "reservation.start" : "reservation.update",
                        "Slurm has reservation %s", text);
    difference_set(event, "reservation", name);
    difference_set(event, "state", slurm_field(record, "State"));
    difference_set_time(event, "start", start);
    difference_set_time(event, "end", slurm_read_time(slurm_field(record, "EndTime")));
    for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
        difference_set(event, booking_columns[texts[i].which].name, slurm_field(record, texts[i].key));
}

static void compare_known(const struct booking *reservation, void *context)
{
    struct comparison *comparison = context;
    const char *name = reservation->texts[BOOKING_NAME];

    if (!name || !is_open(comparison, reservation) || !reservation->texts[BOOKING_CLUSTER] ||
        string_table_find(&comparison->listed, span_of(name)) >= 0)
        return;
    json_t *event = differences_add(comparison->differences, "reservation.end",
                                    "Slurm no longer has reservation %s", name);
    difference_set(event, "reservation", span_of(name));
    difference_set_time(event, "start", reservation->start);
}

void differences_of_reservations(struct differences *differences, struct span text, const struct shelf *known)
{
    struct comparison comparison = { .differences = differences, .shelf = known };

    for (struct span record; slurm_take_record(&text, &record);)
        compare_listed(&comparison, record);
    shelf_visit(known, compare_known, &comparison);
    string_table_release(&comparison.listed);
}
