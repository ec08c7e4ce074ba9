#include "logmgr/trace/summary/records.h"

#include "common/fields.h"
#include "common/record_json.h"
#include "common/text.h"
#include "common/units.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>
#include <syslog.h>

#include <xxhash.h>

enum {
    TOP_THREADS = 5,
    BURST_SECONDS = 10,
    BURST_MIN = 2048 /* bytes: any budget lets a record through now and then */
};

#define SLOW_WAIT (NSEC_PER_SEC / 10)
#define SLOW_DISK (NSEC_PER_SEC / 2)

struct draft {
    struct buffer fields, message, line;
};

static void add_text(struct draft *draft, const char *key, const char *value)
{
    fields_add(&draft->fields, span_of(key), span_of(value));
}

static void add_number(struct draft *draft, const char *prefix, const char *suffix, uint64_t number)
{
    char key[48], value[24];

    snprintf(key, sizeof(key), "%s%s", prefix, suffix);
    snprintf(value, sizeof(value), "%" PRIu64, number);
    add_text(draft, key, value);
}

static void say_count(struct draft *draft, uint64_t count, const char *things)
{
    buffer_add_text(&draft->message, ", ");
    units_add_count(&draft->message, count);
    buffer_printf(&draft->message, " %s", things);
}

/* things is NULL for what the message leaves out. */
static void add_measure(struct draft *draft, const char *name, struct measure measure, const char *things)
{
    if (!measure.count && !measure.timed)
        return;
    add_number(draft, name, "_count", measure.count);
    add_number(draft, name, "_ns", (uint64_t)measure.total_ns);
    add_number(draft, name, "_max_ns", (uint64_t)measure.max_ns);
    if (things) {
        say_count(draft, measure.count, things);
        buffer_add_text(&draft->message, " (longest ");
        measure_add_ns(&draft->message, measure.max_ns);
        buffer_add_char(&draft->message, ')');
    }
}

static void add_load(struct draft *draft, const struct summary *summary)
{
    const struct totals *totals = &summary->totals[SECOND];
    int64_t known_ns = totals->busy_ns + totals->idle_ns;
    uint64_t percent = known_ns ? (uint64_t)((100 * totals->busy_ns + known_ns / 2) / known_ns) : 0;

    add_number(draft, "span_ns", "", (uint64_t)(summary->now - summary->second_start));
    add_number(draft, "cpus", "", summary->cpu_count);
    add_number(draft, "events", "", totals->events);
    add_number(draft, "switches", "", totals->switches);
    add_number(draft, "busy_ns", "", (uint64_t)totals->busy_ns);
    add_number(draft, "idle_ns", "", (uint64_t)totals->idle_ns);
    if (known_ns) {
        add_number(draft, "busy_percent", "", percent);
        buffer_printf(&draft->message, "CPUs %" PRIu64 "%% busy", percent);
    } else {
        buffer_add_text(&draft->message, "CPU load unknown");
    }
    say_count(draft, totals->switches, "switches");
}

static void add_latencies(struct draft *draft, const struct summary *summary)
{
    const struct rows *disks = &summary->tables[TABLE_BLOCK];
    struct measure block = rows_sum(disks, SECOND);
    uint64_t bytes = 0;

    add_measure(draft, "wakeup", summary->wakeups[SECOND], "wake-ups");
    add_measure(draft, "preempted", summary->preempted[SECOND], "preemptions");
    add_measure(draft, "syscall", rows_sum(&summary->tables[TABLE_SYSCALLS], SECOND), "system calls");
    add_measure(draft, "irq", rows_sum(&summary->tables[TABLE_IRQS], SECOND), NULL);
    add_measure(draft, "softirq", rows_sum(&summary->tables[TABLE_SOFTIRQS], SECOND), NULL);
    add_measure(draft, "block", block, "disk requests");
    for (size_t i = 0; i < disks->names.count; i++)
        bytes += disks->rows[i].bytes[SECOND];
    if (bytes)
        add_number(draft, "block_bytes", "", bytes);
    if (summary->totals[SECOND].block_errors)
        add_number(draft, "block_errors", "", summary->totals[SECOND].block_errors);
    if (MAX(summary->wakeups[SECOND].max_ns, summary->preempted[SECOND].max_ns) >= SLOW_WAIT)
        add_text(draft, "slow_cpu", "true");
    if (block.max_ns >= SLOW_DISK)
        add_text(draft, "slow_disk", "true");
}

static void add_losses(struct draft *draft, const struct totals *totals)
{
    if (!totals->losses)
        return;
    add_text(draft, "lost", "true");
    add_number(draft, "lost_events", "", totals->lost_events);
    add_number(draft, "lost_packets", "", totals->lost_packets);
    if (totals->lost_events)
        say_count(draft, totals->lost_events, "events lost");
    else
        buffer_add_text(&draft->message, ", some events lost");
}

