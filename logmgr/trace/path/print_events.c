/* print_events.c - a path in the Trace Event Format. Each host is a process with a track for each thread on
 * the path, and arrows join the tracks. Times count from the path's start, since viewers read them as
 * doubles, which cannot hold nanoseconds since 1970. */
#include "common/text.h"
#include "common/timestamp.h"
#include "logmgr/trace/path/print.h"
#include "server/memory.h"

#include <inttypes.h>

struct track {
    int64_t pid, tid;
};

/* Above every real tid. Viewers take 0 for the idle task. */
enum {
    KERNEL_TID = 1 << 23
};

static struct track track_of(const struct path_label *label)
{
    return (struct track){ label->host + 1, label->tid ? label->tid : KERNEL_TID + label->host };
}

static void open_event(struct buffer *out, char phase, struct track track)
{
    buffer_printf(out, ",\n{\"ph\":\"%c\",\"pid\":%" PRId64 ",\"tid\":%" PRId64, phase, track.pid, track.tid);
}

static void add_microseconds(struct buffer *out, const char *key, int64_t ns)
{
    buffer_printf(out, ",\"%s\":%" PRId64 ".%03" PRId64, key, ns / 1000, ns % 1000);
}

static void add_name(struct buffer *out, struct track track, const char *what, const char *name)
{
    open_event(out, 'M', track);
    buffer_printf(out, ",\"name\":\"%s\",\"args\":{\"name\":", what);
    text_add_json(out, span_of(name));
    buffer_add_text(out, "}}");
}

static void name_track(struct buffer *out, const struct path *path, const struct path_label *label,
                       struct string_table *named)
{
    struct track track = track_of(label);
    size_t count = named->count;
    if (memory_intern(named, span_make(&track, sizeof(track))) < count)
        return;
    add_name(out, track, "process_name", path_host_of(path, label->host));
    add_name(out, track, "thread_name", label->tid ? path_text(path, label->name) : "kernel");
}

static void add_slice(struct buffer *out, const struct path *path, const struct path_segment *segment)
{
    open_event(out, 'X', track_of(&segment->label));
    add_microseconds(out, "ts", segment->start - path->start);
    add_microseconds(out, "dur", segment->end - segment->start);
    buffer_printf(
        out, ",\"cat\":\"path\",\"name\":\"%s\",\"args\":{\"detail\":", path_kind_name(segment->label.kind));
    text_add_json(out, span_of(path_text(path, segment->label.detail)));
    if (segment->cpu >= 0)
        buffer_printf(out, ",\"cpu\":%d", segment->cpu);
    buffer_add_text(out, "}}");
}

/* An arrow's end belongs to the slice that encloses its time; at a slice's edge that could be a neighbour. */
static void add_arrow_end(struct buffer *out, const struct path *path, const struct path_segment *segment,
                          char phase, size_t id)
{
    open_event(out, phase, track_of(&segment->label));
    add_microseconds(out, "ts", segment->start - path->start + (segment->end - segment->start) / 2);
    buffer_printf(out, ",\"cat\":\"path\",\"name\":\"next\",\"id\":%zu%s}", id,
                  phase == 'f' ? ",\"bp\":\"e\"" : "");
}

static void write_out(struct buffer *out, FILE *file)
{
    memory_require_buffer(out);
    fwrite(buffer_data(out), 1, buffer_len(out), file);
    buffer_clear(out);
}

void path_print_trace_events(FILE *file, const struct path *path)
{
    struct buffer out = { 0 };
    struct string_table named = { 0 };

    for (size_t i = 0; i < path->count; i++) {
        const struct path_segment *segment = &path->segments[i];
        name_track(&out, path, &segment->label, &named);
        add_slice(&out, path, segment);
        if (i == 0) {
            fputs("{\"traceEvents\":[", file);
            buffer_consume(&out, strlen(","));
        } else if (segment[-1].label.host != segment->label.host ||
                   segment[-1].label.tid != segment->label.tid) {
            add_arrow_end(&out, path, segment - 1, 's', i);
            add_arrow_end(&out, path, segment, 'f', i);
        }
        write_out(&out, file);
    }
    buffer_add_text(&out, "\n],\"displayTimeUnit\":\"ns\",\"otherData\":{\"start\":\"");
    timestamp_add(&out, path->start / 1000);
    buffer_add_text(&out, "\"}}\n");
    write_out(&out, file);
    buffer_release(&out);
    string_table_release(&named);
}
