#include "stated/agent/monitors/series.h"

#include "common/clock.h"
#include "common/decimal.h"
#include "common/fields.h"
#include "server/memory.h"

#include <math.h>

#include <uthash.h>

enum {
    SLICES = 12, /* of the window; one more is being filled */
    MAX_FIELDS_LEN = 48 << 10,
    MAX_MESSAGE_LEN = 200
};

struct series {
    UT_hash_handle hh;
    char unit[SAMPLE_UNIT_SIZE];
    int64_t taken_at;
    double last, min, max, sum;
    unsigned count; /* since the last summary */
    float rises[SLICES + 1];
    char name[];
};

static struct series *find(struct series *table, struct span name)
{
    struct series *series;

    HASH_FIND(hh, table, name.data, name.len, series);
    return series;
}

/* A counter that falls was reset, and all that it shows is new. */
static double rise_in_window(struct series *series, double total, int64_t window, int64_t now)
{
    int64_t slice = now / (window / SLICES), before = series->taken_at / (window / SLICES);
    double sum = 0;

    for (int64_t i = 1; i <= slice - before && i <= SLICES + 1; i++)
        series->rises[(before + i) % (SLICES + 1)] = 0;
    series->rises[slice % (SLICES + 1)] += (float)(total >= series->last ? total - series->last : total);
    for (size_t i = 0; i <= SLICES; i++)
        sum += series->rises[i];
    return sum;
}

/* A counter that has never counted gets no rise, which halves the summary of a healthy node. */
static void derive(struct series *series, struct sample *sample, struct sample_reading counter, int64_t now)
{
    const char *subject = series->name + strlen(sample->settings->name) + 1;

    if (counter.kind == READING_ERRORS) {
        double rise = rise_in_window(series, counter.value, sample->settings->window, now);
        if (rise > 0 || counter.value > 0)
            sample_reading(sample, subject, "rise", rise, "")->limit = counter.limit;
    } else if (counter.kind == READING_TRAFFIC && counter.value >= series->last && now > series->taken_at) {
        double rate = (counter.value - series->last) * USEC_PER_SEC / (double)(now - series->taken_at);
        bool is_bytes = counter.bytes_each > 0;
        sample_reading(sample, subject, "rate", is_bytes ? round(rate * counter.bytes_each) : rate,
                       is_bytes ? "B/s" : "/s");
    }
}

static void add_value(struct series *series, const struct sample_reading *reading, int64_t now)
{
    double value = reading->value;

    if (reading->kind != READING_LEVEL || strcmp(series->unit, reading->unit) != 0)
        series->count = 0;
    series->min = series->count ? fmin(series->min, value) : value;
    series->max = series->count ? fmax(series->max, value) : value;
    series->sum = series->count++ ? series->sum + value : value;
    series->last = value;
    series->taken_at = now;
    memcpy(series->unit, reading->unit, sizeof(series->unit));
}

/* A counter that misses a run or two keeps its place. */
static void forget_vanished(struct series **table, const struct monitor_settings *settings, int64_t now)
{
    struct series *series, *next;

    HASH_ITER (hh, *table, series, next) {
        if (now - series->taken_at > 3 * settings->interval + settings->timeout) {
            HASH_DEL(*table, series); /* NOLINT(clang-analyzer-unix.Malloc): it cannot follow uthash */
            free(series);
        }
    }
}

void series_take(struct series **table, struct sample *sample, int64_t now)
{
    for (size_t i = 0; i < sample->reading_names.count; i++) {
        struct span name = string_table_get(&sample->reading_names, i);
        struct series *series = find(*table, name);
        if (series) {
            derive(series, sample, sample->readings[i], now);
        } else {
            series = memory_alloc(1, sizeof(*series) + name.len + 1);
            memcpy(series->name, name.data, name.len);
            HASH_ADD_KEYPTR(hh, *table, series->name, name.len, series);
        }
        add_value(series, &sample->readings[i], now);
    }
    if (!sample->is_partial || sample->reading_names.count)
        forget_vanished(table, sample->settings, now);
}

void series_release(struct series **table)
{
    struct series *series = *table;

    HASH_CLEAR(hh, *table);
    for (struct series *next; series; series = next) {
        next = series->hh.next;
        free(series);
    }
}

static void add_fields(struct buffer *fields, const struct series *series)
{
    const struct {
        const char *suffix;
        double value;
    } numbers[] = { { "", series->last },
                    { "@min", series->min },
                    { "@mean", series->sum / series->count },
                    { "@max", series->max } };
    struct buffer key = { 0 }, value = { 0 };

    for (size_t i = 0; i < (series->min < series->max ? ARRAY_SIZE(numbers) : 1); i++) {
        buffer_printf(&key, "%s%s", series->name, numbers[i].suffix);
        decimal_add(&value, numbers[i].value);
        fields_add(fields, buffer_span(&key), buffer_span(&value));
        buffer_clear(&key);
        buffer_clear(&value);
    }
    buffer_printf(&key, "%s@unit", series->name);
    if (*series->unit)
        fields_add(fields, buffer_span(&key), span_of(series->unit));
    buffer_release(&key);
    buffer_release(&value);
}

bool series_summarise(struct series *table, struct buffer *fields, struct buffer *message)
{
    size_t count = 0, unsaid = 0;

    for (struct series *series = table; series && buffer_len(fields) < MAX_FIELDS_LEN;
         series = series->hh.next) {
        if (!series->count)
            continue;
        add_fields(fields, series);
        series->count = 0;
        if (buffer_len(message) < MAX_MESSAGE_LEN) {
            buffer_printf(message, "%s%s ", count ? ", " : "", strchr(series->name, ':') + 1);
            decimal_add_measure(message, series->last, series->unit);
        } else {
            unsaid++;
        }
        count++;
    }
    if (unsaid)
        buffer_printf(message, " and %zu more", unsaid);
    return count > 0;
}
