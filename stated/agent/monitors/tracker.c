#include "stated/agent/monitors/tracker.h"

#include "common/clock.h"
#include "common/fields.h"
#include "server/memory.h"
#include "stated/agent/monitors/series.h"

#include <sys/param.h>
#include <syslog.h>

#include <uthash.h>

/* In runs. A check that worsens soon after it improved is flapping: its next improvement must last before it
 * is believed, and twice as long after each further relapse. */
enum {
    RELAPSE_WITHIN = 10,
    FIRST_HOLD = 4,
    LONGEST_HOLD = 32
};

struct tracked_check {
    UT_hash_handle hh;
    enum check_status status, told; /* what is believed, and what the last record said */
    enum check_status seen, hooked; /* what the last run found, and what on_change last heard */
    char *text, *seen_text;
    bool is_fleeting, is_new, has_improved;
    unsigned steady_runs, better_runs, hold;
    char name[];
};

static void destroy_check(struct tracked_check *check)
{
    free(check->text);
    free(check->seen_text);
    free(check);
}

void tracker_release(struct tracker *tracker)
{
    struct tracked_check *check = tracker->checks;

    HASH_CLEAR(hh, tracker->checks);
    for (struct tracked_check *next; check; check = next) {
        next = check->hh.next;
        destroy_check(check);
    }
    series_release(&tracker->series);
}

void tracker_count(struct tracker *tracker, struct sample *sample, int64_t now)
{
    series_take(&tracker->series, sample, now);
    sample_apply_limits(sample);
}

static void replace_text(char **place, const char *text)
{
    free(*place);
    *place = memory_copy_text(text);
}

static bool is_failing(enum check_status status)
{
    return status > CHECK_OK;
}

static void observe(struct tracked_check *check, enum check_status status, const char *text)
{
    bool is_better = status < check->status;

    if (status != check->seen || check->is_new)
        replace_text(&check->seen_text, text);
    check->seen = status;
    check->steady_runs++;
    check->better_runs = is_better ? check->better_runs + 1 : 0;
    if ((status == check->status && !check->is_new) || (is_better && check->better_runs < check->hold))
        return;
    if (!is_better) {
        bool is_relapse = check->has_improved && check->steady_runs <= RELAPSE_WITHIN + 2 * check->hold;
        if (is_relapse)
            check->hold = MIN(MAX(2 * check->hold, FIRST_HOLD), LONGEST_HOLD);
        else if (check->has_improved)
            check->hold = 0;
    }
    check->has_improved = is_better;
    check->steady_runs = check->better_runs = 0;
    check->status = status;
    replace_text(&check->text, text);
}

static struct tracked_check *find_check(struct tracker *tracker, struct span name)
{
    struct tracked_check *check;

    HASH_FIND(hh, tracker->checks, name.data, name.len, check);
    if (!check) {
        check = memory_alloc(1, sizeof(*check) + name.len + 1);
        memcpy(check->name, name.data, name.len);
        check->is_new = true;
        HASH_ADD_KEYPTR(hh, tracker->checks, check->name, name.len, check);
    }
    return check;
}

static void observe_vanished(struct tracker *tracker, const struct sample *sample)
{
    struct tracked_check *check, *next;

    HASH_ITER (hh, tracker->checks, check, next) {
        if (string_table_find(&sample->check_names, span_of(check->name)) >= 0)
            continue;
        if (check->status == CHECK_ABSENT && check->steady_runs > RELAPSE_WITHIN + 2 * check->hold) {
            HASH_DEL(tracker->checks,
                     check); /* NOLINT(clang-analyzer-unix.Malloc): it cannot follow uthash */
            destroy_check(check);
        } else {
            observe(check, CHECK_ABSENT, "it is gone");
        }
    }
}

void tracker_judge(struct tracker *tracker, const struct sample *sample)
{
    for (size_t i = 0; i < sample->check_names.count; i++) {
        const struct sample_check *found = &sample->checks[i];
        struct tracked_check *check = find_check(tracker, string_table_get(&sample->check_names, i));
        check->is_fleeting = found->is_of_limit || (i && sample->settings->type->has_fleeting_subjects);
        observe(check, found->status, found->text);
    }
    if (!sample->is_partial)
        observe_vanished(tracker, sample);
}

