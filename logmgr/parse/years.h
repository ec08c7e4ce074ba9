/* years.h - choosing the year of a stamp that has none.
 * Each call ignores the year in parts, and returns false if no year that it may choose has such a date. */
#ifndef LOGMGR_PARSE_YEARS_H
#define LOGMGR_PARSE_YEARS_H

#include "common/timestamp.h"

int year_of(int64_t time);

/* For a message that was just sent: the latest year that puts it at most a month ahead. A stamp of next week
 * comes from a clock that is ahead, not from last year. */
bool year_place_live(const struct timestamp_parts *parts, const struct zone *zone, int64_t now,
                     int64_t *time);

/* Follows the stamps of one file over New Year. Zeroed at first, but for first_year and given. */
struct year_tracker {
    int first_year;          /* of the first stamp; 0 for the latest that is not in the future */
    bool given;              /* by the user, so it holds even where that leads into the future */
    int64_t previous;        /* the time of the last stamp without a year, or 0 */
    int64_t before_new_year; /* that of the stamp before the last step into a new year, or 0 */
    int64_t
        line_time; /* the caller's to set: the previous line's, which decides in an hour that clocks repeat */
    size_t stamps, misfits; /* how many were placed, and how many of those had to go to an earlier year */
};

bool year_place_next(struct year_tracker *years, const struct timestamp_parts *parts, const struct zone *zone,
                     int64_t now, int64_t *time);

#endif
