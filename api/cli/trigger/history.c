/* history.c - cms trigger history: the records of the source "trigger", as a table. */
#include "cli/listing.h"
#include "cli/show.h"
#include "cli/show_state.h"
#include "cli/trigger/trigger.h"
#include "common/take.h"
#include "common/text.h"

#define TYPE_PREFIX "trigger."

static const struct option options[] = {
    { "nodes", required_argument, NULL, 'w' },
    { "since", required_argument, NULL, OPTION_AFTER_LISTING },
    { "until", required_argument, NULL, OPTION_AFTER_LISTING + 1 },
    { "type", required_argument, NULL, OPTION_AFTER_LISTING + 2 },
    { "limit", required_argument, NULL, 'n' },
    { 0 },
};

static const struct command_syntax syntax = {
    .help = "Usage: cms trigger history [OPTION]... [NAME]\n"
            "Show the firings of all rules or of one, what came of each action, and caps and mutes.\n\n"
            "  -w, --nodes NODESET  only those about these nodes\n"
            "      --since TIME     from 2026-12-24, 13:05, today or an age: 2h\n"
            "      --until TIME     and before this\n"
            "      --type T         only trigger.fired, trigger.action or another type\n"
            "  -n, --limit N        only the newest N\n" LISTING_HELP "\n"
            "Example:\n"
            "  cms trigger history gpu-lost --since yesterday\n",
    .options = options,
    .more_options = listing_options,
};

/* Without the rule's name, which has a column. */
static void add_message(struct buffer *out, struct cms_row *record)
{
    const char *rule = cms_row_text(record, "fields.trigger");
    struct span message = span_of(cms_row_text(record, "message")), rest = message;

    text_add_printable(out, rule && take_text(&rest, rule) && take_text(&rest, ": ") ? rest : message);
}

/* Unless the message has said it. */
static void add_detail(struct buffer *out, struct cms_row *record, const char *prefix, const char *key)
{
    const char *value = cms_row_text(record, key), *message = cms_row_text(record, "message");

    if (value && *value && !(message && strstr(message, value)))
        show_add_value(out, prefix, record, key);
}

/* The host of a mute or a reload is only where the daemon runs. */
static const char *nodes_of(struct cms_row *record)
{
    const char *nodes = cms_row_text(record, "fields.nodes");
    bool is_about_host = cms_row_text(record, "fields.firing") || cms_row_text(record, "fields.evidence");

    return !nodes && is_about_host ? cms_row_text(record, "host") : nodes;
}

static void show_event(struct listing *listing, struct cms_row *record, struct output *output)
{
    struct table *table = &listing->table;
    const char *type = cms_row_text(record, "type"), *result = cms_row_text(record, "fields.result");

    table_add_time(table, cms_row_time(record, "time"));
    table_add(table, COLOUR_BOLD, cms_row_text(record, "fields.trigger"));
    show_add_short_nodes(table_begin_cell(table, COLOUR_CYAN), span_of(nodes_of(record)), true);
    table_add(table, result && strcmp(result, "ok") != 0 ? COLOUR_RED : COLOUR_NONE,
              span_starts_with(span_of(type), TYPE_PREFIX) ? type + strlen(TYPE_PREFIX) : type);
    struct buffer *what = table_begin_cell(table, COLOUR_NONE);
    add_message(what, record);
    add_detail(what, record, "; evidence: ", "fields.evidence");
    add_detail(what, record, "; output: ", "fields.output");
    table_end_row(table, output);
}

int command_trigger_history(int argc, char **argv)
{
    static const struct listing_form form = { .ask = cms_search,
                                              .header = "TIME RULE NODES EVENT WHAT",
                                              .row = show_event };
    struct listing listing = { 0 };
    struct buffer field = { 0 };

    for (int code; (code = command_next_option(argc, argv, &syntax)) != -1;)
        listing_take_option(&listing, &syntax, code);
    if (optind + 1 < argc)
        exit(command_misuse("unexpected '%s'", argv[optind + 1]));
    listing_add(&listing, "source", "trigger");
    if (optind < argc) {
        buffer_printf(&field, "trigger=%s", argv[optind]);
        listing_add(&listing, "field", buffer_text(&field));
    }
    buffer_release(&field);
    return listing_run(&listing, &form);
}
