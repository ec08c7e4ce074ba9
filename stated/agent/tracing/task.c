/* task.c - the task "trace": an operator's or a trigger's request, its result in words, and its record. */
#include "common/clock.h"
#include "common/text.h"
#include "common/timestamp.h"
#include "common/units.h"
#include "server/memory.h"
#include "server/switchboard_report.h"
#include "stated/agent/actions.h"
#include "stated/agent/tracing/private.h"

#include <errno.h>
#include <syslog.h>

#define AHEAD_MAX (90 * USEC_PER_SEC)
#define LATE (250 * USEC_PER_MSEC)

enum {
    CAUSE_MAX = 1024
};

struct request {
    const struct task *task;
    struct tracing *tracing;
    const char *verb, *cause;
    json_t *events, *marks; /* each may be NULL */
    json_int_t at;
    json_t *result;
    struct buffer output; /* for people; the same on nodes that are alike, so that they fold */
};

static void add_names(struct buffer *out, json_t *names)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        buffer_printf(out, "%s%s", i ? ", " : "", json_string_value(json_array_get(names, i)));
}

/* details is an object of further fields, or NULL. */
static void record_deed(const struct request *request, const char *type, struct buffer *message,
                        json_t *details)
{
    struct record_scratch scratch = { 0 };
    struct record record = RECORD_INIT;

    actions_set_fields(&record, &scratch, request->marks, details);
    record_set_field(&record, &scratch, span_of("by"), span_of(request->task->by));
    if (request->cause && *request->cause)
        record_set_field(&record, &scratch, span_of("cause"), text_cut(span_of(request->cause), CAUSE_MAX));
    record.source = SOURCE_TRACE;
    record.priority = LOG_DAEMON | LOG_NOTICE;
    record.program = span_of("cms-agent");
    record.type = span_of(type);
    record.message = buffer_span(message);
    spool_add_record(request->task->agent->spool, &record);
    record_scratch_release(&scratch);
    buffer_release(message);
}

static void describe_state(struct request *request)
{
    struct tracing *tracing = request->tracing;
    json_t *names = tracing_list(tracing->events);
    bool has_kernel = json_is_true(json_object_get(request->result, "kernel"));
    struct buffer since = { 0 };

    buffer_add_text(&request->output, json_array_size(names) ? "tracing " : "not tracing");
    add_names(&request->output, names);
    if (json_array_size(names)) {
        timestamp_add_seconds(&since, tracing->since);
        buffer_printf(&request->output, " since %s", buffer_text(&since));
        json_object_set_new(request->result, "since", json_string(buffer_text(&since)));
    }
    if (json_object_get(tracing->events, "sched") && !has_kernel)
        buffer_add_text(
            &request->output,
            "\nLTTng cannot trace this kernel: sched is summarised from perf, and is in no snapshot");
    else if (tracing_has_summaries(tracing))
        buffer_add_text(&request->output, json_array_size(names) ? ", and summarising the kernel"
                                                                 : ", but summarising the kernel");
    buffer_add_char(&request->output, '\n');
    json_object_set_new(request->result, "events", names);
    json_object_set_new(request->result, "running", json_boolean(json_object_size(tracing->events)));
    json_object_set_new(request->result, "summaries", json_boolean(tracing_has_summaries(tracing)));
    buffer_release(&since);
}

/* Takes over events, and adds to the result that the request may have. */
static int change_events(struct request *request, json_t *events, const char *type, struct cms_error *err)
{
    bool is_change = !json_equal(events, request->tracing->events);
    struct buffer message = { 0 };
    json_t *result = NULL;
    int status =
        tracing_switch(request->tracing, events, request->at, request->task->cancelled, &result, err);

    json_decref(events);
    if (status < 0)
        return -1;
    json_object_update(request->result, result);
    json_decref(result);
    describe_state(request);
    if (is_change) {
        json_t *names = json_object_get(request->result, "events");
        buffer_printf(&message, "tracing set by %s to: %s", request->task->by,
                      json_array_size(names) ? "" : "off");
        add_names(&message, names);
        record_deed(request, type, &message, NULL);
    }
    return 0;
}

static int start(struct request *request, struct cms_error *err)
{
    json_t *events = memory_require(json_copy(request->tracing->events)), *name;
    size_t i;

    json_array_foreach (request->events, i, name)
        json_object_set_new(events, json_string_value(name), json_true());
    if (!request->events) {
        json_object_set_new(events, "app", json_true());
        json_object_set_new(events, "sched", json_true());
    }
    if (json_object_size(events) > TRACING_EVENTS_MAX) {
        json_decref(events);
        return cms_error_set(err, E2BIG, "at most %d events can be on; a * stands for many",
                             TRACING_EVENTS_MAX);
    }
    if (change_events(request, events, "trace.start", err) < 0)
        return -1;
    int64_t delay = request->at ? json_whole(request->result, "started") - request->at : 0;
    json_object_del(request->result, "started");
    json_object_set_new(request->result, "late_us", json_integer(delay));
    if (delay > LATE)
        buffer_add_text(&request->output,
                        "it missed the common start; a longer --delay gives it more time\n");
    return 0;
}

