#include "logmgr/trace/control/digest.h"

#include "common/clock.h"
#include "common/text.h"
#include "common/units.h"
#include "logmgr/trace/app/app_reader.h"
#include "logmgr/trace/reader.h"
#include "logmgr/trace/summary/summary.h"

#include <errno.h>

enum {
    LINES_MAX = 12,
    THREADS_SHOWN = 3
};

static void add_line(struct digest *digest, struct span line)
{
    if (digest->lines++ >= LINES_MAX)
        return;
    buffer_add_text(&digest->text, digest->lines > 1 ? "\n" : "");
    text_add_printable(&digest->text, line);
}

static void add_record(const struct record *record, void *digest)
{
    add_line(digest, record->message);
}

static int read_apps(struct digest *digest, const char *path, struct cms_error *err)
{
    struct app_reducer *reducer = app_reducer_create(add_record, digest);

    if (!reducer)
        return cms_error_set(err, ENOMEM, "out of memory");
    int result = app_read(path, reducer, &digest->events, err);
    app_reducer_flush(reducer, clock_now(), true);
    app_reducer_destroy(reducer);
    return result;
}

static void add_kernel(struct digest *digest, const struct summary *summary)
{
    struct buffer line = { 0 };
    size_t count = 0;
    struct thread **busiest = threads_rank(&summary->threads, WHOLE, &count);

    buffer_add_text(&line, "kernel: ");
    units_add_count(&line, summary->totals[WHOLE].switches);
    buffer_add_text(&line, " switches in ");
    measure_add_ns(&line, summary->now - summary->start);
    buffer_add_text(&line, ", longest wake-up ");
    measure_add_ns(&line, summary->wakeups[WHOLE].max_ns);
    for (size_t i = 0; busiest && i < count && i < THREADS_SHOWN; i++) {
        buffer_printf(&line, "%s%s[%d] ", i ? ", " : "; busiest: ", busiest[i]->name, busiest[i]->tid);
        measure_add_ns(&line, busiest[i]->cpu_ns[WHOLE]);
    }
    add_line(digest, buffer_span(&line));
    buffer_release(&line);
    free(busiest);
}

static int read_kernel(struct digest *digest, const char *path, struct cms_error *err)
{
    struct summary summary = { 0 };
    struct trace_info info;
    int result = trace_read(path, &info, summary_take, &summary, err) < 0 && errno != ENOENT ? -1 : 0;

    if (summary.totals[WHOLE].events && summary_finish(&summary) == 0)
        add_kernel(digest, &summary);
    digest->events += summary.totals[WHOLE].events;
    summary_release(&summary);
    return result;
}

void digest_read(struct digest *digest, const char *path)
{
    struct cms_error err;

    digest->is_damaged = read_kernel(digest, path, &err) < 0 || read_apps(digest, path, &err) < 0;
    if (digest->lines > LINES_MAX)
        buffer_printf(&digest->text, "\nand %zu more", digest->lines - LINES_MAX);
    if (digest->is_damaged) {
        buffer_add_text(&digest->text, digest->lines ? "\n" : "");
        text_add_printable(&digest->text, span_of(err.text));
    }
}
