#include "logmgr/trace/summary/report.h"

#include "common/text.h"
#include "common/timestamp.h"

#include <inttypes.h>
#include <sys/param.h>

static void add_number(struct buffer *out, const char *key, uint64_t number)
{
    buffer_printf(out, ",\"%s\":%" PRIu64, key, number);
}

static void add_ns(struct buffer *out, const char *key, int64_t ns)
{
    add_number(out, key, (uint64_t)ns);
}

static void add_measure(struct buffer *out, const struct measure *measure)
{
    buffer_printf(out, "\"count\":%" PRIu64, measure->count);
    add_number(out, "timed", measure->timed);
    add_ns(out, "total_ns", measure->total_ns);
    add_ns(out, "mean_ns", measure_mean(measure));
    add_ns(out, "max_ns", measure->max_ns);
}

static void add_latency(struct buffer *out, const char *key, struct measure measure,
                        const struct histogram *histogram)
{
    buffer_printf(out, ",\"%s\":{", key);
    add_measure(out, &measure);
    if (histogram) {
        add_ns(out, "p50_ns", histogram_percentile(histogram, 50, measure.max_ns));
        add_ns(out, "p99_ns", histogram_percentile(histogram, 99, measure.max_ns));
    }
    buffer_add_char(out, '}');
}

static void add_threads(struct buffer *out, const struct threads *threads, size_t limit)
{
    size_t count;
    struct thread **ranked = threads_rank(threads, WHOLE, &count);

    buffer_add_text(out, ",\"threads\":[");
    for (size_t i = 0; i < MIN(count, limit); i++) {
        buffer_printf(out, "%s{\"tid\":%d,\"name\":", i ? "," : "", ranked[i]->tid);
        text_add_json(out, span_of(ranked[i]->name));
        add_ns(out, "cpu_ns", ranked[i]->cpu_ns[WHOLE]);
        add_number(out, "switches", ranked[i]->switches);
        add_number(out, "preemptions", ranked[i]->preemptions);
        add_ns(out, "wait_ns", ranked[i]->wait_ns);
        add_ns(out, "max_wait_ns", ranked[i]->max_wait_ns);
        buffer_add_char(out, '}');
    }
    buffer_add_char(out, ']');
    if (threads->forgotten) {
        add_number(out, "forgotten_threads", threads->forgotten);
        add_ns(out, "forgotten_cpu_ns", threads->forgotten_ns);
    }
    out->failed |= !ranked;
    free(ranked);
}

static void add_table(struct buffer *out, const char *key, const struct summary *summary,
                      enum summary_table table, size_t limit)
{
    const struct rows *rows = &summary->tables[table];
    bool is_numbered = table == TABLE_IRQS || table == TABLE_SOFTIRQS;
    size_t count;
    uint32_t *order = rows_rank(rows, BY_COUNT, &count);

    buffer_printf(out, ",\"%s\":[", key);
    for (size_t i = 0; i < MIN(count, limit); i++) {
        const struct row *row = &rows->rows[order[i]];
        const char *name = rows_name(rows, order[i]), *space = strchr(name, ' ');
        buffer_add_text(out, i ? ",{\"name\":" : "{\"name\":");
        text_add_json(out, span_of(is_numbered && space ? space + 1 : name));
        if (is_numbered)
            add_number(out, "number", row->number);
        if (table == TABLE_BLOCK)
            add_number(out, "bytes", row->bytes[WHOLE]);
        buffer_add_char(out, ',');
        add_measure(out, &row->of[WHOLE]);
        buffer_add_char(out, '}');
    }
    buffer_add_char(out, ']');
    out->failed |= !order;
    free(order);
}

static void add_event_counts(struct buffer *out, const struct rows *rows)
{
    size_t count;
    uint32_t *order = rows_rank(rows, BY_COUNT, &count);

    buffer_add_text(out, ",\"event_counts\":{");
    for (size_t i = 0; i < count; i++) {
        buffer_add_text(out, i ? "," : "");
        text_add_json(out, span_of(rows_name(rows, order[i])));
        buffer_printf(out, ":%" PRIu64, rows->rows[order[i]].of[WHOLE].count);
    }
    buffer_add_char(out, '}');
    out->failed |= !order;
    free(order);
}

static void add_times(struct buffer *out, const struct summary *summary)
{
    buffer_add_text(out, ",\"start\":\"");
    timestamp_add(out, summary->start / 1000);
    buffer_add_text(out, "\",\"end\":\"");
    timestamp_add(out, summary->now / 1000);
    buffer_add_char(out, '"');
    add_ns(out, "start_ns", summary->start);
    add_ns(out, "end_ns", summary->now);
    add_ns(out, "duration_ns", summary->now - summary->start);
}

void report_json(const struct summary *summary, const struct trace_info *info, size_t limit,
                 struct output *output)
{
    const struct totals *totals = &summary->totals[WHOLE];
    struct buffer *out = &output->text;

    buffer_add_text(out, "{\"host\":");
    text_add_json(out, span_of(info->host));
    buffer_add_text(out, ",\"kernel\":");
    text_add_json(out, span_of(info->kernel));
    add_times(out, summary);
    add_number(out, "cpus", summary->cpu_count);
    add_number(out, "events", totals->events);
    add_number(out, "losses", totals->losses);
    add_number(out, "lost_events", totals->lost_events);
    add_number(out, "lost_packets", totals->lost_packets);
    add_number(out, "switches", totals->switches);
    add_number(out, "preemptions", totals->preemptions);
    add_number(out, "forks", totals->forks);
    add_ns(out, "busy_ns", totals->busy_ns);
    add_ns(out, "idle_ns", totals->idle_ns);
    add_number(out, "syscall_entries", rows_sum(&summary->tables[TABLE_SYSCALLS], WHOLE).count);
    add_number(out, "block_errors", totals->block_errors);
    add_latency(out, "wakeup_latency", summary->wakeups[WHOLE], &summary->wakeup_histogram);
    add_latency(out, "preempted_latency", summary->preempted[WHOLE], NULL);
    add_latency(out, "block_latency", rows_sum(&summary->tables[TABLE_BLOCK], WHOLE),
                &summary->block_histogram);
    add_threads(out, &summary->threads, limit);
    add_table(out, "syscalls", summary, TABLE_SYSCALLS, limit);
    add_table(out, "irqs", summary, TABLE_IRQS, limit);
    add_table(out, "softirqs", summary, TABLE_SOFTIRQS, limit);
    add_table(out, "block", summary, TABLE_BLOCK, limit);
    add_event_counts(out, &summary->tables[TABLE_EVENTS]);
    buffer_add_char(out, '}');
    output_end_line(output);
}
