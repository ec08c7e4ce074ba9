#include "stated/jobs/shelf.h"

#include "server/memory.h"

#include <sys/param.h>

#define uthash_fatal(message) memory_require(NULL)
#include <uthash.h>

struct item {
    struct item *next;
    struct booking booking;
};

struct subject {
    int64_t subject, until;
    struct item *items;
    UT_hash_handle hh;
};

struct shelf {
    struct subject *subjects;
    struct occupancy *occupancy;
    size_t bytes, max_bytes;
    int64_t horizon;
};

struct shelf *shelf_create(size_t max_bytes, struct occupancy *occupancy)
{
    struct shelf *shelf = memory_alloc(1, sizeof(*shelf));

    *shelf = (struct shelf){ .occupancy = occupancy, .max_bytes = max_bytes, .horizon = NO_TIME };
    return shelf;
}

static struct subject *find_subject(const struct shelf *shelf, int64_t key)
{
    struct subject *subject;

    HASH_FIND(hh, shelf->subjects, &key, sizeof(key), subject);
    return subject;
}

static size_t bytes_of(const struct item *item)
{
    return booking_memory(&item->booking) + sizeof(struct subject);
}

void shelf_remove_subject(struct shelf *shelf, int64_t key)
{
    struct subject *subject = find_subject(shelf, key);

    if (!subject)
        return;
    HASH_DEL(shelf->subjects, subject);
    for (struct item *item = subject->items, *next; item; item = next) {
        next = item->next;
        if (shelf->occupancy)
            occupancy_remove(shelf->occupancy, &item->booking);
        shelf->bytes -= bytes_of(item);
        booking_release(&item->booking);
        free(item);
    }
    free(subject);
}

void shelf_destroy(struct shelf *shelf)
{
    while (shelf && shelf->subjects)
        shelf_remove_subject(shelf, shelf->subjects->subject);
    free(shelf);
}

void shelf_add(struct shelf *shelf, struct booking *booking)
{
    struct subject *subject = find_subject(shelf, booking->subject);
    struct item *item = memory_alloc(1, sizeof(*item));

    if (!subject) {
        subject = memory_alloc(1, sizeof(*subject));
        subject->subject = booking->subject;
        HASH_ADD(hh, shelf->subjects, subject, sizeof(subject->subject), subject);
    }
    *item = (struct item){ subject->items, *booking };
    *booking = BOOKING_INIT;
    subject->items = item;
    subject->until = MAX(subject->until, item->booking.until);
    shelf->bytes += bytes_of(item);
    if (shelf->occupancy)
        occupancy_add(shelf->occupancy, &item->booking);
}

static int compare_until(const struct subject *a, const struct subject *b)
{
    return (a->until > b->until) - (a->until < b->until);
}

void shelf_trim(struct shelf *shelf)
{
    if (shelf->bytes <= shelf->max_bytes)
        return;
    HASH_SORT(shelf->subjects, compare_until);
    /* A quarter goes at once, so that sorting is rare. */
    while (shelf->subjects && shelf->bytes > shelf->max_bytes / 4 * 3) {
        shelf_raise_horizon(shelf, shelf->subjects->until);
        shelf_remove_subject(shelf, shelf->subjects->subject);
    }
}

int64_t shelf_horizon(const struct shelf *shelf)
{
    return shelf->horizon;
}

void shelf_raise_horizon(struct shelf *shelf, int64_t horizon)
{
    shelf->horizon = MAX(shelf->horizon, horizon);
}

static void visit_items(const struct subject *subject, shelf_visit_fn *visit, void *context)
{
    for (const struct item *item = subject ? subject->items : NULL; item; item = item->next)
        visit(&item->booking, context);
}

void shelf_visit(const struct shelf *shelf, shelf_visit_fn *visit, void *context)
{
    for (const struct subject *subject = shelf->subjects; subject; subject = subject->hh.next)
        visit_items(subject, visit, context);
}

void shelf_visit_subject(const struct shelf *shelf, int64_t subject, shelf_visit_fn *visit, void *context)
{
    visit_items(find_subject(shelf, subject), visit, context);
}
