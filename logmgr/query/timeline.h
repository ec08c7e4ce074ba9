/* timeline.h - what happened during a job, with like records folded into the first of them. */
#ifndef LOGMGR_QUERY_TIMELINE_H
#define LOGMGR_QUERY_TIMELINE_H

#include "common/record.h"

struct timeline;

struct timeline *timeline_create(void);
void timeline_destroy(struct timeline *timeline);

/* Records come in time order. is_own says that the record names the job. */
void timeline_add(struct timeline *timeline, const struct record *record, bool is_own);

/* Appends the members "events" and, if there is one, "first_failure". Where no event is known to kill jobs,
 * the first error counts as the failure, unless the job completed. */
int timeline_add_json(struct timeline *timeline, bool has_completed, struct buffer *out,
                      struct cms_error *err);

#endif
