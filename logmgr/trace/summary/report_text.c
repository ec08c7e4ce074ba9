#include "logmgr/trace/summary/report.h"

#include "cli/table.h"
#include "common/units.h"

#include <sys/param.h>
#include <time.h>

static void say_count(struct output *output, const char *before, uint64_t count, const char *after)
{
    buffer_add_text(&output->text, before);
    units_add_count(&output->text, count);
    buffer_add_text(&output->text, after);
}

static void say_ns(struct output *output, const char *before, int64_t ns)
{
    buffer_add_text(&output->text, before);
    measure_add_ns(&output->text, ns);
}

static void show_heading(const struct summary *summary, const struct trace_info *info, struct output *output)
{
    const struct totals *totals = &summary->totals[WHOLE];
    time_t start = (time_t)(summary->start / NSEC_PER_SEC);
    char date[40] = "";
    struct tm local;

    if (localtime_r(&start, &local))
        strftime(date, sizeof(date), " from %Y-%m-%d %H:%M:%S", &local);
    output_add(output, COLOUR_BOLD, span_of(*info->host ? info->host : "unnamed host"));
    buffer_add_text(&output->text, *info->kernel ? ", Linux " : "");
    output_add(output, COLOUR_NONE, span_of(info->kernel));
    say_count(output, ", ", summary->cpu_count, summary->cpu_count == 1 ? " CPU" : " CPUs");
    say_ns(output, ": ", summary->now - summary->start);
    buffer_add_text(&output->text, date);
    output_end_line(output);
    say_count(output, "Events       ", totals->events, totals->losses ? "; " : ", none lost");
    if (totals->losses) {
        output_add(output, COLOUR_YELLOW, span_of("some were lost"));
        say_count(output, " (at least ", totals->lost_events, " events");
        say_count(output, " and ", totals->lost_packets, " packets), so the figures are approximate");
    }
    output_end_line(output);
    if (totals->busy_ns + totals->idle_ns) {
        buffer_printf(&output->text, "CPU          %.1f%% busy",
                      100.0 * (double)totals->busy_ns / (double)(totals->busy_ns + totals->idle_ns));
        say_ns(output, ": ", totals->busy_ns);
        say_ns(output, ", idle ", totals->idle_ns);
        say_count(output, "; ", totals->switches, " context switches");
        output_end_line(output);
    }
}

static void show_latency(const char *title, struct measure measure, const struct histogram *histogram,
                         struct output *output)
{
    if (!measure.timed)
        return;
    say_count(output, title, measure.count, "");
    say_ns(output, ", waiting: mean ", measure_mean(&measure));
    if (histogram) {
        say_ns(output, ", median ", histogram_percentile(histogram, 50, measure.max_ns));
        say_ns(output, ", p99 ", histogram_percentile(histogram, 99, measure.max_ns));
    }
    say_ns(output, ", longest ", measure.max_ns);
    output_end_line(output);
}

static void add_ns_cell(struct table *table, int64_t ns, bool is_known)
{
    if (is_known)
        measure_add_ns(table_begin_cell(table, COLOUR_NONE), ns);
    else
        table_add(table, COLOUR_NONE, NULL);
}

static void end_table(struct table *table, size_t count, size_t limit, struct output *output)
{
    table_finish(table, output);
    if (count > limit) {
        say_count(output, "and ", count - limit, " more; -n 0 shows all");
        output_end_line(output);
    }
}

static void show_threads(const struct threads *threads, size_t limit, struct output *output)
{
    struct table table = { .right_aligned = ~1u };
    size_t count;
    struct thread **ranked = threads_rank(threads, WHOLE, &count);

    if (count) {
        output_end_line(output);
        table_add_header(&table, "THREAD TID CPU SWITCHES PREEMPTED WAITED LONGEST", output);
    }
    for (size_t i = 0; i < MIN(count, limit); i++) {
        table_add(&table, COLOUR_NONE, ranked[i]->name);
        buffer_printf(table_begin_cell(&table, COLOUR_NONE), "%d", ranked[i]->tid);
        add_ns_cell(&table, ranked[i]->cpu_ns[WHOLE], true);
        units_add_count(table_begin_cell(&table, COLOUR_NONE), ranked[i]->switches);
        units_add_count(table_begin_cell(&table, COLOUR_NONE), ranked[i]->preemptions);
        add_ns_cell(&table, ranked[i]->wait_ns, ranked[i]->wait_ns);
        add_ns_cell(&table, ranked[i]->max_wait_ns, ranked[i]->wait_ns);
        table_end_row(&table, output);
    }
    end_table(&table, count + threads->forgotten, MIN(count, limit), output);
    output->text.failed |= !ranked;
    free(ranked);
}

static void show_rows(const struct rows *rows, const char *titles, enum rank_by by, size_t limit,
                      struct output *output)
{
    struct table table = { .right_aligned = ~1u };
    size_t count;
    uint32_t *order = rows_rank(rows, by, &count);

    if (count) {
        output_end_line(output);
        table_add_header(&table, titles, output);
    }
    for (size_t i = 0; i < MIN(count, limit); i++) {
        const struct row *row = &rows->rows[order[i]];
        const struct measure *measure = &row->of[WHOLE];
        table_add(&table, COLOUR_NONE, rows_name(rows, order[i]));
        units_add_count(table_begin_cell(&table, COLOUR_NONE), measure->count);
        add_ns_cell(&table, measure->total_ns, measure->timed);
        add_ns_cell(&table, measure_mean(measure), measure->timed);
        add_ns_cell(&table, measure->max_ns, measure->timed);
        if (row->bytes[WHOLE])
            units_add_size(table_begin_cell(&table, COLOUR_NONE), row->bytes[WHOLE]);
        table_end_row(&table, output);
    }
    end_table(&table, count, limit, output);
    output->text.failed |= !order;
    free(order);
}

void report_text(const struct summary *summary, const struct trace_info *info, size_t limit,
                 struct output *output)
{
    const struct rows *tables = summary->tables;

    show_heading(summary, info, output);
    show_latency("Wake-ups     ", summary->wakeups[WHOLE], &summary->wakeup_histogram, output);
    show_latency("Preemptions  ", summary->preempted[WHOLE], NULL, output);
    show_latency("Disk I/O     ", rows_sum(&tables[TABLE_BLOCK], WHOLE), &summary->block_histogram, output);
    show_threads(&summary->threads, limit, output);
    show_rows(&tables[TABLE_SYSCALLS], "SYSCALL CALLS TIME MEAN LONGEST", BY_COUNT, limit, output);
    show_rows(&tables[TABLE_IRQS], "INTERRUPT COUNT TIME MEAN LONGEST", BY_TIME, limit, output);
    show_rows(&tables[TABLE_SOFTIRQS], "SOFTIRQ COUNT TIME MEAN LONGEST", BY_TIME, limit, output);
    show_rows(&tables[TABLE_BLOCK], "DISK REQUESTS TIME MEAN LONGEST DATA", BY_TIME, limit, output);
}
