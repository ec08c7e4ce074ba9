#include "cli/post_mortem.h"

#include "cli/milestones.h"
#include "cli/show.h"
#include "cli/show_state.h"
#include "common/clock.h"

enum {
    MESSAGE_MAX_SHOWN = 140,
    AFTER_COLUMN = 2
};

/* The keys that a scheduler may add, which get a line each. */
static const struct {
    const char *label, *key;
} details[] = {
    { "partition", "partition" },
    { "reservation", "reservation" },
    { "apid", "apid" },
    { "batch id", "batch_id" },
};

static void show_headline(struct cms_row *job, struct output *output)
{
    const char *state = cms_row_text(job, "state");
    struct buffer title = { 0 };

    buffer_add_text(&title, "Job ");
    show_add_job_id(&title, job);
    output_add(output, COLOUR_BOLD, buffer_span(&title));
    buffer_release(&title);
    if (show_value(output, " (", job, "name"))
        buffer_add_char(&output->text, ')');
    buffer_add_text(&output->text, ": ");
    output_add(output, show_state_colour(state), span_of(state ? state : "state unknown"));
    if (cms_row_text(job, "end_unknown"))
        buffer_add_text(&output->text, " when last heard of");
    show_value(output, ", exit code ", job, "exit_code");
    if (cms_row_number(job, "signal"))
        show_value(output, ", signal ", job, "signal");
    output_end_line(output);
}

/* "label  VALUE, more VALUE", if the job has the first. */
static void show_pair(struct cms_row *job, const char *key, const char *more, const char *more_key,
                      struct output *output)
{
    if (!cms_row_text(job, key)) {
        show_labelled(output, more_key, job, more_key);
        return;
    }
    show_label(output, key);
    show_value(output, "", job, key);
    show_value(output, more, job, more_key);
    output_end_line(output);
}

static void show_where(struct cms_row *job, struct output *output)
{
    int64_t count = cms_row_number(job, "node_count");

    if (!cms_row_text(job, "nodes"))
        return;
    show_label(output, "nodes");
    show_add_short_nodes(&output->text, span_of(cms_row_text(job, "nodes")), count == 0);
    if (count > 1) {
        buffer_add_text(&output->text, " (");
        show_add_amount(&output->text, count, "node");
        buffer_add_char(&output->text, ')');
    }
    if (!span_is(span_of(cms_row_text(job, "exec_host")), cms_row_text(job, "nodes")))
        show_value(output, ", launched from ", job, "exec_host");
    output_end_line(output);
}

/* With how long it was since an earlier time, unless that is 0. */
static void show_moment(const char *label, int64_t time, const char *meanwhile, int64_t earlier,
                        struct output *output)
{
    if (!time)
        return;
    show_label(output, label);
    show_add_time(&output->text, time);
    if (earlier && earlier <= time) {
        buffer_printf(&output->text, ", after %s ", meanwhile);
        show_add_duration(&output->text, time - earlier);
    }
    output_end_line(output);
}

static void show_facts(struct cms_row *job, struct output *output)
{
    int64_t submit = cms_row_time(job, "submit"), start = cms_row_time(job, "start");

    show_pair(job, "user", ", account ", "account", output);
    show_where(job, output);
    show_moment("submitted", submit, NULL, 0, output);
    show_moment("started", start, "waiting", submit, output);
    show_moment("ended", cms_row_time(job, "end"), "running", start, output);
    show_pair(job, "scheduler", ", cluster ", "cluster", output);
    if (cms_row_text(job, "array_id"))
        show_labelled(output, "job id", job, "id");
    for (size_t i = 0; i < ARRAY_SIZE(details); i++)
        show_labelled(output, details[i].label, job, details[i].key);
}

static bool is_of_kind(struct cms_row *event, const char *kind)
{
    return span_is(span_of(cms_row_text(event, "kind")), kind);
}

static bool is_first_failure(struct cms_row *event)
{
    return span_is(span_of(cms_row_text(event, "first_failure")), "true");
}

/* Whether it stands for like records, and not only for repeats of itself. */
static bool is_folded(struct cms_row *event)
{
    return cms_row_text(event, "nodes") != NULL;
}

static void add_offset(struct buffer *out, int64_t time, int64_t start)
{
    if (start) {
        buffer_add_char(out, time < start ? '-' : '+');
        show_add_duration(out, time < start ? start - time : time - start);
    }
}

static void add_repeats(struct buffer *out, struct cms_row *event)
{
    int64_t count = cms_row_number(event, "count");
    int64_t lasted = cms_row_time(event, "last") - cms_row_time(event, "time");

    if (count < 2)
        return;
    buffer_add_text(out, "  (");
    show_add_amount(out, count, "time");
    if (lasted >= USEC_PER_SEC) {
        buffer_add_text(out, " in ");
        show_add_duration(out, lasted);
    }
    buffer_add_char(out, ')');
}

