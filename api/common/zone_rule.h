/* zone_rule.h - a POSIX TZ rule, such as CET-1CEST,M3.5.0,M10.5.0/3, with the extensions of RFC 8536. */
#ifndef COMMON_ZONE_RULE_H
#define COMMON_ZONE_RULE_H

#include "common/span.h"

#include <stdint.h>

/* When in each year the clocks change. */
struct zone_change {
    enum {
        CHANGE_WEEKDAY,    /* Mm.w.d */
        CHANGE_FIXED_DATE, /* Jn: from 1, and February 29 is not counted */
        CHANGE_YEAR_DAY,   /* n: from 0 */
    } kind;
    int month, week, day;
    int seconds; /* after that day's local midnight */
};

/* Zeroed, it is UTC. */
struct zone_rule {
    int standard, daylight; /* seconds east of UTC; equal if the clocks never change */
    struct zone_change start, end;
};

bool zone_rule_parse(struct span text, struct zone_rule *rule);
/* Seconds east of UTC at a time in seconds. */
int zone_rule_offset(const struct zone_rule *rule, int64_t seconds);

#endif
