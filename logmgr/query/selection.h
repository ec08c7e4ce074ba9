/* selection.h - finds the rows of a block that match a filter, cheapest column first. */
#ifndef LOGMGR_QUERY_SELECTION_H
#define LOGMGR_QUERY_SELECTION_H

#include "logmgr/join/job_scope.h"
#include "logmgr/store/block_reader.h"

#define BOUNDS_OPEN                                                                                          \
    ((struct filter_bounds){ INT64_MIN, INT64_MAX, false, UINT8_MAX, UINT32_MAX, UINT32_MAX, UINT8_MAX })

struct selection {
    size_t count;
    uint16_t rows[BLOCK_MAX_ROWS]; /* rising */
};

/* One thread at a time. It borrows the filter. */
struct selector;

struct selector *selector_create(const struct filter *filter);
void selector_destroy(struct selector *selector);
/* As filter_scratch_gave_up(). Once it reaches the limit no more messages are tested, and none match. */
enum {
    SELECTOR_MAX_GIVE_UPS = 100
};
uint64_t selector_gave_up(const struct selector *selector);

void selection_fill(struct selection *selection, const struct block_reader *reader);
/* Each of these drops the rows that fail. The two together make filter_match(). */
void selection_keep_bounds(struct selection *selection, struct block_reader *reader,
                           const struct filter_bounds *bounds);
void selection_keep_parts(struct selection *selection, struct block_reader *reader,
                          struct selector *selector);

/* And this makes job_scope_matches(). */
void selection_keep_jobs(struct selection *selection, struct block_reader *reader,
                         const struct job_scope *scope, struct selector *selector);

/* By the catalogue alone: whether any row may be within the bounds, and whether all certainly are. */
bool bounds_touch_block(const struct filter_bounds *bounds, const struct block_info *info);
bool bounds_cover_block(const struct filter_bounds *bounds, const struct block_info *info);

#endif
