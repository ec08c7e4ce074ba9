#include "logmgr/trace/summary/measure.h"

#include <sys/param.h>

enum {
    ROWS_MAX = 4096,
    STEP_BITS = 3,
    STEPS = 1 << STEP_BITS /* buckets between two powers of two */
};

void measure_count(struct measure of[PERIODS])
{
    of[WHOLE].count++;
    of[SECOND].count++;
}

void measure_time(struct measure of[PERIODS], int64_t ns)
{
    for (int period = 0; period < PERIODS; period++) {
        of[period].timed++;
        of[period].total_ns += ns;
        of[period].max_ns = MAX(of[period].max_ns, ns);
    }
}

int64_t measure_mean(const struct measure *measure)
{
    return measure->timed ? measure->total_ns / (int64_t)measure->timed : 0;
}

void histogram_add(struct histogram *histogram, int64_t ns)
{
    int shift = ns < STEPS ? 0 : 63 - __builtin_clzll((uint64_t)ns) - STEP_BITS;

    histogram->buckets[(int64_t)shift * STEPS + (ns >> shift)]++;
    histogram->count++;
}

int64_t histogram_percentile(const struct histogram *histogram, unsigned percent, int64_t max_ns)
{
    uint64_t seen = 0;

    for (size_t i = 0; i < ARRAY_SIZE(histogram->buckets); i++) {
        seen += histogram->buckets[i];
        if (seen * 100 >= histogram->count * percent) {
            size_t shift = i < STEPS ? 0 : i / STEPS - 1;
            return (int64_t)MIN(((uint64_t)(i - shift * STEPS + 1) << shift) - 1, (uint64_t)max_ns);
        }
    }
    return max_ns;
}

int rows_add(struct rows *rows, const char *name)
{
    int index = string_table_find(&rows->names, span_of(name));

    if (index >= 0)
        return index;
    if (rows->names.count == rows->capacity) {
        size_t capacity = MAX(16, 2 * rows->capacity);
        struct row *grown = realloc(rows->rows, capacity * sizeof(*grown));
        if (!grown)
            return -1;
        memset(grown + rows->capacity, 0, (capacity - rows->capacity) * sizeof(*grown));
        rows->rows = grown;
        rows->capacity = capacity;
    }
    return string_table_add(&rows->names, span_of(rows->names.count < ROWS_MAX ? name : "other"));
}

const char *rows_name(const struct rows *rows, size_t index)
{
    return string_table_get(&rows->names, index).data;
}

struct measure rows_sum(const struct rows *rows, enum period period)
{
    struct measure sum = { 0 };

    for (size_t i = 0; i < rows->names.count; i++) {
        const struct measure *row = &rows->rows[i].of[period];
        sum.count += row->count;
        sum.timed += row->timed;
        sum.total_ns += row->total_ns;
        sum.max_ns = MAX(sum.max_ns, row->max_ns);
    }
    return sum;
}

void rows_begin_second(struct rows *rows)
{
    for (size_t i = 0; i < rows->names.count; i++) {
        rows->rows[i].of[SECOND] = (struct measure){ 0 };
        rows->rows[i].bytes[SECOND] = 0;
    }
}

void rows_release(struct rows *rows)
{
    string_table_release(&rows->names);
    free(rows->rows);
}

struct ranking {
    const struct rows *rows;
    enum rank_by by;
};

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct ranking *ranking = context;
    uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
    const struct measure *a = &ranking->rows->rows[i].of[WHOLE], *b = &ranking->rows->rows[j].of[WHOLE];

    if (ranking->by == BY_TIME && a->total_ns != b->total_ns)
        return a->total_ns > b->total_ns ? -1 : 1;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return strcmp(rows_name(ranking->rows, i), rows_name(ranking->rows, j));
}

uint32_t *rows_rank(const struct rows *rows, enum rank_by by, size_t *count)
{
    uint32_t *order = calloc(rows->names.count + 1, sizeof(*order));

    *count = 0;
    if (!order)
        return NULL;
    for (uint32_t i = 0; i < rows->names.count; i++)
        if (rows->rows[i].of[WHOLE].count)
            order[(*count)++] = i;
    qsort_r(order, *count, sizeof(*order), compare_rows, &(struct ranking){ rows, by });
    return order;
}

void measure_add_ns(struct buffer *out, int64_t ns)
{
    static const char *const units[] = { "ns", "us", "ms", "s" };
    double value = (double)ns;
    size_t unit = 0;

    for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
        value /= 1000;
    buffer_printf(out, "%.*f %s", !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2, value, units[unit]);
}