static void add_milestone(struct table *table, struct cms_row *job, struct cms_row *event, const char *colour)
{
    table_add(table, COLOUR_NONE, NULL);
    milestone_add(table_begin_cell(table, colour), job, event);
}

static void add_line(struct table *table, struct cms_row *event, const char *colour, bool with_program)
{
    if (is_of_kind(event, "job"))
        table_add(table, COLOUR_NONE, NULL); /* its host is only where the scheduler runs */
    else if (is_folded(event))
        show_add_short_nodes(table_begin_cell(table, COLOUR_CYAN), span_of(cms_row_text(event, "nodes")),
                             true);
    else
        table_add(table, COLOUR_CYAN, cms_row_text(event, "host"));

    struct buffer *what = table_begin_cell(table, colour);
    if (with_program && show_add_value(what, "", event, "program"))
        buffer_add_text(what, ": ");
    show_add_cut(what, span_of(cms_row_text(event, "message")), MESSAGE_MAX_SHOWN);
    add_repeats(what, event);
}

static void add_event(struct table *table, struct cms_row *job, struct cms_row *event, struct output *output)
{
    bool first = is_first_failure(event);
    const char *kind = cms_row_text(event, "kind"), *colour = first ? COLOUR_RED : COLOUR_NONE;
    bool is_logged = is_of_kind(event, "hardware") || is_of_kind(event, "warning");

    buffer_add_text(table_begin_cell(table, COLOUR_RED), first ? "=>" : "");
    table_add_time(table, cms_row_time(event, "time"));
    add_offset(table_begin_cell(table, COLOUR_FAINT), cms_row_time(event, "time"),
               cms_row_time(job, "start"));
    table_add(table, is_logged ? COLOUR_YELLOW : COLOUR_NONE, kind);
    if (milestone_is(event))
        add_milestone(table, job, event, colour);
    else
        add_line(table, event, colour, is_logged);
    table_end_row(table, output);
}

static void show_events(struct cms_row *job, struct output *output)
{
    struct table table = { .right_aligned = 1 << AFTER_COLUMN };
    int64_t start = cms_row_time(job, "start");
    struct milestones milestones = { 0 };
    struct cms_row *event;

    if (!cms_row_item(job, "events", 0))
        return;
    output_end_line(output);
    table_add_header(&table, start ? " TIME AFTER KIND NODES EVENT" : " TIME  KIND NODES EVENT", output);
    milestones_choose(&milestones, job);
    for (size_t i = 0; (event = cms_row_item(job, "events", i)); i++)
        if (is_first_failure(event) || !milestones_omit(&milestones, job, event, i))
            add_event(&table, job, event, output);
    milestones_release(&milestones);
    table_finish(&table, output);
}

static void add_distance(struct buffer *out, int64_t time, struct cms_row *job)
{
    int64_t start = cms_row_time(job, "start"), end = cms_row_time(job, "end");

    if (start && time >= start) {
        buffer_add_text(out, ", ");
        show_add_duration(out, time - start);
        buffer_add_text(out, " after the start");
    }
    if (end && (time > end ? time - end : end - time) >= USEC_PER_SEC) {
        buffer_add_text(out, start && time >= start ? " and " : ", ");
        show_add_duration(out, time > end ? time - end : end - time);
        buffer_add_text(out, time > end ? " after the end" : " before the end");
    }
}

static void show_first_failure(struct cms_row *job, struct output *output)
{
    struct cms_row *event;
    struct span message;

    for (size_t i = 0; (event = cms_row_item(job, "events", i)) && !is_first_failure(event); i++)
        continue;
    output_end_line(output);
    if (!event) {
        buffer_add_text(&output->text, "No failure was logged on its nodes.");
        output_end_line(output);
        return;
    }
    output_add(output, COLOUR_RED, span_of("First failure"));
    buffer_add_text(&output->text, " on ");
    show_add_host(&output->text, event, "host");
    add_distance(&output->text, cms_row_time(event, "time"), job);
    if (show_value(output, " (", event, "type"))
        buffer_add_char(&output->text, ')');
    buffer_add_char(&output->text, ':');
    output_end_line(output);
    buffer_add_text(&output->text, "  ");
    message.data = cms_row_message(event, &message.len);
    output_add(output, COLOUR_BOLD, message);
    output_end_line(output);
}

void post_mortem_show(struct cms_row *job, struct output *output)
{
    show_headline(job, output);
    show_facts(job, output);
    show_events(job, output);
    show_first_failure(job, output);
}
