/* usual.h - what is usual among some values, by statistics that a few wild ones do not move. */
#ifndef STATED_READINGS_USUAL_H
#define STATED_READINGS_USUAL_H

#include <stddef.h>

/* The least spread that is believed. Values that are nearly alike would else make any difference an anomaly.
 */
struct least_spread {
    double absolute, of_median;
};

struct usual {
    double median, spread; /* for normal data, the spread is about the standard deviation */
};

struct least_spread usual_least_spread(const char *reading, const char *unit);
/* Sorts the values, of which there are at least three. */
struct usual usual_of(float *values, size_t count, struct least_spread least);

/* How many spreads the value lies above the median; negative below it. */
static inline double usual_score(struct usual usual, double value)
{
    return (value - usual.median) / usual.spread;
}

#endif
