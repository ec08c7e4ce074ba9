/* fact.h - what one event says of a job or reservation, checked and in one spelling.
 * Ownership: a list owns its facts. */
#ifndef STATED_JOBS_FACT_H
#define STATED_JOBS_FACT_H

#include "common/record.h"
#include "stated/jobs/booking.h"

/* Facts with equal times sort in this order. */
enum fact_verb {
    FACT_SUBMIT,
    FACT_START,
    FACT_CLAIM,
    FACT_UPDATE,
    FACT_RELEASE,
    FACT_REQUEUE,
    FACT_END
};

struct fact {
    enum booking_kind kind;
    enum fact_verb verb;
    int64_t time;
    bool imported;
    struct booking says; /* a reservation's name is its BOOKING_NAME */
    char *text;          /* the stored form, which is equal for equal facts */
};

/* A zeroed struct is an empty list. */
struct facts {
    struct fact *items;
    size_t count, capacity;
};

/* Adds the fact of a job.* or reservation.* record. Returns 0, or 1 if it had to leave out a value that makes
 * no sense, or -1 if there is no fact to add; err then says why. */
int facts_add_record(struct facts *list, const struct record *record, struct cms_error *err);
/* Adds a fact from its stored form. One that this version cannot read is left out. */
void facts_add_stored(struct facts *list, struct span text);
/* Sorts by subject and then by time, into an order that depends only on the set of facts, and drops repeats.
 */
void facts_settle(struct facts *list);
void facts_drop_last(struct facts *list);
void facts_release(struct facts *list);

#endif