static void add_threads(struct draft *draft, const struct summary *summary)
{
    struct buffer list = { 0 };
    size_t count;
    struct thread **ranked = threads_rank(&summary->threads, SECOND, &count);

    for (size_t i = 0; i < MIN(count, TOP_THREADS); i++) {
        buffer_printf(&list, "%s%d:%" PRId64, i ? " " : "", ranked[i]->tid, ranked[i]->cpu_ns[SECOND]);
        buffer_add_text(&draft->message, i ? ", " : "; ");
        text_add_clean(&draft->message, span_of(ranked[i]->name));
        buffer_printf(&draft->message, "[%d] ", ranked[i]->tid);
        measure_add_ns(&draft->message, ranked[i]->cpu_ns[SECOND]);
    }
    if (count) {
        add_text(draft, "top", ranked[0]->name);
        add_number(draft, "top_tid", "", (uint64_t)ranked[0]->tid);
        add_number(draft, "top_ns", "", (uint64_t)ranked[0]->cpu_ns[SECOND]);
        add_text(draft, "threads", buffer_text(&list));
    }
    draft->message.failed |= !ranked || list.failed;
    buffer_release(&list);
    free(ranked);
}

static void make_line(const struct records *records, struct draft *draft, int64_t time, const char *type,
                      int severity)
{
    struct record record = RECORD_INIT;

    add_text(draft, "tracer", records->tracer);
    record.time = record.received = time / 1000;
    record.source = SOURCE_TRACE;
    record.priority = (uint8_t)(LOG_DAEMON | severity);
    record.host = span_of(records->host);
    record.program = span_of("cms-trace");
    record.type = span_of(type);
    record.fields = buffer_span(&draft->fields);
    record.message = buffer_span(&draft->message);
    record_add_json_line(&draft->line, &record);
}

static void release_draft(struct draft *draft)
{
    buffer_release(&draft->fields);
    buffer_release(&draft->message);
    buffer_release(&draft->line);
}

static int write_draft(struct records *records, struct draft *draft)
{
    if (draft->fields.failed || draft->message.failed || draft->line.failed)
        return cms_error_set(NULL, ENOMEM, "out of memory");
    records->credit -= (double)buffer_len(&draft->line);
    records->written++;
    return fputs(buffer_text(&draft->line), records->out) < 0 || fflush(records->out) != 0 ? -1 : 0;
}

int records_add_drop(struct records *records, int64_t time, const char *cause, uint64_t count,
                     const char *unit, const char *why)
{
    struct draft draft = { 0 };

    add_text(&draft, "cause", cause);
    add_number(&draft, unit, "s", count);
    buffer_printf(&draft.message, "dropped %" PRIu64 " %s%s of the kernel trace: %s", count, unit,
                  count == 1 ? "" : "s", why);
    make_line(records, &draft, time, "trace.dropped", LOG_WARNING);
    int result = write_draft(records, &draft);
    release_draft(&draft);
    return result;
}

int records_finish(struct records *records)
{
    uint64_t count = records->dropped;

    records->dropped = 0;
    return count ? records_add_drop(records, records->credited, "bandwidth", count, "second",
                                    "their summaries are over the bandwidth budget")
                 : 0;
}

static bool can_afford(struct records *records, int64_t time, size_t bytes)
{
    double rate = (double)records->max_rate, burst = MAX(BURST_MIN, BURST_SECONDS * rate);
    double earned = rate * (double)MAX(0, time - records->credited) / NSEC_PER_SEC;

    records->credit = MIN(burst, records->credit + earned);
    records->credited = time;
    return !records->max_rate || records->credit >= (double)bytes;
}

int records_add_second(const struct summary *summary, void *context)
{
    struct records *records = context;
    struct draft draft = { 0 };
    int result = 0;

    add_load(&draft, summary);
    add_latencies(&draft, summary);
    add_losses(&draft, &summary->totals[SECOND]);
    add_threads(&draft, summary);
    if (records->names_trace) {
        snprintf(records->trace_id, sizeof(records->trace_id), "%016" PRIx64,
                 (uint64_t)XXH64(records->host, strlen(records->host), (uint64_t)summary->start));
        add_text(&draft, "trace", records->trace_id);
    }
    make_line(records, &draft, summary->second_start, TRACE_SUMMARY_TYPE,
              summary->totals[SECOND].losses ? LOG_WARNING : LOG_INFO);
    if (!can_afford(records, summary->second_start, buffer_len(&draft.line)))
        records->dropped++;
    else
        result = records_finish(records) < 0 ? -1 : write_draft(records, &draft);
    release_draft(&draft);
    return result;
}
