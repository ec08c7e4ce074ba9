/* search_histogram.c - answers with the matches counted by step of time and by severity. */
#include "logmgr/query/search.h"

#include "common/clock.h"
#include "common/timestamp.h"
#include "server/memory.h"

#include <sys/param.h>

#define MINUTE (60 * USEC_PER_SEC)
#define HOUR (60 * MINUTE)

/* Each step is a multiple of a unit that people count in. */
static const struct {
    int64_t unit;
    int multiples[10]; /* up to a 0 */
} steps[] = {
    { USEC_PER_MSEC, { 1, 2, 5, 10, 20, 50, 100, 200, 500 } },
    { USEC_PER_SEC, { 1, 2, 5, 10, 15, 30 } },
    { MINUTE, { 1, 2, 5, 10, 15, 30 } },
    { HOUR, { 1, 2, 3, 6, 12 } },
};

struct bar {
    uint64_t counts[RECORD_SEVERITIES];
};

/* One worker's part. */
struct share {
    int64_t first, last;
    struct bar *bars;
};

struct histogram {
    bool by_received;
    int64_t since, until;
    int64_t start, step; /* of the first bar */
    size_t bar_count;    /* 0 for a pass that only finds the first and last match */
    unsigned workers;
    struct share *shares;
    struct share sum;
};

static bool try_step(struct histogram *histogram, int64_t step, int64_t offset, int64_t max_bars)
{
    histogram->step = step;
    histogram->start = calendar_floor(histogram->since + offset, step) * step - offset;
    histogram->bar_count = (size_t)((histogram->until - 1 - histogram->start) / step + 1);
    return histogram->bar_count <= (size_t)max_bars;
}

/* Takes the shortest step that fits. Bars begin at round times of the zone, as it was at since. */
static void choose_step(struct histogram *histogram, const struct query_request *request)
{
    int64_t offset = zone_offset(request->zone, histogram->since) * USEC_PER_SEC;

    for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
        for (const int *multiple = steps[i].multiples; *multiple; multiple++)
            if (try_step(histogram, *multiple * steps[i].unit, offset, request->histogram))
                return;
    for (int64_t step = USEC_PER_DAY; !try_step(histogram, step, offset, request->histogram);)
        step *= 2;
}

static int count_block(void *context, const struct scan_block *block, struct cms_error *err)
{
    const struct histogram *histogram = context;
    struct share share = histogram->shares[block->worker];
    struct column priorities = block_numbers(block->reader, COLUMN_PRIORITY);
    struct column repeats = block_numbers(block->reader, COLUMN_REPEATS);

    (void)err;
    block_numbers(block->reader, histogram->by_received ? COLUMN_RECEIVED : COLUMN_TIME);
    if (block_reader_check(block->reader, NULL) < 0)
        return 0; /* the scan reports it */
    for (size_t i = 0; i < block->selection->count; i++) {
        size_t row = block->selection->rows[i];
        int64_t time =
            histogram->by_received ? block_received(block->reader, row) : block_time(block->reader, row);
        size_t bar = (size_t)((time - histogram->start) / histogram->step);
        share.first = MIN(share.first, time);
        share.last = MAX(share.last, time);
        if (bar < histogram->bar_count)
            share.bars[bar].counts[column_get(priorities, row) % RECORD_SEVERITIES] +=
                1 + column_get(repeats, row);
    }
    histogram->shares[block->worker] = share;
    return 0;
}

static struct share make_share(size_t bar_count)
{
    return (struct share){ INT64_MAX, INT64_MIN, memory_alloc(bar_count + 1, sizeof(struct bar)) };
}

