/* print_json.c - a path as one JSON object. */
#include "common/text.h"
#include "common/timestamp.h"
#include "logmgr/trace/path/print.h"

#include <inttypes.h>

/* These leave a comma, which close_with() takes back. */
static void add_text(struct buffer *out, const char *key, const char *text)
{
    buffer_printf(out, "\"%s\":", key);
    text_add_json(out, span_of(text));
    buffer_add_char(out, ',');
}

static void add_number(struct buffer *out, const char *key, int64_t number)
{
    buffer_printf(out, "\"%s\":%" PRId64 ",", key, number);
}

static void add_time(struct buffer *out, const char *key, int64_t ns)
{
    buffer_printf(out, "\"%s\":\"", key);
    timestamp_add(out, ns / 1000);
    buffer_printf(out, "\",\"%s_ns\":%" PRId64 ",", key, ns);
}

static void close_with(struct buffer *out, const char *bracket)
{
    if (buffer_len(out) && buffer_data(out)[buffer_len(out) - 1] == ',')
        buffer_truncate(out, buffer_len(out) - 1);
    buffer_add_text(out, bracket);
}

static void open_labelled(struct buffer *out, const struct path *path, const struct path_label *label)
{
    buffer_add_char(out, '{');
    add_text(out, "host", path_host_of(path, label->host));
    if (label->tid)
        add_number(out, "tid", label->tid);
    if (*path_text(path, label->name))
        add_text(out, "name", path_text(path, label->name));
    add_text(out, "kind", path_kind_name(label->kind));
    if (*path_text(path, label->detail))
        add_text(out, "detail", path_text(path, label->detail));
}

static void add_clocks(struct buffer *out, const struct path *path)
{
    buffer_add_text(out, "\"clocks\":[");
    for (size_t host = 0; host < path->cluster->host_count; host++) {
        const struct path_clock *clock = &path->cluster->clocks[host];
        buffer_add_char(out, '{');
        add_text(out, "host", path_host_of(path, host));
        add_number(out, "matched", (int64_t)path->cluster->matched_by_host[host]);
        add_number(out, "offset_ns", clock->offset);
        if (clock->offset_min != INT64_MIN)
            add_number(out, "offset_min_ns", clock->offset_min);
        if (clock->offset_max != INT64_MAX)
            add_number(out, "offset_max_ns", clock->offset_max);
        buffer_printf(out, "\"drift_ppm\":%.12g,", clock->drift * 1e6);
        if (clock->drift != 0)
            add_number(out, "origin_ns", clock->origin);
        close_with(out, "},");
    }
    close_with(out, "],");
}

static void add_ranking(struct buffer *out, const struct path *path, enum path_grouping grouping)
{
    size_t count;
    struct path_share *shares = path_rank(path, grouping, &count);
    buffer_add_text(out, "\"ranking\":[");
    for (const struct path_share *share = shares; share < shares + count; share++) {
        open_labelled(out, path, &share->label);
        add_number(out, "count", (int64_t)share->count);
        add_number(out, "total_ns", share->total_ns);
        add_number(out, "max_ns", share->max_ns);
        close_with(out, "},");
    }
    close_with(out, "],");
    free(shares);
}

static void add_segments(struct buffer *out, const struct path *path)
{
    buffer_add_text(out, "\"segments\":[");
    for (size_t i = 0; i < path->count; i++) {
        const struct path_segment *segment = &path->segments[i];
        open_labelled(out, path, &segment->label);
        if (segment->cpu >= 0)
            add_number(out, "cpu", segment->cpu);
        add_number(out, "start_ns", segment->start);
        add_number(out, "end_ns", segment->end);
        add_number(out, "duration_ns", segment->end - segment->start);
        close_with(out, "},");
    }
    close_with(out, "],");
}

void path_print_json(struct output *output, const struct path *path, enum path_grouping grouping)
{
    struct buffer *out = &output->text;
    buffer_add_char(out, '{');
    add_text(out, "host", path_host_of(path, path->cluster->reference));
    add_number(out, "tid", path->thread.tid);
    add_text(out, "name", path->thread.name);
    add_time(out, "start", path->start);
    add_time(out, "end", path->end);
    add_number(out, "span_ns", path->end - path->start);
    add_number(out, "matched", (int64_t)path->cluster->matched);
    add_number(out, "misordered", (int64_t)path->cluster->misordered);
    add_clocks(out, path);
    add_ranking(out, path, grouping);
    add_segments(out, path);
    close_with(out, "}");
    output_end_line(output);
}
