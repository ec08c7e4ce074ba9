#include "cli/show.h"

#include "cli/command.h"
#include "cli/session.h"
#include "common/clock.h"
#include "common/nodeset.h"
#include "common/record.h"
#include "common/text.h"
#include "common/units.h"

#include <syslog.h>
#include <time.h>

enum {
    NODES_WIDTH = 48,
    NODES_START_WIDTH = 28 /* leaves room for the count */
};

void show_choose_form(enum record_form *form, enum record_form chosen)
{
    if (*form != FORM_TEXT && *form != chosen)
        exit(command_misuse("--json and --raw exclude each other"));
    *form = chosen;
}

void show_add_time(struct buffer *out, int64_t time)
{
    /* Neighbouring records mostly share their second, and localtime_r() is slow. */
    static time_t last_second;
    static char text[40];
    time_t second = time / USEC_PER_SEC;
    struct tm local;

    if ((second != last_second || !text[0]) && localtime_r(&second, &local))
        strftime(text, sizeof(text), "%Y-%m-%d %H:%M:%S", &local);
    last_second = second;
    buffer_add_text(out, text);
}

static const char *severity_colour(struct span severity)
{
    int level = record_severity_parse(severity, NULL);

    return level < 0 || level > LOG_WARNING ? COLOUR_NONE : level == LOG_WARNING ? COLOUR_YELLOW : COLOUR_RED;
}

static void show_time(struct output *output, int64_t time)
{
    static struct buffer text;
    int64_t millisecond = time % USEC_PER_SEC / USEC_PER_MSEC;

    buffer_clear(&text);
    show_add_time(&text, time);
    buffer_add_char(&text, '.');
    for (int place = 100; place > 0; place /= 10)
        buffer_add_char(&text, (char)('0' + millisecond / place % 10));
    output_add(output, COLOUR_FAINT, buffer_span(&text));
}

void show_add_host(struct buffer *out, struct cms_row *row, const char *key)
{
    struct span host = span_of(cms_row_text(row, key)), cname = span_of(cms_row_text(row, "cname"));

    text_add_printable(out, host.len ? host : span_of("-"));
    if (cname.len && !span_equal(cname, host)) {
        buffer_add_char(out, '/');
        text_add_printable(out, cname);
    }
}

static void show_sender(struct output *output, struct cms_row *record)
{
    static struct buffer host;
    struct span severity = span_of(cms_row_text(record, "severity"));
    struct span pid = span_of(cms_row_text(record, "pid"));
    struct span program = span_of(cms_row_text(record, "program"));

    buffer_clear(&host);
    show_add_host(&host, record, "host");
    output_add(output, COLOUR_CYAN, buffer_span(&host));
    buffer_add_char(&output->text, ' ');
    output_add(output, output->coloured ? severity_colour(severity) : COLOUR_NONE, severity);
    buffer_add_char(&output->text, ' ');
    output_add(output, COLOUR_NONE, program.len ? program : span_of("-"));
    if (pid.len) {
        buffer_add_char(&output->text, '[');
        output_add(output, COLOUR_NONE, pid);
        buffer_add_char(&output->text, ']');
    }
}

static void show_text(struct output *output, struct cms_row *record, struct span message, int64_t count)
{
    const char *pattern = cms_row_text(record, "pattern");

    show_time(output, cms_row_time(record, "time"));
    buffer_add_char(&output->text, ' ');
    show_sender(output, record);
    /* As in grep, a dash marks a neighbour and a colon a match. */
    bool is_context = cms_row_text(record, "context") != NULL;
    buffer_add_text(&output->text, is_context ? "- " : ": ");
    output_add(output, is_context ? COLOUR_FAINT : COLOUR_NONE, message);
    if (count > 1) {
        buffer_add_text(&output->text, "  (");
        units_add_count(&output->text, (uint64_t)count);
        buffer_add_text(&output->text, " times)");
    }
    if (pattern) {
        buffer_add_text(&output->text, "  => ");
        output_add(output, COLOUR_GREEN, span_of(pattern));
    }
    output_end_line(output);
}

void show_record(struct output *output, enum record_form form, struct cms_row *record)
{
    struct span message;

    if (form == FORM_JSON) {
        session_show_json(record, output, NULL);
        return;
    }
    int64_t count = cms_row_number(record, "count");
    message.data = cms_row_message(record, &message.len);
    if (form == FORM_TEXT) {
        show_text(output, record, message, count);
        return;
    }
    do {
        buffer_add_span(&output->text, message);
        output_end_line(output);
    } while (--count > 0 && output_is_open(output));
}

/* Cuts after a whole name or range: the last that fits, or else the first. False if there is only one. */
static bool add_start_of_nodes(struct buffer *out, struct span nodes)
{
    bool in_brackets = false, cut_in_brackets = false;
    size_t cut = 0;

    for (size_t i = 0; i < nodes.len && (i < NODES_START_WIDTH || !cut); i++) {
        if (nodes.data[i] == '\\') {
            i++;
        } else if (nodes.data[i] == '[' || nodes.data[i] == ']') {
            in_brackets = nodes.data[i] == '[';
        } else if (nodes.data[i] == ',') {
            cut = i + 1;
            cut_in_brackets = in_brackets;
        }
    }
    text_add_printable(out, cut ? span_make(nodes.data, cut) : nodes);
    if (cut)
        buffer_add_text(out, cut_in_brackets ? "...]" : "...");
    return cut > 0;
}

static void add_node_count(struct buffer *out, struct span nodes)
{
    struct nodeset *set = nodeset_create();
    struct buffer text = { 0 };

    buffer_add_span(&text, nodes);
    if (set && nodeset_add(set, buffer_text(&text), NULL) == 0) {
        buffer_add_text(out, " (");
        units_add_count(out, nodeset_count(set));
        buffer_add_text(out, " nodes)");
    }
    buffer_release(&text);
    nodeset_destroy(set);
}

void show_add_short_nodes(struct buffer *out, struct span nodes, bool with_count)
{
    if (nodes.len <= NODES_WIDTH)
        text_add_printable(out, nodes.len ? nodes : span_of("-"));
    else if (add_start_of_nodes(out, nodes) && with_count)
        add_node_count(out, nodes);
}

void show_tally(struct output *output, uint64_t count, struct span nodes)
{
    struct buffer text = { 0 };

    units_add_count(&text, count);
    buffer_add_char(&text, 'x');
    output_add(output, COLOUR_BOLD, buffer_span(&text));
    buffer_add_char(&output->text, ' ');
    buffer_clear(&text);
    show_add_short_nodes(&text, nodes, true);
    output_add(output, COLOUR_CYAN, buffer_span(&text));
    buffer_release(&text);
    buffer_add_char(&output->text, ' ');
}
