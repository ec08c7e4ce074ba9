/* measure.h - counts and durations, alone or in named rows. A zeroed struct is empty. */
#ifndef TRACE_SUMMARY_MEASURE_H
#define TRACE_SUMMARY_MEASURE_H

#include "common/string_table.h"

/* Every figure is kept twice. */
enum period {
    WHOLE,
    SECOND,
    PERIODS
};

struct measure {
    uint64_t count, timed; /* timed: those whose start and end were both seen */
    int64_t total_ns, max_ns;
};

void measure_count(struct measure of[PERIODS]);
void measure_time(struct measure of[PERIODS], int64_t ns);
int64_t measure_mean(const struct measure *measure);

/* Durations to within an eighth. */
struct histogram {
    uint64_t count, buckets[8 * 61];
};

void histogram_add(struct histogram *histogram, int64_t ns);
/* The upper end of the bucket that holds this percentile, but at most max_ns. */
int64_t histogram_percentile(const struct histogram *histogram, unsigned percent, int64_t max_ns);

struct row {
    struct measure of[PERIODS];
    uint64_t bytes[PERIODS];
    uint32_t number; /* of an interrupt or device */
};

struct rows {
    struct string_table names;
    struct row *rows;
    size_t capacity;
};

/* The index of the name's row, old or new; -1 without memory. Past 4,096 rows, new names share "other". */
int rows_add(struct rows *rows, const char *name);
const char *rows_name(const struct rows *rows, size_t index);
struct measure rows_sum(const struct rows *rows, enum period period);
void rows_begin_second(struct rows *rows);
void rows_release(struct rows *rows);

/* The indexes of the rows that are in use over the whole trace, the largest first. NULL without memory. */
enum rank_by {
    BY_COUNT,
    BY_TIME
};
uint32_t *rows_rank(const struct rows *rows, enum rank_by by, size_t *count);

/* For people: "812 ns", "3.20 ms". */
void measure_add_ns(struct buffer *out, int64_t ns);

#endif
