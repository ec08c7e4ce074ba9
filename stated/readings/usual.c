#include "stated/readings/usual.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* In standard deviations of the normal distribution. */
#define MEDIAN_DEVIATION 0.6745
#define TENTH_TO_NINTH_TENTH 2.563

struct least_spread usual_least_spread(const char *reading, const char *unit)
{
    if (strcmp(reading, "memory:total") == 0) /* one module of 32 must show */
        return (struct least_spread){ .of_median = 0.002 };
    if (strcmp(unit, "C") == 0 || strcmp(unit, "F") == 0) /* their zero means nothing */
        return (struct least_spread){ .absolute = *unit == 'C' ? 1.5 : 2.7 };
    return (struct least_spread){ .absolute = strcmp(unit, "%") == 0 ? 2 : 0, .of_median = 0.025 };
}

static int compare(const void *first, const void *second)
{
    float a = *(const float *)first, b = *(const float *)second;

    return (a > b) - (a < b);
}

/* Walks outwards from the median, always to the nearer value, until half of them are passed. */
static double median_deviation(const float *sorted, size_t count, double median)
{
    size_t below = count / 2, above = count / 2;
    double deviation = 0;

    for (size_t passed = 0; passed <= count / 2; passed++) {
        bool goes_down = below && (above == count || median - sorted[below - 1] < sorted[above] - median);
        deviation = goes_down ? median - sorted[--below] : sorted[above++] - median;
    }
    return deviation;
}

struct usual usual_of(float *values, size_t count, struct least_spread least)
{
    size_t tenth = (count + 9) / 10;
    bool are_whole = true;

    qsort(values, count, sizeof(*values), compare);
    for (size_t i = 0; i < count; i++)
        are_whole &= values[i] == floorf(values[i]);
    double median = ((double)values[(count - 1) / 2] + values[count / 2]) / 2;
    /* The second keeps a minority of over a tenth, such as a batch with other fans, from being anomalies. */
    double spread = fmax(median_deviation(values, count, median) / MEDIAN_DEVIATION,
                         ((double)values[count - 1 - tenth] - values[tenth]) / TENTH_TO_NINTH_TENTH);
    spread = fmax(spread, fmax(least.absolute, least.of_median * fabs(median)));
    return (struct usual){ median, are_whole || spread == 0 ? fmax(spread, 0.5) : spread };
}
