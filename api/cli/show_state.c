#include "cli/show_state.h"

#include "cli/show.h"
#include "common/clock.h"
#include "common/text.h"
#include "common/units.h"

static const struct {
    const char *state, *colour;
} colours[] = {
    { "up", COLOUR_GREEN },         { "suspect", COLOUR_YELLOW },    { "drain", COLOUR_YELLOW },
    { "down", COLOUR_RED },         { "maint", COLOUR_CYAN },        { "COMPLETED", COLOUR_GREEN },
    { "RUNNING", COLOUR_CYAN },     { "CANCELLED", COLOUR_YELLOW },  { "TIMEOUT", COLOUR_YELLOW },
    { "PREEMPTED", COLOUR_YELLOW }, { "FAILED", COLOUR_RED },        { "NODE_FAIL", COLOUR_RED },
    { "BOOT_FAIL", COLOUR_RED },    { "OUT_OF_MEMORY", COLOUR_RED },
};

const char *show_state_colour(const char *state)
{
    for (size_t i = 0; i < ARRAY_SIZE(colours); i++)
        if (span_is(span_of(state), colours[i].state))
            return colours[i].colour;
    return COLOUR_NONE;
}

void show_state_cell(struct table *table, struct cms_row *row, const char *key)
{
    const char *state = cms_row_text(row, key);

    table_add(table, show_state_colour(state), state);
}

void show_add_amount(struct buffer *out, int64_t count, const char *noun)
{
    units_add_count(out, (uint64_t)count);
    buffer_printf(out, " %s%s", noun, count == 1 ? "" : "s");
}

void show_add_duration(struct buffer *out, int64_t duration)
{
    units_add_duration(out, duration > 0 ? duration - duration % USEC_PER_SEC : 0);
}

void show_add_time_and_age(struct buffer *out, int64_t time)
{
    show_add_time(out, time);
    buffer_add_text(out, " (");
    show_add_duration(out, clock_now() - time);
    buffer_add_text(out, " ago)");
}

void show_add_author(struct buffer *out, struct cms_row *row)
{
    struct span who = span_of(cms_row_text(row, "set_by")), source = span_of(cms_row_text(row, "source"));

    text_add_printable(out, who.len ? who : source.len ? source : span_of("-"));
    if (who.len && source.len && !span_equal(who, source) && !span_is(source, "admin")) {
        buffer_add_text(out, " (");
        text_add_printable(out, source);
        buffer_add_char(out, ')');
    }
}

void show_add_job_id(struct buffer *out, struct cms_row *job)
{
    if (!show_add_value(out, "", job, "array_id"))
        show_add_value(out, "", job, "id");
    show_add_value(out, ".", job, "step");
}

void show_add_cut(struct buffer *out, struct span text, size_t max_len)
{
    text_add_printable(out, text.len > max_len ? text_cut(text, max_len - strlen("...")) : text);
    if (text.len > max_len)
        buffer_add_text(out, "...");
}

void show_label(struct output *output, const char *label)
{
    buffer_printf(&output->text, "  %-12s ", label);
}

bool show_add_value(struct buffer *out, const char *prefix, struct cms_row *row, const char *key)
{
    struct span value = span_of(cms_row_text(row, key));

    if (value.len) {
        buffer_add_text(out, prefix);
        text_add_printable(out, value);
    }
    return value.len > 0;
}

bool show_value(struct output *output, const char *prefix, struct cms_row *row, const char *key)
{
    return show_add_value(&output->text, prefix, row, key);
}

void show_labelled(struct output *output, const char *label, struct cms_row *row, const char *key)
{
    if (span_of(cms_row_text(row, key)).len) {
        show_label(output, label);
        show_value(output, "", row, key);
        output_end_line(output);
    }
}
