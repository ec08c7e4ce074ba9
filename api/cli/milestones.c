#include "cli/milestones.h"

#include "cli/show_state.h"
#include "common/clock.h"

/* How far two sources may disagree on one start. */
#define START_SLACK (2 * USEC_PER_SEC)

static const struct kind {
    const char *type, *verb;
    bool has_outcome;
} kinds[] = {
    { "job.submit", "submitted", false },
    { "job.start", "started", false },
    { "job.end", "ended", true },
    { "job.requeue", "requeued", true },
};

struct choice {
    int64_t first_time;
    size_t index;
};

static const struct kind *kind_of(struct cms_row *event)
{
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
        if (span_is(span_of(cms_row_text(event, "type")), kinds[i].type))
            return &kinds[i];
    return NULL;
}

bool milestone_is(struct cms_row *event)
{
    return kind_of(event) != NULL;
}

static bool agree(struct cms_row *job, const char *job_key, struct cms_row *event, const char *event_key)
{
    return span_equal(span_of(cms_row_text(job, job_key)), span_of(cms_row_text(event, event_key)));
}

static bool is_own(struct cms_row *job, struct cms_row *event)
{
    return agree(job, "id", event, "job") && agree(job, "step", event, "fields.step");
}

/* The last reports of a requeued run come after the job is submitted again. */
static bool ends_earlier_run(struct cms_row *job, struct cms_row *event)
{
    int64_t start = cms_row_time(job, "start"), its_start = cms_row_time(event, "fields.start");

    return milestone_is(event) && kind_of(event)->has_outcome && is_own(job, event) && start &&
           (its_start ? its_start : cms_row_time(event, "time")) < start - START_SLACK;
}

void milestone_add(struct buffer *out, struct cms_row *job, struct cms_row *event)
{
    const struct kind *kind = kind_of(event);
    /* The job's own outcome has been settled among all its sources. */
    bool is_settled = is_own(job, event) && cms_row_text(job, "end") && strcmp(kind->type, "job.end") == 0;

    if (!agree(job, "id", event, "job") && show_add_value(out, "job ", event, "job"))
        buffer_add_char(out, ' ');
    if (show_add_value(out, "step ", event, "fields.step"))
        buffer_add_char(out, ' ');
    buffer_add_text(out, kind->verb);
    if (kind->has_outcome) {
        show_add_value(out, ": ", is_settled ? job : event, is_settled ? "state" : "fields.state");
        show_add_value(out, ", exit code ", is_settled ? job : event,
                       is_settled ? "exit_code" : "fields.exit_code");
    }
}

static void add_key(struct buffer *key, struct cms_row *event)
{
    show_add_value(key, "", event, "type");
    show_add_value(key, "\n", event, "job");
    show_add_value(key, "\n.", event, "fields.step");
}

static struct choice *find_choice(const struct milestones *milestones, struct span key)
{
    int64_t number = string_table_find(&milestones->keys, key);

    return number < 0 || milestones->choices.failed
               ? NULL
               : (struct choice *)buffer_data(&milestones->choices) + number;
}

/* Accounting drops the fraction of a second, which can put an end before the start, and polling comes late.
 * So the best report is the last within a second of the first. */
void milestones_choose(struct milestones *milestones, struct cms_row *job)
{
    struct buffer key = { 0 };
    struct cms_row *event;

    for (size_t i = 0; (event = cms_row_item(job, "events", i)); i++) {
        if (!milestone_is(event) || ends_earlier_run(job, event))
            continue;
        const struct choice own = { cms_row_time(event, "time"), i };
        buffer_clear(&key);
        add_key(&key, event);
        struct choice *choice = find_choice(milestones, buffer_span(&key));
        if (choice && own.first_time - choice->first_time < USEC_PER_SEC)
            choice->index = i;
        else if (!choice && string_table_add(&milestones->keys, buffer_span(&key)) >= 0)
            buffer_add(&milestones->choices, &own, sizeof(own));
    }
    buffer_release(&key);
}

bool milestones_omit(const struct milestones *milestones, struct cms_row *job, struct cms_row *event,
                     size_t index)
{
    struct buffer key = { 0 };

    add_key(&key, event);
    const struct choice *choice = find_choice(milestones, buffer_span(&key));
    buffer_release(&key);
    return (choice && choice->index != index) || ends_earlier_run(job, event);
}

void milestones_release(struct milestones *milestones)
{
    string_table_release(&milestones->keys);
    buffer_release(&milestones->choices);
}
