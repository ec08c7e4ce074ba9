/* node_show.c - cms node show: a page for each node. */
#include "cli/listing.h"
#include "cli/node.h"
#include "cli/show.h"
#include "cli/show_state.h"
#include "common/decimal.h"
#include "common/text.h"

static const struct option options[] = {
    { "nodes", required_argument, NULL, 'w' },
    { "at", required_argument, NULL, OPTION_AFTER_LISTING },
    { 0 },
};

static const struct command_syntax syntax = {
    .help = "Usage: cms node show [OPTION]... NODESET...\n"
            "Show each node's names, place, hardware and state, what each source thinks of it,\n"
            "and its monitors' latest readings.\n\n"
            "  -w, --nodes NODESET  the same as a NODESET\n"
            "      --at TIME        its state as it was then\n" LISTING_HELP "\n"
            "Example:\n"
            "  cms node show c4-2c0s2n0\n",
    .options = options,
    .more_options = listing_options,
};

/* "drain: bad DIMM", of the node or of an opinion. */
static void show_state(struct output *output, struct cms_row *row)
{
    const char *state = cms_row_text(row, "state");

    output_add(output, show_state_colour(state), span_of(state));
    show_value(output, ": ", row, "reason");
}

static void show_since(struct output *output, struct cms_row *row)
{
    int64_t since = cms_row_time(row, "since");

    if (!since)
        return;
    show_label(output, "since");
    show_add_time_and_age(&output->text, since);
    if (cms_row_text(row, "set_by") || cms_row_text(row, "source")) {
        buffer_add_text(&output->text, ", by ");
        show_add_author(&output->text, row);
    }
    output_end_line(output);
}

static void show_opinions(struct output *output, struct cms_row *node)
{
    struct cms_row *opinion;

    for (size_t i = 0; (opinion = cms_row_item(node, "opinions", i)); i++) {
        show_label(output, i ? "" : "opinions");
        show_value(output, "", opinion, "source");
        buffer_add_text(&output->text, " says ");
        show_state(output, opinion);
        buffer_add_text(&output->text, " (");
        show_add_time(&output->text, cms_row_time(opinion, "since"));
        show_value(output, ", ", opinion, "set_by");
        buffer_add_char(&output->text, ')');
        output_end_line(output);
    }
}

static void show_list(struct output *output, struct cms_row *node, const char *key)
{
    const char *item;
    size_t count = 0;

    for (; (item = cms_row_item_text(node, key, count)); count++) {
        if (count)
            buffer_add_text(&output->text, ", ");
        else
            show_label(output, key);
        output_add(output, COLOUR_NONE, span_of(item));
    }
    if (count)
        output_end_line(output);
}

static void show_place(struct output *output, struct cms_row *node)
{
    static const char *const levels[] = { "cabinet", "chassis", "slot" };
    size_t count = 0;

    for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
        if (!cms_row_text(node, levels[i]))
            continue;
        if (count++)
            buffer_add_text(&output->text, ", ");
        else
            show_label(output, "place");
        buffer_add_text(&output->text, levels[i]);
        show_value(output, " ", node, levels[i]);
    }
    if (count)
        output_end_line(output);
}

static void show_attributes(struct output *output, struct cms_row *node)
{
    struct buffer label = { 0 };
    const char *key, *value;

    for (size_t i = 0; (key = cms_row_member(node, "attrs", i, &value)); i++) {
        buffer_clear(&label);
        text_add_printable(&label, span_of(key));
        show_label(output, buffer_text(&label));
        output_add(output, COLOUR_NONE, span_of(value));
        output_end_line(output);
    }
    buffer_release(&label);
}

static void add_measure(struct buffer *out, struct cms_row *reading, const char *key)
{
    struct buffer unit = { 0 };
    double value = 0;

    decimal_parse(span_of(cms_row_text(reading, key)), &value);
    text_add_printable(&unit, span_of(cms_row_text(reading, "unit")));
    decimal_add_measure(out, value, buffer_text(&unit));
    buffer_release(&unit);
}

static void show_readings(struct output *output, struct cms_row *node)
{
    struct table table = { 0 };
    struct cms_row *reading;

    for (size_t i = 0; (reading = cms_row_item(node, "readings", i)); i++) {
        const char *against = cms_row_text(reading, "anomaly.against");
        buffer_printf(table_begin_cell(&table, COLOUR_NONE), "  %-11s", i ? "" : "readings");
        table_add(&table, COLOUR_NONE, cms_row_text(reading, "name"));
        add_measure(table_begin_cell(&table, against ? COLOUR_YELLOW : COLOUR_NONE), reading, "value");
        table_add_time(&table, cms_row_time(reading, "time"));
        if (against) {
            struct buffer *note = table_begin_cell(&table, COLOUR_YELLOW);
            buffer_printf(note, "anomaly: %s ",
                          strcmp(against, "past") == 0 ? "it used to be" : "its peers have");
            add_measure(note, reading, "anomaly.usual");
        }
        table_end_row(&table, output);
    }
    table_finish(&table, output);
}

static void show_node(struct listing *listing, struct cms_row *node, struct output *output)
{
    if (listing->shown)
        output_end_line(output);
    output_add(output, COLOUR_BOLD, span_of(cms_row_text(node, "name")));
    output_end_line(output);
    show_label(output, "state");
    show_state(output, node);
    output_end_line(output);
    show_since(output, node);
    show_opinions(output, node);
    show_list(output, node, "jobs");
    show_labelled(output, "cname", node, "cname");
    show_labelled(output, "nid", node, "nid");
    show_list(output, node, "aliases");
    show_place(output, node);
    show_labelled(output, "type", node, "type");
    show_attributes(output, node);
    show_readings(output, node);
}

int command_node_show(int argc, char **argv)
{
    static const struct listing_form form = { .ask = cms_nodes, .row = show_node };
    struct listing listing = { 0 };
    bool has_nodes = false;

    for (int code; (code = command_next_option(argc, argv, &syntax)) != -1;) {
        has_nodes |= code == 'w';
        listing_take_option(&listing, &syntax, code);
    }
    if (optind == argc && !has_nodes)
        exit(command_misuse("name a NODESET"));
    for (int i = optind; i < argc; i++)
        listing_add(&listing, "nodes", argv[i]);
    listing_add(&listing, "readings", "1");
    return listing_run(&listing, &form);
}
