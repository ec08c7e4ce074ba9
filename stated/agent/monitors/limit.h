/* limit.h - fixed limits on readings, written as the ranges of Nagios plug-ins. */
#ifndef AGENT_MONITORS_LIMIT_H
#define AGENT_MONITORS_LIMIT_H

#include "stated/agent/monitors/monitors.h"

/* Zeroed, it objects to no value. */
struct limit_range {
    bool is_set;
    bool fails_inside; /* and not outside; the ends are inside */
    double low, high;
};

struct limit {
    const char *reading; /* a pattern for fnmatch() */
    struct limit_range warning, critical;
};

/* "10" is 0 to 10; "10:", "~:10" and "10:20" have the ends that they name; "@" before one turns it round. */
bool limit_range_parse(const char *text, struct limit_range *range);
struct limit_range limit_above(double high);

/* Appends why to text, unless the value is fine: ", above 90". */
enum check_status limit_judge(const struct limit *limit, double value, struct buffer *text);

#endif