/* Regions and threads are named by users, so the record, which is trusted, has them only in a field. */
static int snapshot(struct request *request, struct cms_error *err)
{
    struct buffer message = { 0 };
    json_t *taken = NULL;

    if (tracing_ask(request->tracing, "record", request->task->cancelled, &taken, err) < 0)
        return -1;
    if (json_text(taken, "path")) {
        buffer_add_text(&message, "snapshot of ");
        units_add_count(&message, (uint64_t)json_whole(taken, "event_count"));
        buffer_add_text(&message, " events, ");
        units_add_size(&message, (uint64_t)json_whole(taken, "bytes"));
        buffer_printf(&message, ", in %s", json_text(taken, "path"));
        const char *summary = json_text(taken, "summary");
        buffer_printf(&request->output, "%s\n%s%s", buffer_text(&message), summary, *summary ? "\n" : "");
        record_deed(request, "trace.snapshot", &message, taken);
    } else {
        buffer_add_text(&request->output, "the flight recorder holds no events\n");
    }
    json_object_update(request->result, taken);
    json_decref(taken);
    return 0;
}

static int stop(struct request *request, struct cms_error *err)
{
    json_t *events = memory_require(request->events ? json_copy(request->tracing->events) : json_object()),
           *name;
    size_t i;

    json_array_foreach (request->events, i, name) {
        if (json_object_get(request->tracing->events, json_string_value(name)))
            json_object_del(events, json_string_value(name));
        else
            buffer_printf(&request->output, "%s was not on\n", json_string_value(name));
    }
    /* The buffers go with the session. */
    if (!json_object_size(events) && json_object_size(request->tracing->events) && snapshot(request, err) < 0)
        buffer_printf(&request->output, "no last snapshot: %s\n", err->text);
    return change_events(request, events, "trace.stop", err);
}

/* A part that does not work is told, but only a recorder that is not running is a failure. */
static int status(struct request *request, struct cms_error *err)
{
    struct tracing *tracing = request->tracing;
    json_t *found = NULL, *problems = memory_require(json_array());
    int result = json_object_size(tracing->events)
                     ? tracing_ask(tracing, "inspect", request->task->cancelled, &found, err)
                     : 0;

    if (found && !json_is_true(json_object_get(found, "running")))
        result = cms_error_set(err, ESRCH, "LTTng does not run the session; the agent will try to start it");
    json_object_update(request->result, found);
    describe_state(request);
    json_object_set_new(request->result, "running", json_boolean(found && result == 0));
    json_decref(found);
    tracing_add_problems(tracing, problems);
    for (size_t i = 0; i < json_array_size(problems); i++)
        buffer_printf(&request->output, "problem with %s\n", json_string_value(json_array_get(problems, i)));
    json_object_set_new(request->result, "problems", problems);
    return result;
}

static int read_request(struct request *request, struct cms_error *err)
{
    if (json_unpack(request->task->args, "{ss s?o s?I s?s s?o !}", "do", &request->verb, "events",
                    &request->events, "at", &request->at, "cause", &request->cause, "marks",
                    &request->marks) < 0 ||
        (request->events && !json_array_size(request->events)))
        return cms_error_set(
            err, EINVAL, "a trace task takes 'do' and perhaps a list 'events', 'at', 'cause' and 'marks'");
    if (request->at < 0 || request->at > clock_now() - request->task->agent->clock_offset + AHEAD_MAX)
        return cms_error_set(err, EINVAL, "the start is too far from now; are the clocks right?");
    for (size_t i = 0; i < json_array_size(request->events); i++)
        if (tracing_check_event(json_string_value(json_array_get(request->events, i)), err) < 0)
            return -1;
    return 0;
}

int tracing_run_task(const struct task *task, json_t **result, struct cms_error *err)
{
    static const struct {
        const char *name;
        int (*run)(struct request *request, struct cms_error *err);
    } verbs[] = { { "start", start }, { "stop", stop }, { "snapshot", snapshot }, { "status", status } };
    struct request request = { .task = task, .tracing = task->agent->tracing };
    size_t verb = 0;

    if (read_request(&request, err) < 0)
        return -1;
    while (verb < ARRAY_SIZE(verbs) && strcmp(verbs[verb].name, request.verb) != 0)
        verb++;
    if (verb == ARRAY_SIZE(verbs))
        return cms_error_set(err, EINVAL, "'do' must be start, stop, snapshot or status");
    *result = request.result = memory_require(json_object());
    pthread_mutex_lock(&request.tracing->lock);
    int outcome = verbs[verb].run(&request, err);
    pthread_mutex_unlock(&request.tracing->lock);
    if (buffer_len(&request.output))
        json_object_set_new(*result, "output", json_string(buffer_text(&request.output)));
    buffer_release(&request.output);
    return outcome;
}
