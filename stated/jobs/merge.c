#include "stated/jobs/merge.h"

/* An import is a snapshot, and no end may ever follow it. Live sources do report ends, and a year is the
 * longest that Slurm lets a job run. */
#define IMPORT_BELIEVED_FOR (7 * USEC_PER_DAY)
#define NEWS_BELIEVED_FOR (366 * USEC_PER_DAY)

int64_t merge_believed_until(const struct fact *fact)
{
    return fact->time + (fact->imported ? IMPORT_BELIEVED_FOR : NEWS_BELIEVED_FOR);
}

void merge_all(struct facts *facts, struct bookings bookings[BOOKING_KINDS])
{
    facts_settle(facts);
    for (size_t first = 0, end = 0; first < facts->count; first = end) {
        const struct fact *fact = &facts->items[first];
        while (end < facts->count && facts->items[end].says.subject == fact->says.subject)
            end++;
        if (fact->kind == BOOKING_JOB)
            merge_job(fact, end - first, &bookings[BOOKING_JOB]);
        else
            merge_reservation(fact, end - first, &bookings[BOOKING_RESERVATION]);
    }
}
