/* occupancy.h - which unended runs lie on a node. It holds names as the scheduler spells them, so that a
 * change of the inventory leaves it right. A zeroed struct is empty. It borrows the runs, which must not
 * move. */
#ifndef STATED_JOBS_OCCUPANCY_H
#define STATED_JOBS_OCCUPANCY_H

#include "common/inventory.h"
#include "common/string_table.h"
#include "stated/jobs/booking.h"

struct occupancy {
    struct string_table names;
    struct tenant **tenants; /* a list for each name */
    size_t capacity;
};

/* These do nothing for a run that has ended or not started. */
void occupancy_add(struct occupancy *occupancy, const struct booking *run);
void occupancy_remove(struct occupancy *occupancy, const struct booking *run);

/* Appends the ids of the jobs that run on a node, as JSON strings with commas between. Returns how many. */
size_t occupancy_add_ids(const struct occupancy *occupancy, const struct inventory *inventory, size_t node,
                         int64_t now, struct buffer *out);
void occupancy_release(struct occupancy *occupancy);

#endif
