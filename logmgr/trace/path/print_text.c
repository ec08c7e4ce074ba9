/* print_text.c - a path as tables. */
#include "cli/show.h"
#include "cli/table.h"
#include "common/text.h"
#include "common/units.h"
#include "logmgr/trace/path/print.h"

#include <inttypes.h>

static double milliseconds(int64_t ns)
{
    return (double)ns / 1e6;
}

static double percent(const struct path *path, int64_t ns)
{
    return 100 * (double)ns / (double)(path->end - path->start);
}

static void add_time(struct buffer *out, int64_t ns)
{
    show_add_time(out, ns / 1000);
    buffer_printf(out, ".%06" PRId64, ns / 1000 % 1000000);
}

static void add_thread(struct buffer *out, const char *name, int64_t tid)
{
    text_add_printable(out, span_of(name));
    buffer_printf(out, " (%" PRId64 ")", tid);
}

static void print_clock(struct output *output, const struct path *path, size_t host)
{
    const struct path_clock *clock = &path->cluster->clocks[host];
    struct buffer *out = &output->text;
    bool has_min = clock->offset_min != INT64_MIN, has_max = clock->offset_max != INT64_MAX;

    buffer_add_text(out, "Clock of ");
    text_add_printable(out, span_of(path_host_of(path, host)));
    buffer_printf(out, ": %+.3f ms", milliseconds(clock->offset));
    if (clock->drift != 0)
        buffer_printf(out, " and %+.3f ppm", clock->drift * 1e6);
    if (has_min && has_max)
        buffer_printf(out, " (%+.3f to %+.3f would fit)", milliseconds(clock->offset_min),
                      milliseconds(clock->offset_max));
    else
        buffer_add_text(out, has_min || has_max ? " (bounded on one side only)" : " (not bounded)");
    buffer_printf(out, ", from %zu matched TCP segments", path->cluster->matched_by_host[host]);
    output_end_line(output);
}

static void print_heading(struct output *output, const struct path *path)
{
    struct buffer *out = &output->text;
    size_t count;
    struct path_share *kinds = path_rank(path, PATH_BY_KIND, &count);

    buffer_add_text(out, "Critical path of ");
    add_thread(out, path->thread.name, path->thread.tid);
    buffer_add_text(out, " on ");
    text_add_printable(out, span_of(path_host_of(path, path->cluster->reference)));
    buffer_printf(out, ": %.3f ms from ", milliseconds(path->end - path->start));
    add_time(out, path->start);
    output_end_line(output);
    for (size_t i = 0; i < count; i++)
        buffer_printf(out, "%s%s %.1f%%", i ? ", " : "", path_kind_name(kinds[i].label.kind),
                      percent(path, kinds[i].total_ns));
    output_end_line(output);
    for (size_t host = 0; host < path->cluster->host_count; host++)
        if (host != path->cluster->reference)
            print_clock(output, path, host);
    output_end_line(output);
    free(kinds);
}

static void add_milliseconds(struct table *table, int64_t ns)
{
    buffer_printf(table_begin_cell(table, COLOUR_NONE), "%.3f", milliseconds(ns));
}

static void add_label(struct table *table, const struct path *path, const struct path_label *label)
{
    table_add(table, COLOUR_NONE, path_host_of(path, label->host));
    if (label->tid)
        add_thread(table_begin_cell(table, COLOUR_NONE), path_text(path, label->name), label->tid);
    else
        table_add(table, COLOUR_NONE, path_text(path, label->name));
    table_add(table, label->kind == PATH_UNKNOWN ? COLOUR_YELLOW : COLOUR_NONE, path_kind_name(label->kind));
    text_add_printable(table_begin_cell(table, COLOUR_NONE), span_of(path_text(path, label->detail)));
}

void path_print_ranking(struct output *output, const struct path *path, enum path_grouping grouping,
                        size_t rows)
{
    struct table table = { .right_aligned = 0xf };
    size_t count;
    struct path_share *shares = path_rank(path, grouping, &count);
    size_t shown = rows && rows < count ? rows : count;
    int64_t rest = path->end - path->start;

    print_heading(output, path);
    table_add_header(&table, "MS SHARE TIMES LONGEST HOST THREAD KIND DETAIL", output);
    for (const struct path_share *share = shares; share < shares + shown; share++) {
        add_milliseconds(&table, share->total_ns);
        buffer_printf(table_begin_cell(&table, COLOUR_NONE), "%.1f%%", percent(path, share->total_ns));
        units_add_count(table_begin_cell(&table, COLOUR_NONE), share->count);
        add_milliseconds(&table, share->max_ns);
        add_label(&table, path, &share->label);
        table_end_row(&table, output);
        rest -= share->total_ns;
    }
    table_finish(&table, output);
    if (shown < count) {
        buffer_printf(&output->text, "and %.3f ms (%.1f%%) in %zu more; -n 0 shows all", milliseconds(rest),
                      percent(path, rest), count - shown);
        if (grouping == PATH_BY_THREAD && percent(path, rest) > 25)
            buffer_add_text(&output->text, ", and --by name sums threads of one name");
        output_end_line(output);
    }
    free(shares);
}

void path_print_segments(struct output *output, const struct path *path)
{
    struct table table = { .right_aligned = 0x7 };

    print_heading(output, path);
    table_add_header(&table, "AT MS CPU HOST THREAD KIND DETAIL", output);
    for (size_t i = 0; i < path->count && output_is_open(output); i++) {
        const struct path_segment *segment = &path->segments[i];
        add_milliseconds(&table, segment->start - path->start);
        add_milliseconds(&table, segment->end - segment->start);
        if (segment->cpu >= 0)
            buffer_add_number(table_begin_cell(&table, COLOUR_NONE), (uint64_t)segment->cpu);
        else
            table_add(&table, COLOUR_NONE, NULL);
        add_label(&table, path, &segment->label);
        table_end_row(&table, output);
    }
    table_finish(&table, output);
}
