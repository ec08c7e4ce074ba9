#include "logmgr/trace/app/tally.h"

#include "common/fields.h"
#include "common/text.h"
#include "common/units.h"
#include "logmgr/trace/summary/measure.h"

#include <math.h>
#include <stdio.h>
#include <syslog.h>

struct telling {
    const struct tally *tally;
    struct buffer message, fields;
};

void tally_add(struct tally *tally, const struct app_event *event)
{
    if (!tally->count || event->value > tally->max || isnan(tally->max)) {
        tally->max = event->value;
        tally->pid = event->pid;
        tally->rank = event->rank;
        tally->peer = event->peer;
        snprintf(tally->program, sizeof(tally->program), "%s", event->program ? event->program : "");
    }
    tally->min = tally->count++ ? fmin(tally->min, event->value) : event->value;
    tally->total += event->value;
    tally->last = event->value;
    tally->time = event->time > tally->time ? event->time : tally->time;
}

static void add_field(struct telling *telling, const char *key, double value)
{
    char text[32];

    snprintf(text, sizeof(text), "%.15g", value);
    fields_add(&telling->fields, span_of(key), span_of(text));
}

static void add_time(struct buffer *out, const char *before, double nanoseconds)
{
    buffer_add_text(out, before);
    measure_add_ns(out, (int64_t)fmin(nanoseconds, 0x1p62));
}

static void add_name(struct telling *telling, const char *noun)
{
    struct buffer name = { 0 };

    text_add_clean(&name, span_of(telling->tally->key.name));
    buffer_printf(&telling->message, "%s %s: ", noun, buffer_text(&name));
    fields_add(&telling->fields, span_of("name"), buffer_span(&name));
    buffer_release(&name);
}

static void add_count(struct telling *telling, const char *one, const char *many)
{
    units_add_count(&telling->message, telling->tally->count);
    buffer_printf(&telling->message, " %s", telling->tally->count == 1 ? one : many);
    add_field(telling, "count", (double)telling->tally->count);
}

static void add_rank(struct telling *telling)
{
    if (telling->tally->rank < 0)
        return;
    buffer_printf(&telling->message, " (rank %d)", telling->tally->rank);
    add_field(telling, "rank", telling->tally->rank);
}

static void tell_open(struct telling *telling)
{
    add_name(telling, "region");
    add_count(telling, "thread is still in it", "threads are still in it");
    add_time(&telling->message, ", for up to ", telling->tally->max);
    add_field(telling, "max_ns", telling->tally->max);
    add_rank(telling);
}

static void tell_region(struct telling *telling)
{
    const struct tally *tally = telling->tally;

    add_name(telling, "region");
    add_count(telling, "call", "calls");
    add_time(&telling->message, ", mean ", tally->total / (double)tally->count);
    add_time(&telling->message, ", longest ", tally->max);
    add_field(telling, "total_ns", tally->total);
    add_field(telling, "min_ns", tally->min);
    add_field(telling, "max_ns", tally->max);
    add_rank(telling);
}

static void tell_counter(struct telling *telling)
{
    const struct tally *tally = telling->tally;

    add_name(telling, "counter");
    buffer_printf(&telling->message, "%g, after ", tally->last);
    add_count(telling, "value", "values");
    buffer_printf(&telling->message, " from %g to %g", tally->min, tally->max);
    add_field(telling, "value", tally->last);
    add_field(telling, "min", tally->min);
    add_field(telling, "max", tally->max);
    add_rank(telling);
}

static void add_bytes(struct buffer *out, const char *before, double bytes)
{
    buffer_add_text(out, before);
    units_add_size(out, (uint64_t)fmax(0, fmin(bytes, 0x1p63)));
}

static void tell_messages(struct telling *telling)
{
    const struct tally *tally = telling->tally;
    bool is_sent = tally->key.kind == APP_SEND;

    buffer_add_text(&telling->message, is_sent ? "sent " : "received ");
    add_count(telling, "message", "messages");
    add_bytes(&telling->message, ", ", tally->total);
    add_bytes(&telling->message, ", largest ", tally->max);
    buffer_printf(&telling->message, " %s rank %d", is_sent ? "to" : "from", tally->peer);
    add_field(telling, "bytes", tally->total);
    add_field(telling, "max_bytes", tally->max);
    add_field(telling, "peer", tally->peer);
    if (tally->rank >= 0)
        add_field(telling, "rank", tally->rank);
}

static void tell_loss(struct telling *telling)
{
    if (telling->tally->min > 0)
        buffer_printf(&telling->message, "%.0f", telling->tally->total);
    else
        buffer_add_text(&telling->message, "some");
    buffer_add_text(&telling->message,
                    " events were lost, as they came faster than the tracer could keep them");
    add_field(telling, "lost", telling->tally->total);
}

static const struct {
    const char *type;
    int severity;
    void (*tell)(struct telling *telling);
} kinds[APP_KINDS] = {
    [APP_BEGIN] = { "trace.region.open", LOG_INFO, tell_open },
    [APP_END] = { "trace.region", LOG_INFO, tell_region },
    [APP_COUNTER] = { "trace.counter", LOG_INFO, tell_counter },
    [APP_SEND] = { "trace.send", LOG_INFO, tell_messages },
    [APP_RECEIVE] = { "trace.receive", LOG_INFO, tell_messages },
    [APP_LOST] = { "trace.lost", LOG_WARNING, tell_loss },
};

void tally_tell(const struct tally *tally, app_record_handler *handler, void *context)
{
    struct telling telling = { .tally = tally };
    struct record_scratch scratch = { 0 };
    struct record record = RECORD_INIT;
    char pid[16];

    kinds[tally->key.kind].tell(&telling);
    add_field(&telling, "uid", tally->key.uid);
    snprintf(pid, sizeof(pid), "%d", tally->pid);
    record.time = record.received = tally->time / 1000;
    record.source = SOURCE_TRACE;
    record.priority = (uint8_t)(LOG_USER | kinds[tally->key.kind].severity);
    record.type = span_of(kinds[tally->key.kind].type);
    record.program = span_of(*tally->program ? tally->program : "cms-trace");
    record.pid = span_of(tally->pid > 0 ? pid : NULL);
    record.job = span_of(tally->key.job);
    record.fields = buffer_span(&telling.fields);
    record.message = buffer_span(&telling.message);
    record_settle(&record, &scratch);
    handler(&record, context);
    record_scratch_release(&scratch);
    buffer_release(&telling.fields);
    buffer_release(&telling.message);
}