static int count_matches(struct histogram *histogram, struct scan *scan, struct cms_error *err)
{
    struct scan_pass pass = { .work = count_block, .context = histogram };
    struct share *sum = &histogram->sum;

    free(sum->bars);
    *sum = make_share(histogram->bar_count);
    for (unsigned i = 0; i < histogram->workers; i++)
        histogram->shares[i] = make_share(histogram->bar_count);
    int result = scan_run(scan, &pass, err);
    for (const struct share *share = histogram->shares; share < histogram->shares + histogram->workers;
         share++) {
        sum->first = MIN(sum->first, share->first);
        sum->last = MAX(sum->last, share->last);
        for (size_t bar = 0; bar < histogram->bar_count; bar++)
            for (int severity = 0; severity < RECORD_SEVERITIES; severity++)
                sum->bars[bar].counts[severity] += share->bars[bar].counts[severity];
        free(share->bars);
    }
    return result;
}

static int fill(struct histogram *histogram, struct scan *scan, const struct query_request *request,
                struct cms_error *err)
{
    bool has_until = histogram->until != INT64_MAX;

    if (!request->has_since) {
        if (count_matches(histogram, scan, err) < 0)
            return -1;
        if (histogram->sum.first > histogram->sum.last)
            return 0;
        histogram->since = histogram->sum.first;
    }
    if (!has_until)
        histogram->until = request->has_since ? request->now : histogram->sum.last + 1;
    histogram->until = MAX(histogram->until, histogram->since + 1);
    for (;;) {
        choose_step(histogram, request);
        if (count_matches(histogram, scan, err) < 0)
            return -1;
        if (has_until || histogram->sum.last < histogram->until)
            return 0;
        histogram->until = histogram->sum.last + 1; /* a sender's clock is ahead */
    }
}

static void add_time(struct buffer *out, const char *key, int64_t time)
{
    buffer_printf(out, "\"%s\":\"", key);
    timestamp_add(out, time);
    buffer_add_char(out, '"');
}

static uint64_t total_of(const struct bar *bar)
{
    uint64_t total = 0;

    for (int severity = 0; severity < RECORD_SEVERITIES; severity++)
        total += bar->counts[severity];
    return total;
}

static void add_bars(struct buffer *out, const struct histogram *histogram)
{
    const char *opening = "{";

    for (size_t i = 0; i < histogram->bar_count; i++) {
        const struct bar *bar = &histogram->sum.bars[i];
        if (!total_of(bar))
            continue;
        buffer_add_text(out, opening);
        opening = ",{";
        add_time(out, "time", histogram->start + (int64_t)i * histogram->step);
        for (int severity = 0; severity < RECORD_SEVERITIES; severity++)
            if (bar->counts[severity])
                buffer_printf(out, ",\"%s\":%llu", record_severity_name(severity),
                              (unsigned long long)bar->counts[severity]);
        buffer_add_char(out, '}');
    }
}

static void add_histogram(struct buffer *out, const struct histogram *histogram)
{
    uint64_t total = 0;

    for (size_t i = 0; i < histogram->bar_count; i++)
        total += total_of(&histogram->sum.bars[i]);
    buffer_printf(out, "{\"count\":%llu,", (unsigned long long)total);
    if (histogram->bar_count) {
        add_time(out, "since", histogram->since);
        buffer_add_char(out, ',');
        add_time(out, "until", histogram->until);
        buffer_printf(out, ",\"step_ms\":%lld,", (long long)(histogram->step / USEC_PER_MSEC));
    }
    buffer_add_text(out, "\"bars\":[");
    add_bars(out, histogram);
    buffer_add_text(out, "]}\n");
}

int search_histogram(struct scan *scan, const struct query_request *request, struct answer *answer,
                     struct cms_error *err)
{
    const struct filter_bounds *bounds = filter_bounds(request->filter);
    struct histogram histogram = { .by_received = bounds->by_received,
                                   .since = bounds->since,
                                   .until = bounds->until,
                                   .step = 1,
                                   .workers = scan_get_setup(scan)->threads };

    histogram.shares = memory_alloc(histogram.workers, sizeof(*histogram.shares));
    int result = fill(&histogram, scan, request, err);
    if (result == 0)
        add_histogram(&answer->lines, &histogram);
    free(histogram.shares);
    free(histogram.sum.bars);
    return result;
}