/* Empties fields and message. */
static void send_record(const struct monitors_hooks *hooks, const char *monitor, struct sample_event *event,
                        int64_t time)
{
    struct record record = RECORD_INIT;

    fields_add(&event->fields, span_of("monitor"), span_of(monitor));
    record.time = time;
    record.source = SOURCE_MONITOR;
    record.priority = (uint8_t)(LOG_DAEMON | event->severity);
    record.program = span_of(monitor);
    record.type = span_of(event->type);
    record.fields = buffer_span(&event->fields);
    record.message = buffer_span(&event->message);
    hooks->on_record(hooks->context, &record);
    buffer_release(&event->fields);
    buffer_release(&event->message);
}

/* That a check starts well is no news. That a monitor which the settings name finds nothing to watch, is. */
static bool is_news(const struct tracked_check *check, const struct monitor_settings *settings)
{
    if (check->is_new)
        return is_failing(check->status) ||
               (check->status == CHECK_ABSENT && settings->is_named && !strchr(check->name, ':'));
    return check->status != check->told &&
           (!check->is_fleeting || is_failing(check->status) || is_failing(check->told));
}

static void send_change(const struct tracked_check *check, const char *monitor,
                        const struct monitors_hooks *hooks)
{
    static const int severities[] = { LOG_NOTICE, LOG_NOTICE, LOG_WARNING, LOG_WARNING, LOG_CRIT };
    struct sample_event event = { .type = "monitor.check", .severity = severities[check->status] };

    fields_add(&event.fields, span_of("check"), span_of(check->name));
    fields_add(&event.fields, span_of("status"), span_of(check_status_name(check->status)));
    fields_add(&event.fields, span_of("previous"), span_of(check_status_name(check->told)));
    if (check->hold && is_failing(check->status))
        fields_add(&event.fields, span_of("flapping"), span_of("true"));
    buffer_printf(&event.message, "%s is %s%s%s", check->name, check_status_name(check->status),
                  *check->text ? ": " : "", check->text);
    send_record(hooks, monitor, &event, clock_now());
}

/* Reflexes hear of every change, even one that records hold back: a service that dies again needs them. */
static void tell_check(struct tracked_check *check, const struct monitor_settings *settings,
                       const struct monitors_hooks *hooks)
{
    const struct check_change change = { settings->name, check->name, check->seen, check->hooked,
                                         check->seen_text };

    if (is_news(check, settings))
        send_change(check, settings->name, hooks);
    if (check->seen != check->hooked && hooks->on_change)
        hooks->on_change(hooks->context, &change);
    check->told = check->status;
    check->hooked = check->seen;
    check->is_new = false;
}

/* The parts of a long summary share their time, by which the head knows that none replaces another. */
static void send_summary(struct tracker *tracker, const struct monitor_settings *settings, int64_t now,
                         const struct monitors_hooks *hooks)
{
    struct sample_event event = { .type = "monitor.readings", .severity = LOG_INFO };
    int64_t time = clock_now();

    while (series_summarise(tracker->series, &event.fields, &event.message)) {
        send_record(hooks, settings->name, &event, time);
        tracker->summary_due = now + settings->summary - settings->interval / 2;
    }
}

void tracker_tell(struct tracker *tracker, const struct sample *sample, int64_t now,
                  const struct monitors_hooks *hooks)
{
    for (size_t i = 0; i < sample->event_count; i++)
        send_record(hooks, sample->settings->name, &sample->events[i], clock_now());
    for (struct tracked_check *check = tracker->checks; check; check = check->hh.next)
        tell_check(check, sample->settings, hooks);
    if (now >= tracker->summary_due)
        send_summary(tracker, sample->settings, now, hooks);
}

void tracker_visit(const struct tracker *tracker,
                   void (*visit)(void *context, const struct check_change *check), void *context)
{
    for (const struct tracked_check *check = tracker->checks; check; check = check->hh.next)
        visit(context,
              &(struct check_change){ .check = check->name, .status = check->status, .text = check->text });
}
